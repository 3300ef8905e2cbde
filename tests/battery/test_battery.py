import json

import numpy as np
import pandas as pd
import pytest

from sparsomics.battery.cases import LADDER, SAMPLE_SIZES, cases
from sparsomics.battery.methods import rotated
from sparsomics.battery.scoring import score
from sparsomics.workflow.steps.battery import run

SETTINGS = {"features": 48, "components": 4, "starts": 8, "seed": 5}
DEFAULT_CRITERIA = ["varimax", "geomin orthogonal", "lp orthogonal", "quartimin", "oblimin", "geomin", "lp"]
METHODS = [*DEFAULT_CRITERIA, "sparse PCA", "sparse PCA independent"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("battery") / "48x4"
    run(SETTINGS, folder / "run.json")
    return folder


def measure(folder, table, column):
    """Methods × cases. The yardsticks, which occur twice, are those of the oblique methods."""
    rows = pd.read_csv(folder / f"{table}.tsv", sep="\t").drop_duplicates(["method", "case"], keep="last")
    return rows.pivot(index="method", columns="case", values=column)


def test_a_simple_pattern_is_left_alone_and_a_mixed_one_recovered(folder):
    assert measure(folder, "recovery", "rmse").loc[METHODS, "B0"].max() < 1e-6
    assert measure(folder, "recovery", "congruence").loc[METHODS, "B1"].min() >= 0.999
    assert measure(folder, "recovery", "congruence").at["unrotated", "B1"] < 0.9


def test_lp_keeps_cross_loadings_better_than_quartimin(folder):
    kept = measure(folder, "recovery", "cross_loading_kept")["B2"]
    assert 0.8 < kept["quartimin"] < kept["lp"] < 1.02


def test_on_a_dense_truth_simplicity_rises_as_recovery_falls(folder):
    complexity = measure(folder, "simplicity", "hofmann")["B3"]
    assert complexity[METHODS].max() < complexity["truth"]
    assert measure(folder, "recovery", "congruence").loc[METHODS, "B3"].max() < 0.99


def test_quartimin_recovers_the_whole_ladder_with_the_conditioning_of_the_truth(folder):
    steps = [f"B4-{smallest}" for smallest in LADDER]
    outcome, found, true = (
        measure(folder, "conditioning", column).loc["quartimin", steps]
        for column in ("outcome", "condition_number", "true_condition_number")
    )
    assert set(outcome) == {"recovered"}
    np.testing.assert_allclose(found, true, rtol=1e-4)
    assert true.iloc[-1] > 300


def test_an_ambiguous_truth_gives_several_equally_good_families(folder):
    assert measure(folder, "optimisation", "equally_good_families").loc[DEFAULT_CRITERIA, "B5"].min() > 1


def test_sampling_error_falls_as_samples_are_added(folder):
    errors = measure(folder, "recovery", "rmse").loc[DEFAULT_CRITERIA, [f"B6-{n}" for n in SAMPLE_SIZES]]
    assert np.all(np.diff(errors) < 0)


def test_a_run_can_be_rebuilt_from_its_files(folder):
    loadings, transform, truth = (
        np.loadtxt(folder / f"cases/B1/oblique/{name}.tsv")
        for name in ("loadings", "transform_quartimin", "true_pattern")
    )
    pattern = loadings @ np.linalg.inv(transform).T
    np.testing.assert_allclose(np.sort(np.abs(pattern)), np.sort(np.abs(truth)), atol=1e-6)
    assert json.loads((folder / "run.json").read_text()).items() >= SETTINGS.items()
    assert len(list(folder.glob("*.png"))) == 4


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({}, "recovered"),
        ({"max_iter": 2}, "not converged"),
        ({"criterion": "oblimin", "gamma": 1}, "collapsed"),
        ({"criterion": "oblimin", "gamma": -5}, "converged elsewhere"),
    ],
)
def test_each_outcome_gets_its_label(options, outcome):
    case = next(case for case in cases(48, 4, oblique=True, seed=5) if case.name == "B1")
    tables = score(case, rotated(case, options, oblique=True, n_starts=1, seed=0))
    assert tables["conditioning"]["outcome"].item() == tables["starts"]["outcome"].item() == outcome
