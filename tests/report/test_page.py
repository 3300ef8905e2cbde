import re
from xml.etree import ElementTree

import networkx
import numpy as np
import pandas as pd
import pytest

from report.cohorts import HOSTILE, QUICK, all_text, analysed, figures, named, reported, words, write_blocks
from sparsomics import load_results
from sparsomics.errors import InputError
from sparsomics.plots import comparisons, text
from sparsomics.report import attention, search
from sparsomics.report.outline import main_analyses, outline
from sparsomics.report.variants import variant_tables
from sparsomics.results.variants import compare_variants
from sparsomics.simulate import planted_cohort


def pair_of(page):
    analyses = load_results(page.parent).analyses
    return next(
        (name, tables) for name, tables in analyses.items() if name.startswith("spls/") and "__" in name
    )


def test_the_summary_gives_the_tables_answer(page):
    strength = pair_of(page)[1]["components"]["heldout_correlation"][0]
    assert f"2 validated components. On the first, their scores correlate at {strength:.2f}" in words(
        page, "summary"
    )
    for phrase in (
        "Follows batch (R²",
        f"Enriched for {HOSTILE['set']}.",
        "Replicates in the second cohort (n = 30)",
    ):
        assert phrase in words(page, "analyses")


def test_the_catalogue_comes_before_the_analyses_with_each_patterns_blocks_and_columns(page):
    catalogue, markup = load_results(page.parent).patterns, page.read_text("utf-8")
    assert markup.index('id="patterns"') < markup.index('id="analyses"') and "<details open" not in markup
    assert f"The cohort holds {len(catalogue['summary'])} patterns" in words(page, "summary")
    cards = re.split(r"Pattern \d+ (?=shared by|in )", words(page, "patterns"))[1:]
    for row in catalogue["patterns"].itertuples():
        assert f"{row.block} ({text.percent(row.variance_explained)})" in cards[row.pattern - 1]
    for row in catalogue["associations"].query("follows").itertuples():
        assert f"{row.variable} (R² {row.r_squared:.2f}" in cards[row.pattern - 1]


def test_a_p_value_that_no_permutation_matched_is_a_bound(page):
    assert "adjusted p ≤ 0.005" in words(page, "summary")
    assert "p ≤ 0.005: none of 199 came as high" in all_text(page)
    assert not re.search(r"p = 0(\.0+)?(?![.\d])", all_text(page))


def test_the_methods_have_this_runs_numbers_and_cite_what_they_list(page):
    methods = words(page, "methods")
    for phrase in (
        "199 permutations",
        "3-fold nested",
        "features kept (3, 6)",
        "Yekutieli",
        "10 complementary pairs",
        "quartimin",
    ):
        assert phrase in methods
    assert f"NumPy {np.__version__}" in methods
    assert "(Shah and Samworth, 2013)" in methods and "Shah RD, Samworth RJ (2013)" in methods
    assert "A second cohort replicated components 1 and 2." in methods
    assert "pairs of blocks (Holm" not in methods  # one pair needs no adjustment


def test_every_figure_is_a_vector_file_with_its_table(page):
    kinds = """patterns pattern_scores features
        quality circos strength agreement scores weights covariates circle heatmap network null tuning
        paths starts sensitivity sparsity links performance predictions enrichment replication variants
        replication_performance replication_predictions rotation_correlations rotation_starts
        rotation rotation_trace baselines panel_sizes calibration"""
    assert figures(page) == set(kinds.split())
    for file in page.parent.glob("figures/**/*.svg"):
        assert ElementTree.parse(file).getroot().tag.endswith("svg")
        assert len(pd.read_csv(file.with_suffix(".tsv"), sep="\t"))


def test_the_page_names_no_folder_of_the_users(page):
    assert str(page.parents[1]) not in all_text(page)


def test_the_network_is_a_graph_of_the_figures_links(page):
    folder = page.parent / "figures" / pair_of(page)[0]
    graph, links = (
        networkx.read_graphml(folder / "network.graphml"),
        pd.read_csv(folder / "network.tsv", sep="\t"),
    )
    correlations = [correlation for *_, correlation in graph.edges(data="correlation")]
    np.testing.assert_allclose(sorted(correlations), sorted(links["correlation"]), atol=1e-4)
    assert {name for _, name in graph.nodes(data="name")} >= set(HOSTILE["features"][:2])


def test_features_that_are_left_out_for_size_are_counted_and_can_still_be_found(page, monkeypatch):
    results = load_results(page.parent)
    analyses = main_analyses(outline(results))
    whole = search.feature_tables(results, analyses)[0]
    monkeypatch.setattr(search, "_FEATURE_ROWS", 100)
    kept, others = search.feature_tables(results, analyses)
    assert not whole.omitted and f"leaves out the {len(whole.failed) - 100:,} weakest rows" in kept.omitted
    assert {*kept.columns[0].values, *others.columns[0].values} == set(whole.columns[0].values)


@pytest.mark.parametrize("agreement", [0.5, 0.9])
def test_the_warning_and_the_table_agree_on_what_returns_under_a_variant(page, monkeypatch, agreement):
    results = load_results(page.parent)
    name, everything = pair_of(page)[0], outline(results)
    matches = compare_variants(results, name).assign(score_correlation=agreement)
    monkeypatch.setattr(comparisons, "compare_variants", lambda *_: matches)
    judged = {name: comparisons.judged_variants(results, name)}
    topics = [note.concern.topic for note in attention.notes(results, main_analyses(everything), judged)]
    table = variant_tables(results.run["settings"]["variants"], everything, judged)[1]
    assert ("Does not return under a variant" in topics) == all(table.failed) == (agreement < 0.7)


def test_an_unknown_column_to_colour_by_is_refused_before_any_fit(tmp_path):
    blocks = named(planted_cohort(20, (5, 5), support=2).blocks, "ab")
    sheet = pd.DataFrame({"batch": ["x", "y"] * 10}, blocks["a"].index)
    with pytest.raises(InputError, match=r"'bacth', which is no column.*batch"):
        analysed(tmp_path, blocks, sheet, report={"colour_by": "bacth"})
    assert not list(tmp_path.glob("fit*"))


def test_noise_is_plainly_nothing(empty_page):
    summary = words(empty_page, "summary")
    assert summary.startswith("Nothing was found: no component passed validation. There is no evidence of")
    size = load_results(empty_page.parent).analyses["spls/a__b"]["summary"]["detectable_correlation"][0]
    assert f"could have shown a held-out correlation of {size:.2f} or more" in summary
    assert not re.search(r"[ab]_\d", summary + words(empty_page, "methods"))
    assert not figures(empty_page) & {"features", "heatmap", "network", "circle", "circos"}
    assert "mark holds" not in empty_page.read_text("utf-8")


@pytest.fixture(scope="module")
def partial_page(tmp_path_factory):
    """Of three blocks, one is noise, one holds a column of the sheet, and the second cohort has the third."""
    folder, cohort = (
        tmp_path_factory.mktemp("partial"),
        planted_cohort(60, (20, 12), support=5, strengths=2.5),
    )
    blocks, fresh = named(cohort.blocks, ["rna", "marks"]), cohort.fresh(30)
    blocks["marks"]["IGHV"] = marker = cohort.factors[:, 0].round(1)
    sheet = pd.DataFrame({"ill": np.where(marker > 0, "yes", "no"), "IGHV": marker}, blocks["rna"].index)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 15)), sheet.index).add_prefix("noise_")
    blocks["noise"] = noise - noise.groupby(sheet["ill"]).transform("mean")  # not even linked by chance
    second = named(fresh.blocks[:1], ["rna"])["rna"].rename(index="new {}".format)
    outcome = pd.Series(np.where(fresh.factors[:, 0] > 0, "yes", "no"), second.index, name="ill")
    outcome.to_csv(folder / "second.csv", index_label="sample")
    config = {
        "design": {"outcome": "ill"},
        "spls": {"components": 1, "keep": 4, "pairs": [["marks", "rna"]], "joint": False},
        "spca": False,
        "replication": {
            "blocks": write_blocks(folder / "new", {"rna": second}),
            "samples": str(folder / "second.csv"),
        },
    }
    return reported(analysed(folder, blocks, sheet, **config), max_analyses=1)


def test_the_headline_names_only_the_blocks_that_join(partial_page):
    summary = words(partial_page, "summary")
    assert (
        "is linked to marks and rna by 1 validated component. There is no evidence of a link to noise."
        in summary
    )


def test_the_second_cohort_is_described_with_what_it_lacks(partial_page):
    assert "has 30 samples, with rna (30). It lacks marks and noise" in words(partial_page, "cohort")
    assert "Replicates in the second cohort (n = 30, without marks and noise)" in words(
        partial_page, "analyses"
    )
    assert "Not tested in the second cohort, which lacks marks." in words(partial_page, "analyses")
    assert (
        "All blocks"
        not in (partial_page.parent / "figures/spls/outcome/replication_performance.svg").read_text()
    )


def test_a_column_that_is_a_feature_is_judged_in_the_other_block(partial_page):
    rows = load_results(partial_page.parent).analyses["spls/marks__rna"]["associations"]
    share = rows.query("variable == 'IGHV' and block == 'rna'")["r_squared"].item()
    assert f"follows IGHV (R² {share:.2f} in rna)" in words(partial_page, "summary")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("n_samples", "widths", "stages", "expected"),
    [
        (30, [8], {"spca": {"components": 1, "keep": 1}}, "of 1 sparse PCA component"),
        (30, [8, 1], {"spls": {"components": 1, "keep": 1}, "spca": False}, "share 1 validated component."),
        (6, [8, 4], {"spls": {"components": 1}, "spca": False}, "too small to validate"),
        (30, [8, 4], {"spls": {"components": 1, "l1": 50}, "spca": False}, "No verdict"),
    ],
    ids=["one block", "one feature", "six samples", "empty component"],
)
def test_the_smallest_cases_have_a_report(tmp_path, n_samples, widths, stages, expected):
    cohort = planted_cohort(n_samples, widths, support=1, strengths=3)
    page = reported(analysed(tmp_path, named(cohort.blocks, "ab"[: len(widths)]), **stages))
    assert expected in words(page, "summary")
    assert not re.search(r"\bnan\b", words(page, "summary") + words(page, "methods"))


def test_a_design_that_cannot_be_permuted_is_reported_without_permutations(tmp_path):
    sizes = np.arange(1, 17)
    blocks = named(planted_cohort(sizes.sum(), (8, 4), support=2, strengths=3).blocks, "ab")
    sheet = pd.DataFrame({"donor": [f"d{size}" for size in sizes.repeat(sizes)]}, blocks["a"].index)
    stages = {"spls": {"components": 1, "keep": 2}, "spca": False}
    page = reported(analysed(tmp_path, blocks, sheet, design={"subject": "donor"}, **stages))
    assert "share 1 validated component" in words(page, "summary") and "null" not in figures(page)
    assert "Each component got the larger p-value of two tests on held-out" in words(page, "methods")
    assert "199 permutations" not in words(page, "methods")


def test_ten_blocks_give_the_same_page_on_any_number_of_cores(tmp_path):
    blocks = named(planted_cohort(30, [6] * 10, support=2, strengths=2).blocks, "abcdefghij")
    blocks["a"] = blocks["a"][3:]
    stage = {"components": 1, "keep": 2}
    results = analysed(tmp_path, blocks, spls=stage, spca=stage, report={"max_analyses": 2})
    page = reported(results)
    assert "The joint model of 10 blocks has 1 validated component." in words(page, "summary")
    assert words(page, "analyses").count("This analysis has no figures") == 9
    assert figures(page) >= {"overlap", "links", "network"}
    assert page.read_bytes() == reported(results, threads=2).read_bytes()


@pytest.mark.slow
def test_a_hundred_thousand_cells_fit_in_ten_megabytes(tmp_path):
    blocks = named(planted_cohort(100_000, (15, 10), support=3, strengths=(2, 1.5, 1)).blocks, "ab")
    sheet = pd.DataFrame(np.random.default_rng(0).integers(8, size=(100_000, 10)), blocks["a"].index)
    stage, effort = {"keep": 3}, QUICK | {"permutations": 39}
    page = reported(
        analysed(tmp_path, blocks, sheet.add_prefix("q"), spls=stage, spca=stage, validation=effort)
    )
    assert "100,000 samples" in words(page, "analyses") and "only 20,000 of the 100,000" in words(
        page, "tables"
    )
    assert page.stat().st_size < 10e6
