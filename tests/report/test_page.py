import html
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from report.cohorts import HOSTILE, QUICK, analysed, named, reported
from sparsomics import load_results
from sparsomics.errors import InputError
from sparsomics.simulate import planted_cohort


def words(page, section):
    markup = re.search(f'<section id="{section}">(.*?)</section>', page.read_text("utf-8"), re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).split())


def figures(page):
    return {file.stem for file in page.parent.glob("figures/**/*.svg")}


def test_the_summary_gives_the_tables_answer(page):
    summary, analyses = words(page, "summary"), load_results(page.parent).analyses
    pair = next(own for name, own in analyses.items() if name.startswith("spls/") and "__" in name)
    strength = pair["components"]["heldout_correlation"][0]
    assert f"share 2 validated patterns. On the first, their scores correlate at {strength:.2f}" in summary
    assert "Possible batch effect. Component 2 follows “batch”" in summary
    assert "is the last on its grid" in summary
    assert f"Enriched for {HOSTILE['set']}." in summary
    assert "In the second cohort: replicates." in summary


def test_a_p_value_that_no_permutation_matched_is_a_bound(page):
    assert "adjusted p ≤ 0.005" in words(page, "summary")
    assert "p ≤ 0.005: none of 199 came as high" in words(page, "diagnostics")
    assert not re.search(r"p = 0(\.0+)?(?![.\d])", page.read_text("utf-8"))


def test_the_methods_have_this_runs_numbers_and_cite_what_they_list(page):
    methods = words(page, "methods")
    for phrase in "199 permutations", "3-fold nested", "grid (3, 6)", "10 complementary pairs", "quartimin":
        assert phrase in methods
    assert f"NumPy {np.__version__}" in methods
    assert "(Shah and Samworth, 2013)" in methods and "Shah RD, Samworth RJ (2013)" in methods
    assert "A second cohort replicated components 1 and 2." in methods
    assert "Holm" not in methods  # one pair needs no adjustment


def test_every_figure_is_a_vector_file_with_its_table(page):
    kinds = """quality strength agreement scores weights covariates circle heatmap network null tuning paths
        starts sensitivity sparsity links performance predictions enrichment replication variants rotation
        replication_performance replication_predictions rotation_correlations rotation_starts
        rotation_trace"""
    assert figures(page) == set(kinds.split())
    for file in page.parent.glob("figures/**/*.svg"):
        assert ElementTree.parse(file).getroot().tag.endswith("svg")
        assert len(pd.read_csv(file.with_suffix(".tsv"), sep="\t"))


def test_the_page_names_no_folder_of_the_users(page):
    assert str(page.parents[1]) not in page.read_text("utf-8")


def test_an_unknown_column_to_colour_by_is_refused(page):
    with pytest.raises(InputError, match=r"'sex', which is no column.*batch"):
        reported(page.parent, colour_by="sex")


def test_noise_is_plainly_nothing(tmp_path):
    blocks = named(planted_cohort(40, (80, 30), strengths=()).blocks, "ab")
    page = reported(analysed(tmp_path, blocks, spls={"components": 2}, spca={"components": 1}))
    summary = words(page, "summary")
    assert summary.startswith("Nothing was found: no component passed validation. No shared signal")
    assert not re.search(r"[ab]_\d", summary + words(page, "methods"))
    assert not figures(page) & {"heatmap", "network", "circle"}
    assert 'class="mark holds"' not in page.read_text("utf-8")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("n_samples", "widths", "stages", "expected"),
    [
        (30, [8], {"spca": {"components": 1, "keep": 1}}, "of 1 sparse PCA component"),
        (30, [8, 1], {"spls": {"components": 1, "keep": 1}, "spca": False}, "share 1 validated pattern."),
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
    sheet = pd.DataFrame({"donor": [f"d{own}" for own in sizes.repeat(sizes)]}, blocks["a"].index)
    stages = {"spls": {"components": 1, "keep": 2}, "spca": False}
    page = reported(analysed(tmp_path, blocks, sheet, design={"subject": "donor"}, **stages))
    assert "share 1 validated pattern" in words(page, "summary") and "null" not in figures(page)
    assert "allowed too few permutations" in words(page, "methods")
    assert "199 permutations" not in words(page, "methods")


def test_ten_blocks_give_the_same_page_on_any_number_of_cores(tmp_path):
    blocks = named(planted_cohort(30, [6] * 10, support=2, strengths=2).blocks, "abcdefghij")
    blocks["a"] = blocks["a"][3:]
    stage = {"components": 1, "keep": 2}
    results = analysed(tmp_path, blocks, spls=stage, spca=stage, report={"max_analyses": 2})
    page = reported(results)
    assert "The joint model of 10 blocks has 1 validated component." in words(page, "summary")
    assert "9 more without figures" in words(page, "summary")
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
    assert "100,000 samples" in words(page, "summary")
    assert page.stat().st_size < 10e6
