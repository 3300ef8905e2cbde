"""Equal numbers where the method is the same: mixOmics to 1e-8 and PMA to 1e-5, on the same supports."""

import json

import numpy as np
import pandas as pd
import pytest

from oracle import aligned
from sparsomics import SparsePCA, SparsePLS


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def load_case(shared, name):
    folder = shared / "reference" / name
    case = json.loads((folder / "case.json").read_text())
    return folder, case["parameters"], [read(folder / path) for path in case["inputs"].values()]


def assert_matches(ours, expected, tolerance):
    expected = np.asarray(expected)
    np.testing.assert_allclose(aligned(ours, expected), expected, atol=tolerance, rtol=0)
    np.testing.assert_array_equal(ours != 0, expected != 0)


def assert_pls_matches(model, folder, tolerance):
    assert model.converged_.all()
    assert_matches(model.x_weights_, read(folder / "loadings_X.tsv"), tolerance)
    assert_matches(model.y_weights_, read(folder / "loadings_Y.tsv"), tolerance)
    assert_matches(model.x_scores_, read(folder / "scores_X.tsv"), tolerance)
    assert_matches(model.y_scores_, read(folder / "scores_Y.tsv"), tolerance)


@pytest.mark.parametrize("mode", ["canonical", "regression"])
@pytest.mark.parametrize("cohort", ["liver", "nutrimouse", "tcga"])
@pytest.mark.usefixtures("either_precision")
def test_mixomics_spls(shared, cohort, mode):
    folder, settings, blocks = load_case(shared, f"mixomics_spls_{mode}_{cohort}")
    model = SparsePLS(3, keep=(settings["keepX"], settings["keepY"]), deflation=mode, n_starts=1)
    assert_pls_matches(model.fit(*blocks), folder, 1e-8)


@pytest.mark.parametrize("cohort", ["nutrimouse", "tcga"])
@pytest.mark.usefixtures("either_precision")
def test_pma_cca(shared, cohort):
    folder, settings, blocks = load_case(shared, f"pma_cca_{cohort}")
    bounds = (settings["penaltyx"], settings["penaltyz"])
    model = SparsePLS(3, l1_bound=bounds, deflation="cross_covariance", n_starts=1)
    assert_pls_matches(model.fit(*blocks), folder, 1e-5)


@pytest.mark.usefixtures("either_precision")
def test_mixomics_spca(shared):
    folder, settings, (block,) = load_case(shared, "mixomics_spca_liver")
    model = SparsePCA(3, keep=settings["keepX"], shrink=True, n_starts=1).fit(block)
    assert_matches(model.components_.T, read(folder / "loadings_X.tsv"), 1e-8)
    assert_matches(model.transform(block), read(folder / "scores_X.tsv"), 1e-8)


@pytest.mark.usefixtures("either_precision")
def test_pma_spc(shared):
    folder, settings, (block,) = load_case(shared, "pma_spc_nutrimouse")
    bound = settings["sumabsv"] / np.sqrt(block.shape[1])
    model = SparsePCA(3, l1_bound=bound, deflation="projection", n_starts=1).fit(block)
    assert_matches(model.components_.T, read(folder / "loadings_X.tsv"), 1e-5)


@pytest.mark.parametrize("mode", ["canonical", "regression"])
def test_missing_values_stay_close_to_mixomics(shared, mode):
    """mixOmics rescales each score by its observed weights and we impute means, so they differ a little."""
    folder, settings, blocks = load_case(shared, f"mixomics_spls_{mode}_nutrimouse_na")
    model = SparsePLS(3, keep=(settings["keepX"], settings["keepY"]), deflation=mode, n_starts=1).fit(*blocks)
    cosines = np.abs((model.x_weights_ * read(folder / "loadings_X.tsv")).sum()).to_numpy()
    assert cosines.min() > 0.95
