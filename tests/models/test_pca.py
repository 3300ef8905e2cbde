"""Sparse PCA's inputs, options and measures, against plain NumPy, scikit-learn and planted truth."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.decomposition import PCA
from sklearn.linear_model import ElasticNet

from oracle import aligned, preprocess, residual, update
from sparsomics import SparsePCA, SparsePCACV
from sparsomics.errors import InputError
from sparsomics.models.base import EmptyComponentWarning
from sparsomics.solvers.operators.block import Source
from sparsomics.solvers.operators.explicit import squares_by_sample
from sparsomics.solvers.operators.resamples import resample


def modules(n_samples, n_features, sizes, weights, seed=0):
    """Noise, with a module of each size on the leading features."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, n_features))
    for stop, size, weight in zip(np.cumsum(sizes), sizes, weights, strict=True):
        X[:, stop - size : stop] += weight * rng.normal(size=(n_samples, 1))
    return X


def standardised(X):
    return preprocess(X, np.ones(len(X), bool))


def support(model, component=0):
    return np.flatnonzero(model.components_[component]).tolist()


@pytest.mark.parametrize("solver", ["auto", "exact", "lanczos", "restarted", "randomized"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_every_dense_solver_equals_scikit_learn(solver, form):
    X = np.maximum(modules(60, 90, (30, 20, 10), (3, 2.5, 2.5)), 0)
    X[3, 4] = np.nan
    ours, theirs = SparsePCA(3, solver=solver).fit(form(X)), PCA(3, svd_solver="full").fit(standardised(X))
    expected = theirs.components_.T
    tolerance = 1e-4 if solver == "randomized" else 1e-8
    np.testing.assert_allclose(aligned(ours.components_.T, expected), expected, atol=tolerance)
    for ratio in (ours.explained_variance_ratio_, ours.projected_variance_ratio_, ours.plain_variance_ratio_):
        np.testing.assert_allclose(ratio, theirs.explained_variance_ratio_, atol=tolerance)


@pytest.mark.parametrize("solver", ["exact", "lanczos", "restarted", "randomized"])
def test_dense_components_past_the_rank_are_empty(solver):
    rng = np.random.default_rng(0)
    with pytest.warns(EmptyComponentWarning):
        model = SparsePCA(4, solver=solver).fit(rng.normal(size=(30, 2)) @ rng.normal(size=(2, 40)))
    assert model.components_.any(axis=1).tolist() == [True, True, False, False]
    assert model.explained_variance_ratio_.sum() == pytest.approx(1)


@pytest.mark.parametrize("settings", [{}, {"deflation": "projection"}, {"constraint": "orthogonal"}])
def test_the_three_measures_of_variance_follow_their_definitions(settings):
    X = modules(40, 12, (9,), (1,))
    model, Z = SparsePCA(3, keep=4, **settings).fit(X), standardised(X)
    Q, R = np.linalg.qr(Z @ model.components_.T)
    total = np.square(Z).sum()
    np.testing.assert_allclose(model.explained_variance_ratio_, R.diagonal() ** 2 / total)
    np.testing.assert_allclose(model.projected_variance_ratio_, np.square(Q.T @ Z).sum(axis=1) / total)
    np.testing.assert_allclose(model.plain_variance_ratio_, np.square(R).sum(axis=0) / total)
    restored = Q @ Q.T @ Z * X.std(axis=0, ddof=1) + X.mean(axis=0)
    np.testing.assert_allclose(model.inverse_transform(model.transform(X)), restored, atol=1e-9)


@pytest.mark.parametrize("shape", [(50, 12), (20, 60)])
@pytest.mark.parametrize("settings", [{"keep": [6, 4]}, {"l1": 0.6, "scale": False}, {}])
def test_a_covariance_matrix_gives_what_its_data_give(shape, settings):
    X = pd.DataFrame(modules(*shape, (6, 4), (3, 2)) + 5).add_prefix("g")
    expected = SparsePCA(2, **settings).fit(X)
    model = SparsePCA(2, **settings).fit_covariance(X.cov().iloc[::-1], X.mean().iloc[::-1])
    np.testing.assert_allclose(model.components_, expected.components_, atol=1e-8)
    np.testing.assert_allclose(model.transform(X), expected.scores_, atol=1e-7)
    assert model.feature_names_in_.tolist() == X.columns.tolist()
    pd.testing.assert_frame_equal(
        model.variance_path(covariance=X.cov(), counts=[6]), expected.variance_path(X, counts=[6]), rtol=1e-4
    )


def test_a_singular_covariance_matrix_may_be_rounded():
    X = modules(15, 30, (5,), (3,))
    assert support(SparsePCA(1, keep=5).fit_covariance(np.corrcoef(X.T).round(3))) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("S", "message"),
    [
        (np.ones((3, 2)), "square"),
        ([[1, 0.5], [0, 1]], "symmetric"),
        ([[1, np.nan], [np.nan, 1]], "missing"),
        ([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], "No data have this covariance"),
        ([[1, 0], [0, -1]], "No data have this covariance"),
    ],
)
def test_what_is_no_covariance_matrix_is_refused(S, message):
    with pytest.raises(InputError, match=message):
        SparsePCA(1).fit_covariance(S)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"constraint": "orthonormal"}, "orthogonal"), ({"solver": "svd"}, "lanczos"), ({"ridge": 1}, "Set l1")],
)
def test_a_wrong_option_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        SparsePCA(1, **settings).fit(np.eye(3))


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ((2000, 40), {"keep": 8}),
        ((2000, 40), {"l1": 0.5}),
        ((2000, 40), {"l1_bound": 0.4}),
        ((400, 2500), {"keep": 8, "shrink": True}),
        ((400, 2500), {"keep": 30}),
        ((400, 2500), {"keep": 8, "nonnegative": True}),
    ],
)
def test_a_large_block_searched_on_a_covariance_ends_at_a_fixed_point_of_the_data(shape, settings):
    X = modules(*shape, (12, 12, 12), (2, 1.5, 1))
    model, Z = SparsePCA(3, **settings).fit(X), standardised(X)
    name, value = next(iter(settings.items()))
    for k, weights in enumerate(model.components_):
        gradient = Z.T @ (Z @ weights) / (len(Z) - 1)
        gradient = np.maximum(gradient, 0) if model.nonnegative else gradient
        np.testing.assert_allclose(update(gradient, name, value, model.shrink), weights, atol=1e-8)
        np.testing.assert_allclose(model.scores_[:, k], Z @ weights, atol=1e-8)
        assert np.square(weights[12 * k : 12 * k + 12]).sum() > 0.6
        Z = residual(Z, Z @ weights)
    np.testing.assert_allclose(model.transform(X), model.scores_, atol=1e-8)


@pytest.mark.parametrize("n_starts", [1, "auto"])
@pytest.mark.parametrize("sign", [1, -1])
def test_nonnegative_weights_take_the_stronger_side_of_a_contrast(n_starts, sign):
    X = modules(80, 30, (14,), (2,))
    X[:, :10] *= sign
    X[:, 10:14] *= -sign
    model = SparsePCA(2, keep=10, nonnegative=True, n_starts=n_starts).fit(X)
    assert support(model) == list(range(10))
    assert model.components_.min() == 0
    assert not np.signbit(model.components_).any()


@pytest.mark.parametrize("nonnegative", [False, True])
@pytest.mark.parametrize("ridge", [0.1, 5])
def test_the_ridge_term_gives_the_elastic_net_of_its_own_axis(ridge, nonnegative):
    X, level = modules(40, 60, (10, 8), (2, 1.5)), 0.4
    X[:, 7:10] *= -1
    model, Z = SparsePCA(2, l1=level, ridge=ridge, nonnegative=nonnegative).fit(X), standardised(X)
    assert model.converged_.all()
    alpha = (level + ridge) * 39 / 40
    net = ElasticNet(alpha, l1_ratio=level / (level + ridge), positive=nonnegative, tol=1e-13, max_iter=10**5)
    for weights in model.components_:
        axis = Z.T @ (Z @ weights)
        beta = net.fit(Z, Z @ axis / np.linalg.norm(axis)).coef_
        np.testing.assert_allclose(weights, beta / np.linalg.norm(beta), atol=1e-7)
        Z = residual(Z, Z @ weights)


@pytest.mark.parametrize("outliers", ["cells", "samples"])
@pytest.mark.parametrize("seed", range(3))
def test_the_robust_fit_finds_a_support_that_gross_outliers_hide(outliers, seed):
    X, rng = modules(100, 300, (15,), (1,), seed), np.random.default_rng([seed, 1])
    gross = rng.random(X.shape) < 0.05 if outliers == "cells" else np.arange(100)[:, None] < 5
    X += gross * rng.normal(0, 20, X.shape)
    plain, robust = (support(SparsePCA(1, keep=15, robust=robust).fit(X)) for robust in (False, True))
    assert robust == list(range(15))
    assert len(set(plain) & set(robust)) <= 5


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_the_robust_fit_is_the_plain_fit_of_clipped_values_and_clips_new_ones(form):
    X = modules(41, 20, (6,), (2,))
    X[2, 1] = np.nan
    centre, width = (
        np.nanmedian(X, axis=0),
        1.345 * stats.median_abs_deviation(X, scale="normal", nan_policy="omit"),
    )
    model = SparsePCA(2, keep=6, robust=True).fit(form(X))
    expected = SparsePCA(2, keep=6).fit(np.clip(X, centre - width, centre + width))
    np.testing.assert_allclose(model.components_, expected.components_, atol=1e-8)
    new = np.clip(50 * X, centre - width, centre + width)
    np.testing.assert_allclose(model.transform(50 * X), expected.transform(new), atol=1e-7)


def test_the_robust_fit_keeps_features_that_are_mostly_zero():
    X = (modules(200, 20, (5,), (3,)) > 1.2).astype(float)
    assert support(SparsePCA(1, keep=5, robust=True).fit(sparse.csr_array(X))) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("sizes", [(20, 7), (60, 33)])
def test_the_default_count_is_a_planted_modules_size(sizes):
    model = SparsePCACV(2).fit(modules(120, 600, sizes, (1.2, 1), seed=3))
    assert model.best_params_ == {"keep": list(sizes)}
    assert support(model) + support(model, 1) == list(range(sum(sizes)))


def test_a_pattern_that_fades_gets_a_short_list():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 400)) + np.outer(rng.normal(size=100), np.linspace(2, 0, 400))
    assert SparsePCACV(1).fit(X).best_params_ == {"keep": [25]}


def test_the_default_count_survives_components_past_the_rank():
    with pytest.warns(EmptyComponentWarning):
        model = SparsePCACV(3).fit(np.tile(modules(30, 2, (), ()), 4))
    assert model.components_.any(axis=1).tolist() == [True, True, False]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("has_offsets", [False, True])
def test_each_samples_total_is_that_of_the_preprocessed_block(form, has_offsets):
    rng, training = np.random.default_rng(0), np.arange(30) < 22
    X, offsets = np.maximum(modules(30, 12, (5,), (1,)), 0), rng.normal(size=30) * has_offsets
    X[[2, 25], [3, 4]], covariates = np.nan, rng.normal(size=(30, 2))
    source = Source(form(X), offsets=offsets if has_offsets else None)
    expected = np.square(preprocess(X + offsets[:, None], training, covariates)).sum(axis=1)
    np.testing.assert_allclose(
        squares_by_sample(resample([source], training[None], covariates)), expected, rtol=1e-5
    )


def test_a_grid_gives_its_nearest_count():
    model = SparsePCACV(1, keep=[5, 10, 20, 40, 80]).fit(modules(100, 300, (20,), (1,)))
    assert model.best_params_ == {"keep": [20]}
