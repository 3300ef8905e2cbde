import warnings

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSCanonical, PLSRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from oracle import aligned
from sparsomics import SparsePCA, SparsePCACV, SparsePLS, SparsePLSCV
from sparsomics.simulate import planted_cohort


@pytest.mark.parametrize(
    "estimator",
    [
        SparsePLS(2, keep=(2, None), deflation="regression", n_starts=3),
        SparsePLSCV(1, keep=([1, 2], None), cv=2, n_repeats=1, n_starts=1),
        SparsePCA(2, keep=2, n_starts=3),
        SparsePCACV(1, keep=[1, 2], cv=2, n_repeats=1, n_starts=1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_passes_scikit_learns_checks(estimator):
    with warnings.catch_warnings(action="ignore"):
        results = check_estimator(estimator, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert len(results) > 30


@pytest.mark.parametrize(("deflation", "peer"), [("regression", PLSRegression), ("canonical", PLSCanonical)])
def test_without_sparsity_equals_scikit_learn(deflation, peer):
    cohort = planted_cohort(40, (30, 12), support=4, strengths=(1.5, 1), seed=1)
    (X, Y), new = cohort.blocks, cohort.fresh(7).blocks[0]
    ours, theirs = SparsePLS(3, deflation=deflation).fit(X, Y), peer(3, tol=1e-26, max_iter=9999).fit(X, Y)
    for name in ("x_weights_", "x_loadings_", "x_rotations_"):
        expected = getattr(theirs, name)
        np.testing.assert_allclose(aligned(getattr(ours, name), expected), expected, atol=1e-8)
    scores = theirs.transform(new)
    np.testing.assert_allclose(aligned(ours.transform(new), scores), scores, atol=1e-8)
    np.testing.assert_allclose(
        ours.inverse_transform(ours.transform(new)), theirs.inverse_transform(scores), atol=1e-8
    )
    if deflation == "regression":
        np.testing.assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-8)
        np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-8)


def test_works_inside_pipelines_and_searches():
    cohort = planted_cohort(80, (60, 10), support=6, strengths=1.5, seed=2)
    X, Y = cohort.blocks
    for step in (SparsePLS(1, keep=(6, None)), SparsePCA(1, keep=6)):
        classifier = make_pipeline(StandardScaler(), step, LogisticRegression())
        assert cross_val_score(classifier, X, cohort.factors[:, 0] > 0).mean() > 0.8
    search = GridSearchCV(make_pipeline(SparsePLS(1)), {"sparsepls__keep": [(1, None), (6, None)]}).fit(X, Y)
    assert search.best_params_ == {"sparsepls__keep": (6, None)}
