import anndata
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

import sparsomics
from sparsomics import SparsePCA, SparsePLS, SparsePLSDA
from sparsomics.simulate import planted_cohort

PLANTED = planted_cohort(40, (12, 9), support=3, strengths=1.5, seed=1)
SAMPLES = pd.Index([f"s{number}" for number in range(40)])  # not in sorted order
X, Y = (
    pd.DataFrame(values, SAMPLES).add_prefix(name) for name, values in zip("gl", PLANTED.blocks, strict=True)
)
STATE = pd.Series(PLANTED.factors[:, 0] > 0, SAMPLES)
AGE = pd.DataFrame({"age": np.random.default_rng(0).normal(size=40)}, SAMPLES)
DATA = {
    "SparsePCA": (anndata.AnnData(X), None),
    "SparsePLS": (X, Y),
    "JointSparsePLS": ({"x": X, "y": Y}, None),
    "SparsePLSDA": ({"x": X, "y": Y[::-1]}, STATE),
}


@pytest.mark.parametrize("tuned", ["", "CV"])
@pytest.mark.parametrize("name", DATA)
def test_labelled_data_give_labelled_weights_and_scores(name, tuned):
    model = clone(getattr(sparsomics, name + tuned)(2, keep=3, n_starts=1).set_output(transform="pandas"))
    scores = model.fit_transform(*DATA[name])
    scores = scores["x"] if isinstance(scores, dict) else scores
    assert list(scores.index) == list(model.get_scores("x").index) == list(SAMPLES)
    assert list(scores) == list(model.get_feature_names_out())
    np.testing.assert_allclose(scores, model.get_scores("x"), atol=1e-9)
    standardised = (X - X.mean()) / X.std()
    np.testing.assert_allclose(standardised @ model.get_weights("x")[1], scores.iloc[:, 0], atol=1e-9)
    assert len(model.get_weights()) == (12 if name == "SparsePCA" else 21)


def test_output_follows_scikit_learns_global_setting_and_is_otherwise_an_array():
    model = SparsePLS(1).fit(X, Y)
    assert isinstance(model.transform(X), np.ndarray)
    with sklearn.config_context(transform_output="pandas"):
        assert all(scores.index.equals(SAMPLES) for scores in model.transform(X, Y[::-1]))


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (SparsePLS(1, keep=3), Y),
        (SparsePLSDA(1, keep=3), STATE),
        (make_pipeline(SparsePCA(1, keep=3), LogisticRegression()), STATE),
    ],
)
def test_covariates_reach_cross_val_score(model, y):
    mouse, folds = np.arange(40) // 2, GroupKFold(2)
    with sklearn.config_context(enable_metadata_routing=True):
        params = {"covariates": AGE, "groups": mouse}
        scores = cross_val_score(model, X, y, cv=folds, params=params, error_score="raise")
        expected = [
            clone(model)
            .fit(X.iloc[training], y.iloc[training], groups=mouse[training], covariates=AGE)
            .score(X.iloc[held_out], y.iloc[held_out], covariates=AGE)
            for training, held_out in folds.split(X, groups=mouse)
        ]
    np.testing.assert_allclose(scores, expected)
