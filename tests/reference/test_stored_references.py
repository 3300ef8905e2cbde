"""Equal numbers where the method is the same, in any clone. The R scripts beside this file made them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from oracle import aligned
from sparsomics import JointSparsePLS, SparsePCA, SparsePLS, SparsePLSDA, rotate
from sparsomics.solvers.alignment import match

HERE = Path(__file__).parent
X_COUNTS, Y_COUNTS = [20, 10, 10], [5, 5, 3]
both_cohorts = pytest.mark.parametrize("name", ["example", "simulated"])
pytestmark = pytest.mark.usefixtures("either_precision")


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def cohort(name):
    """Blocks x and y, the classes, and any block z."""
    if name == "simulated":
        table = read(HERE / "simulated.tsv")
        return table.filter(regex="^x"), table.filter(regex="^y"), table["class"], table.filter(regex="^z")
    gene, lipid, sheet = (
        read(HERE.parents[1] / "resources/nutrimouse" / f"{file}.tsv")
        for file in ("gene", "lipid", "samples")
    )
    return gene, lipid, sheet["diet"][gene.index], None


def stored(package, case):
    lines = pd.read_csv(HERE / f"{package}.tsv", sep="\t", comment="#", names=["case", "part", "values"])
    columns = lines[lines["case"] == case].groupby("part")["values"]
    return {part: np.array([text.split() for text in texts], float).T for part, texts in columns}


def assert_match(package, case, tolerance, weights, scores=None):
    expected = stored(package, case)
    for kind, by_block in {"weights": weights, "scores": scores or {}}.items():
        for block, ours in by_block.items():
            theirs = expected[f"{kind}.{block}"]
            np.testing.assert_allclose(aligned(np.asarray(ours), theirs), theirs, atol=tolerance, rtol=0)
            np.testing.assert_array_equal(ours != 0, theirs != 0)


@both_cohorts
@pytest.mark.parametrize("mode", ["canonical", "regression"])
def test_mixomics_spls(name, mode):
    model = SparsePLS(3, keep=(X_COUNTS, Y_COUNTS), deflation=mode, n_starts=1).fit(*cohort(name)[:2])
    weights, scores = (
        {"X": model.x_weights_, "Y": model.y_weights_},
        {"X": model.x_scores_, "Y": model.y_scores_},
    )
    assert_match("mixomics", f"{mode} {name}", 1e-8, weights, scores)


@both_cohorts
def test_mixomics_spca(name):
    model = SparsePCA(3, keep=X_COUNTS, shrink=True, n_starts=1).fit(cohort(name)[0])
    assert_match("mixomics", f"spca {name}", 1e-8, {"X": model.components_.T})


@both_cohorts
def test_mixomics_splsda(name):
    x, _, classes, _ = cohort(name)
    model = SparsePLSDA(3, keep={"X": X_COUNTS}, n_starts=1).fit({"X": x}, classes)
    assert_match("mixomics", f"splsda {name}", 1e-8, model.weights_, model.scores_)


def test_mixomics_block_spls():
    x, y, _, z = cohort("simulated")
    model = JointSparsePLS(3, keep={"x": X_COUNTS, "z": Y_COUNTS, "Y": Y_COUNTS}, n_starts=1)
    model.fit({"x": x, "z": z, "Y": y})
    assert_match("mixomics", "block.spls simulated", 1e-8, model.weights_, model.scores_)


def test_mixomics_block_splsda():
    x, _, classes, z = cohort("simulated")
    model = SparsePLSDA(3, keep={"x": X_COUNTS, "z": Y_COUNTS}, n_starts=1).fit({"x": x, "z": z}, classes)
    assert_match("mixomics", "block.splsda simulated", 1e-8, model.weights_, model.scores_)


@both_cohorts
def test_pma_cca(name):
    model = SparsePLS(3, l1_bound=(0.3, 0.5), deflation="cross_covariance", n_starts=1).fit(*cohort(name)[:2])
    assert_match("pma", f"CCA {name}", 1e-5, {"X": model.x_weights_, "Y": model.y_weights_})


@both_cohorts
def test_pma_spc(name):
    x = cohort(name)[0]
    model = SparsePCA(3, l1_bound=3 / np.sqrt(x.shape[1]), deflation="projection", n_starts=1).fit(x)
    assert_match("pma", f"SPC {name}", 1e-5, {"X": model.components_.T})


@pytest.mark.parametrize(
    ("case", "settings"),
    [
        ("varimax", {"criterion": "varimax"}),
        ("kaiser", {"criterion": "varimax", "normalize": True}),
        ("quartimin", {"criterion": "quartimin"}),
        ("oblimin", {"criterion": "oblimin", "gamma": -0.5}),
        ("geomin", {"criterion": "geomin"}),
    ],
)
def test_gparotation(case, settings):
    expected = stored("gparotation", case)
    pattern = rotate(expected["input"], **settings, n_starts=1).pattern
    order, signs = match(expected["pattern"].T, pattern.T)
    np.testing.assert_allclose(pattern[:, order] * signs, expected["pattern"], atol=1e-6, rtol=0)
