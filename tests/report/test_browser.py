import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from report.cohorts import HOSTILE

FILLS = "marks => marks.map(mark => [mark.querySelector('title').textContent, getComputedStyle(mark).fill])"


@pytest.fixture(scope="module")
def browser(require):
    require(program := shutil.which("chromium"), "needs Debian's chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def opened(browser, page, tmp_path_factory):
    """The page alone, as a colleague gets it, and all that it should never do."""
    address = Path(shutil.copy(page, tmp_path_factory.mktemp("sent"))).as_uri()
    tab, faults = browser.new_page(offline=True), []
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("pageerror", faults.append)
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: request.url == address or faults.append(request.url))
    tab.goto(address)
    return tab, faults


@pytest.fixture
def tab(opened):
    tab, faults = opened
    yield tab
    assert faults == []


def test_hostile_names_are_text(tab):
    assert tab.title() == HOSTILE["title"]
    assert tab.locator("u, img").count() == 0 and tab.locator("script").count() == 2
    cells, drawn = tab.locator("td").all_text_contents(), tab.locator("svg text").all_text_contents()
    assert set(cells) >= {*HOSTILE["features"], HOSTILE["block"], HOSTILE["set"], HOSTILE["variant"]}
    assert set(drawn) >= {*HOSTILE["features"], HOSTILE["block"], HOSTILE["set"], HOSTILE["level"]}


def test_a_table_searches_and_sorts(tab):
    table = tab.locator("#analysis-1 .table", has_text="Selected features").first
    weights = table.locator("tbody tr:visible td:nth-child(4)")
    for descending in False, True:
        table.get_by_role("button", name="Weight").click()
        values = [float(own.replace("−", "-")) for own in weights.all_text_contents()]
        assert values == sorted(values, reverse=descending) and min(values) < 0 < max(values)
    table.get_by_role("searchbox").fill("ONERROR")
    assert set(table.locator("tbody tr:visible td:nth-child(3)").all_text_contents()) == {
        HOSTILE["features"][0]
    }
    table.get_by_role("searchbox").fill("")
    assert weights.count() == len(values)


@pytest.mark.parametrize("name", ["scores", "heatmap"])
def test_the_chosen_column_colours_each_sample_and_the_saved_figure(tab, page, name):
    sheet = pd.read_csv(page.parents[1] / "samples.csv", index_col="sample")
    figure = tab.locator(f"figure[data-file$=spls\\/outcome\\/{name}]")
    figure.hover()
    for column in HOSTILE["column"], "batch":
        figure.get_by_role("combobox").select_option(label=column)
        marks = figure.locator(".samples :is(use, path):not(defs *)").evaluate_all(FILLS)
        assert {sample for sample, _ in marks} == set(sheet.index)
        pairs = {(sheet[column][sample], fill) for sample, fill in marks}
        assert len(pairs) == len({fill for _, fill in pairs}) == 2
        assert set(figure.locator(".key text").all_text_contents()) == {f"{column}:", *sheet[column]}
    with tab.expect_download() as saving:
        figure.get_by_role("button", name="Save SVG").click()
    assert "late" in ElementTree.parse(saving.value.path()).getroot().itertext()


def test_the_contents_lead_to_every_section(tab):
    assert tab.locator("nav a").count() == tab.locator("main > section").count()
    tab.locator("nav a", has_text="Methods").click()
    tab.wait_for_selector("nav a[aria-current][href='#methods']")
    tab.locator("main a[href$=-diagnostics]").last.click()
    tab.wait_for_selector("#diagnostics details:last-of-type[open]")


def test_the_methods_paragraph_is_selected_for_copying(tab):
    tab.get_by_role("button", name="Copy").first.click()
    assert tab.evaluate("getSelection().toString()").startswith(f"We analysed {HOSTILE['block']} (60 samples")


def test_printing_shows_the_diagnostics_and_no_text_is_cut_off_or_overlaps(tab):
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert tab.locator("figure:visible").count() == tab.locator("figure").count()
    assert tab.evaluate(Path(__file__).with_name("misplaced.js").read_text()) == []
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
