"""Signatures, their probabilities and their baselines."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.linear_model import ElasticNet, MultiTaskElasticNet, Ridge

from sparsomics import JointSparsePLS, JointSparsePLSCV, SparsePLSDA, SparsePLSDACV, project, validate
from sparsomics.solvers.panels import Regressions

EFFORT = {"permutations": 19, "stability_pairs": 1, "outer_folds": 3}


@pytest.mark.parametrize("n_outputs", [1, 3])
def test_a_panel_is_the_elastic_net_with_its_count(n_outputs):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 200)).astype(np.float32)
    y = (x[:, :6] @ rng.normal(size=(6, n_outputs)) + rng.normal(size=(80, n_outputs))).astype(np.float32)
    training = np.arange(80) < 60
    regressions = Regressions(
        x.T, training[None], (y.T * training)[None], np.ones((1, 200), bool), np.ones(1)
    )
    *_, fits = regressions.path([2, 5, 10])
    found = np.zeros((n_outputs, 200))
    found[:, fits.features[0]] = fits.coefficients[0]
    gradient = (y.T - found @ x.T)[:, :60] @ x[:60] / 60
    l1 = np.linalg.norm(gradient[:, ~found.any(axis=0)], axis=0).max()
    reference = (ElasticNet if n_outputs == 1 else MultiTaskElasticNet)(
        l1 + 1, l1_ratio=l1 / (l1 + 1), fit_intercept=False
    )
    assert len(fits.features[0]) == 10
    np.testing.assert_allclose(found, np.atleast_2d(reference.fit(x[:60], y[:60]).coef_), atol=5e-3)
    ridge = Ridge(200, fit_intercept=False).fit(x[:60], y[:60])
    np.testing.assert_allclose(
        regressions.dense().predicted[0].T, ridge.predict(x).reshape(80, -1), atol=1e-3
    )


def test_a_feature_is_kept_for_what_it_adds_to_the_others():
    """The second feature is unrelated to y, and measures the nuisance in the first."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(400, 300)), rng.normal(size=400)
    x[:, 0] = y + 1.5 * x[:, 1]
    model = JointSparsePLSCV(1).fit(x[:200], y[:200])
    assert model.signature_["feature"][:2].tolist() == ["0", "1"] and model.score(x[200:], y[200:]) > 0.8
    x[200, 0] = 1e6
    assert abs(model.predict(x[200:201])[0]) < 10


def test_a_given_sparsity_or_panel_size_bounds_the_signature():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 50))
    y = x[:, :20].sum(axis=1)
    model = JointSparsePLS(2, keep=4).fit(x, y)
    assert set(model.signature_["feature"].astype(int)) == set(
        np.flatnonzero(model.weights_["x"].any(axis=1))
    )
    assert len(JointSparsePLSCV(1, panel_size=7).fit(x, y).signature_) == 7


def test_an_assay_of_the_signatures_features_alone_predicts_the_same():
    rng = np.random.default_rng(0)
    y = rng.normal(size=160)
    x = (
        pd.DataFrame(rng.normal(size=(160, 60)) + np.outer(y, np.arange(60) < 30))
        .add_prefix("gene")
        .rename(index=str)
    )
    model = JointSparsePLSCV(1, panel_size=5).fit(x[:100], y[:100])
    assay = x[100:][model.signature_["feature"]]
    np.testing.assert_allclose(project(model, assay)["predictions"]["predicted"], model.predict(x[100:]))


def test_the_outcomes_unit_changes_nothing():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 12))
    y = x[:, 0] + rng.normal(size=40)
    small, plain = (JointSparsePLS(1).fit(x, y * unit).predict(x) / unit for unit in (1e-15, 1))
    np.testing.assert_allclose(small, plain, atol=1e-4)


def test_probabilities_are_risks_with_any_of_the_blocks():
    rng = np.random.default_rng(0)
    factor = rng.normal(size=3300)
    blocks = {name: rng.normal(size=(3300, 20)) + 0.7 * np.outer(factor, np.arange(20) < 4) for name in "ab"}
    y = rng.random(3300) < special.expit(1.5 * factor - 1.5)
    model = SparsePLSDACV(1).fit({name: block[:300] for name, block in blocks.items()}, y[:300])
    for names in ("ab", "a", "b"):
        given = {name: blocks[name][300:] for name in names}
        risks = model.predict_proba(given)[:, 1]
        assert risks.mean() == pytest.approx(y[:300].mean(), abs=0.03)
        assert np.polyfit(risks, y[300:], 1)[0] == pytest.approx(1, abs=0.25)
        decided = model.predict(given)
        assert decided[y[300:]].mean() == pytest.approx(1 - decided[~y[300:]].mean(), abs=0.12)


@pytest.mark.parametrize("adds", [False, True])
def test_the_omics_add_only_if_they_know_more_than_the_clinic(adds):
    rng = np.random.default_rng(0)
    stage, hidden, block = *rng.normal(size=(2, 200)), rng.normal(size=(200, 30))
    block[:, :5] += 2 * stage[:, None]
    block[:, 5:10] += 2 * hidden[:, None]
    y = rng.random(200) < special.expit(2 * stage + 3 * adds * hidden)
    tables = validate(SparsePLSDA(1), block, y, covariates=pd.DataFrame({"stage": stage}), **EFFORT)
    areas = tables["baselines"].query("metric == 'auc'").set_index("model")
    assert tables["summary"]["omics_add"][0] == adds and areas["value"]["clinical"] > 0.65
    assert tables["summary"]["comparison"][0].startswith("The omics add") == adds
    gain = areas["value"]["clinical_and_omics"] - areas["value"]["clinical"]
    assert areas["difference"]["clinical"] == pytest.approx(gain)
    assert areas["value"]["elastic_net"] == pytest.approx(areas["value"]["signature"], abs=0.1)


def test_performance_rises_with_the_panel_until_it_has_the_true_features():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 40))
    tables = validate(JointSparsePLSCV(1), x, x[:, :5].sum(axis=1) + 0.5 * rng.normal(size=150), **EFFORT)
    curve = tables["panel_sizes"].query("metric == 'r_squared'").set_index("n_features")["value"]
    assert curve[1] < curve[3] < 0.7 and curve[5] > 0.9 and curve.index.max() == 40
