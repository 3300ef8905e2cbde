import io
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from report.cohorts import HOSTILE, analysed, named, reported
from sparsomics import load_results
from sparsomics.simulate import planted_cohort

OPEN_ALL = "document.querySelectorAll('details').forEach(details => details.open = true)"
MISPLACED = Path(__file__).with_name("misplaced.js").read_text()
PHONE, DESK = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
SCORES = "figure[data-file$=spls\\/outcome\\/scores]"


@pytest.fixture(scope="module")
def visit(require, tmp_path_factory):
    """Opens a page alone in an empty folder, as a colleague gets it, and notes what it should never do."""
    require(program := shutil.which("chromium"), "needs Debian's chromium")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=program).new_page(offline=True, has_touch=True)
        faults, folder = [], tmp_path_factory.mktemp("sent")
        address = (folder / "report.html").as_uri()
        tab.on("console", lambda message: faults.append(message.text))
        tab.on("pageerror", faults.append)
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.on(
            "request",
            lambda request: request.url.startswith((address, "blob:")) or faults.append(request.url),
        )

        def open_alone(page):
            shutil.copy(page, folder)
            tab.set_viewport_size(DESK)
            tab.goto("about:blank")
            tab.goto(address)
            tab.wait_for_selector("body.drawn")
            return tab

        yield open_alone, faults


@pytest.fixture
def tab(visit, page):
    open_alone, faults = visit
    yield open_alone(page)
    assert faults == []


def saved(place, button):
    with place.page.expect_download() as saving:
        place.get_by_role("button", name=button, exact=True).click()
    return Path(saving.value.path()).read_text("utf-8-sig")


def downloaded(table):
    return pd.read_csv(io.StringIO(saved(table, "Download")), sep="\t")


def test_hostile_names_are_text_and_no_link_leaves_the_page(tab):
    assert tab.title() == HOSTILE["title"]
    assert tab.locator("u, img").count() == 0 and tab.locator("script").count() == 2
    cells, drawn = tab.locator("td").all_text_contents(), tab.locator("svg text").all_text_contents()
    assert set(cells) >= {*HOSTILE["features"], HOSTILE["block"], HOSTILE["set"], HOSTILE["variant"]}
    assert set(drawn) >= {*HOSTILE["features"], HOSTILE["block"], HOSTILE["set"], HOSTILE["level"]}
    assert tab.evaluate("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")
    assert all(re.match(r"n = \d", scope) for scope in tab.locator("figure h4 small").all_text_contents())


def test_one_search_finds_a_feature_in_every_component_with_the_tables_numbers(tab, page):
    name = HOSTILE["features"][2]
    tab.fill("#search", name)
    found = downloaded(tab.locator("#found .table").first)
    assert set(found["Feature"]) == {f"'{name}"}, "a spreadsheet must not run it"
    main = [tables for name, tables in load_results(page.parent).analyses.items() if "variants" not in name]
    weights = pd.concat(tables["weights"] for tables in main).query("feature == @name and weight != 0")
    np.testing.assert_allclose(sorted(found["Weight"].dropna()), sorted(weights["weight"]), rtol=1e-3)
    tab.fill("#search", "no such gene")
    expect(tab.locator("#found")).to_contain_text("variance filter")


def test_the_search_finds_a_sample_and_marks_it_in_the_figures(tab):
    tab.fill("#search", f"{HOSTILE['sample']}S007")
    assert tab.locator("#found h4").all_text_contents()[:2] == ["Samples", "Scores"]
    assert tab.locator(f"{SCORES} .chosen").count() == tab.locator(f"{SCORES} .samples").count() > 0


def test_the_search_finds_an_enriched_set(tab):
    tab.fill("#search", HOSTILE["set"])
    found = downloaded(tab.locator("#found .table", has_text="Enriched sets").first)
    assert set(found["Set"]) == {HOSTILE["set"]} and found["FDR"].min() < 0.05


def test_a_table_filters_sorts_and_copies(tab):
    tab.evaluate(OPEN_ALL)
    table = tab.locator("[data-role=features]")
    table.get_by_label("Block", exact=True).select_option(label="Block: protein")
    table.get_by_label("Component", exact=True).select_option(label="Component: 2")
    for is_rising in True, False:
        table.get_by_role("button", name="Weight").click()
        rows = downloaded(table)
        assert list(rows["Weight"].dropna()) == sorted(rows["Weight"].dropna(), reverse=not is_rising)
    assert set(rows["Block"]) == {"protein"} and set(rows["Component"].dropna()) == {2}
    tab.evaluate("document.body.prepend(document.createElement('textarea'))")
    table.get_by_role("button", name="Copy").click()
    tab.locator("textarea").press("ControlOrMeta+v")
    assert tab.input_value("textarea") == saved(table, "Download")


def test_the_keyboard_opens_a_list_and_names_the_samples(tab):
    tab.locator("nav a.part").first.press("Enter")
    line = tab.locator("details.analysis[open] .features").first
    more = re.search(r"and\s(\d+)\smore", line.inner_text())
    line.get_by_role("button").press("Enter")
    assert tab.locator("dialog tbody tr").count() >= line.locator(".name").count() + (
        int(more[1]) if more else 0
    )
    tab.keyboard.press("Escape")
    expect(tab.locator("dialog")).to_be_hidden()
    tab.locator(f"{SCORES} .plate").press("ArrowRight")
    expect(tab.locator(f"{SCORES} output")).to_contain_text(f"Sample {HOSTILE['sample']}s0")


@pytest.mark.parametrize("name", ["scores", "heatmap"])
def test_the_chosen_column_colours_each_sample_and_the_saved_figure_holds_no_id(tab, page, name):
    sheet = pd.read_csv(page.parents[1] / "samples.csv", index_col="sample")
    tab.locator("nav a.part").first.click()
    figure = tab.locator(f"figure[data-file$=spls\\/outcome\\/{name}]")
    fills = """figure => [...figure.querySelector('.samples').querySelectorAll(':is(use, path):not(defs *)')]
        .map(mark => (mark.dispatchEvent(new PointerEvent('pointerover', {bubbles: true})),
            [figure.querySelector('output').value.slice(7), getComputedStyle(mark).fill]))"""
    for column in HOSTILE["column"], "batch":
        figure.get_by_role("combobox").select_option(label=column)
        marks = figure.evaluate(fills)
        assert {sample for sample, _ in marks} == set(sheet.index)
        pairs = {(sheet[column][sample], fill) for sample, fill in marks}
        assert len(pairs) == len({fill for _, fill in pairs}) == 2
        assert set(figure.locator(".key text").all_text_contents()) == {f"{column}:", *sheet[column]}
    drawing = saved(figure, "Save SVG")
    assert "late" in ElementTree.fromstring(drawing).itertext() and "--s0" not in drawing
    assert len(pd.read_csv(io.StringIO(saved(figure, "Data")), sep="\t"))


def test_after_back_the_controls_show_what_is_applied(tab):
    tab.locator("nav a.part").first.click()
    tab.locator(SCORES).get_by_role("combobox").select_option(label="batch")
    tab.fill("#search", "protein_1")
    tab.goto("about:blank")
    tab.go_back()
    tab.wait_for_selector("body.drawn")
    chosen = tab.locator(f"{SCORES} option:checked").text_content()
    assert tab.locator(f"{SCORES} .key text").first.text_content() == f"{chosen}:"
    assert bool(tab.input_value("#search")) == bool(tab.locator("#found td").count())


def test_print_after_a_search_has_every_feature_list_and_no_empty_table(tab):
    tab.locator("nav a.part").first.click()
    tab.locator("details.analysis[open] .table").get_by_role("searchbox").first.fill("no such row")
    tab.fill("#search", "protein_1")
    tab.emulate_media(media="print")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert tab.locator(".features:visible").count() == tab.locator(".features").count() > 0
    assert tab.locator("table:visible").evaluate_all(
        "tables => tables.every(table => table.tBodies[0].rows.length)"
    )
    assert tab.locator("#found td:visible").count() and not tab.locator(".brief figure:visible").count()
    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    tab.emulate_media(media="screen")
    assert tab.locator("details.analysis[open]").count() == 1


def test_no_text_in_a_figure_is_cut_off_or_overlaps(tab):
    tab.evaluate(OPEN_ALL)
    assert tab.evaluate(MISPLACED) == []


def test_on_a_phone_nothing_is_off_screen_and_a_tap_names_a_sample(tab):
    tab.set_viewport_size(PHONE)
    tab.evaluate(OPEN_ALL)
    right = "parts => Math.max(...parts.map(part => part.getBoundingClientRect().right))"
    assert tab.locator("html, figure svg, .findings td, .name, .tools").evaluate_all(right) <= PHONE["width"]
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    tab.locator(f"{SCORES} .samples use").first.tap(force=True)
    expect(tab.locator(f"{SCORES} output")).to_contain_text("Sample ")


def test_a_report_of_nothing_says_so_and_names_its_doubtful_samples(visit, empty_page):
    open_alone, faults = visit
    tab = open_alone(empty_page)
    expect(tab.locator(".headline")).to_contain_text("Nothing was found")
    expect(tab.locator("#summary .attention")).to_contain_text(
        re.compile("b, 2 of 40 samples.*a, s007", re.DOTALL)
    )
    tab.fill("#search", "s007")
    assert "Outlying samples" in tab.locator("#found h4").all_text_contents() and faults == []


def test_a_report_of_survival_gives_the_concordance_and_finds_the_signature(visit, tmp_path):
    cohort, rng = planted_cohort(70, [15], support=3, strengths=2.5), np.random.default_rng(0)
    blocks = named(cohort.blocks, ["rna"])
    death, leaving = rng.exponential(np.exp(-2 * cohort.factors[:, 0])), rng.exponential(4, 70)
    sheet = pd.DataFrame(
        {"months": np.minimum(death, leaving), "died": 1 * (death < leaving)}, blocks["rna"].index
    )
    config = {
        "design": {"outcome": {"time": "months", "event": "died"}},
        "spls": {"components": 1},
        "spca": False,
    }
    results = analysed(tmp_path, blocks, sheet, **config)
    open_alone, faults = visit
    tab, tables = open_alone(reported(results)), load_results(results).analyses["spls/outcome"]
    expect(tab.locator(".headline")).to_contain_text(f"was {tables['performance']['value'][0]:.2f} (95% CI")
    tab.fill("#search", tables["signature"]["feature"][0])
    assert any(title.startswith("Signature") for title in tab.locator("#found h4").all_text_contents())
    tab.evaluate(OPEN_ALL)
    assert tab.evaluate(MISPLACED) == [] and faults == []
