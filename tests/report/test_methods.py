import numpy as np
import pandas as pd
import pytest

from report.cohorts import analysed, named, reported, words
from sparsomics.simulate import planted_cohort


@pytest.fixture(scope="module")
def methods(tmp_path_factory):
    """Of four blocks of counts, with a joint model that cannot have the deflation that the pair has."""
    values = planted_cohort(30, [8] * 4, support=3, strengths=2).blocks
    counts = [np.random.default_rng(0).poisson(np.exp(3 + block / 3)) for block in values]
    blocks = named(counts, "abcd")
    options = {
        "a": {"transform": "log_cpm"},
        "b": {"transform": "clr"},
        "c": {"transform": "tfidf"},
        "d": {"transform": "tfidf", "scale": False},
    }
    stage = {"components": 1, "keep": 2, "deflation": "cross_covariance", "pairs": [["a", "b"]], "links": 0.3}
    sheet = pd.DataFrame({"group": ["x", "y"] * 15}, blocks["a"].index)
    config = {"spls": stage, "spca": False, "design": {"outcome": "group"}}
    results = analysed(tmp_path_factory.mktemp("methods"), blocks, sheet, options, **config)
    return words(reported(results, max_analyses=0), "methods")


@pytest.mark.parametrize(
    "phrase",
    [
        "Values of a were scaled to a total of 1,000,000 in each sample",
        "Values of b were transformed to centred log-ratios, with a pseudocount of 1.",
        "Features of a, b and c were centred and scaled to unit variance.",
        "Features of d were weighted by inverse document frequency and centred.",
        "was fitted to a and b, with 1 component and cross-covariance deflation.",
        "(Tenenhaus et al., 2014) was fitted to a, b, c and d jointly, with 1 component and canonical",
        "linked with a strength of 0.3, and each block to the outcome with a strength of 1.",
        "Biostatistics 15, 569–583. https://doi.org/10.1093/biostatistics/kxu001",
    ],
)
def test_the_methods_describe_the_run_that_happened(methods, phrase):
    assert phrase in methods
