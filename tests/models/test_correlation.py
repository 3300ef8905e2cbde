"""The objective "correlation" is CCA, and not PLS under another name."""

from itertools import combinations, product

import numpy as np
import pytest
from scipy import sparse

from oracle import aligned
from sparsomics import JointSparsePLS, SparsePLS, SparsePLSCV, validate
from sparsomics.errors import InputError
from sparsomics.simulate import planted_cohort


def cca(n_components=1, **settings):
    return SparsePLS(n_components, objective="correlation", **settings)


def canonical_correlations(X, Y):
    first, second = (np.linalg.qr(own - own.mean(axis=0))[0] for own in (X, Y))
    return np.linalg.svd(first.T @ second, compute_uv=False)


def correlations(model):
    return [np.corrcoef(x, y)[0, 1] for x, y in zip(model.x_scores_.T, model.y_scores_.T, strict=True)]


def mixed(seed, n_samples=60, widths=(7, 5)):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(n_samples, 2))
    return [
        shared @ rng.normal(size=(2, width))
        + rng.normal(size=(n_samples, width)) @ rng.normal(size=(width, width))
        for width in widths
    ]


@pytest.mark.parametrize("keep", [None, 1])
def test_covariance_picks_the_large_feature_and_correlation_the_close_one(keep):
    draws = np.random.default_rng(0).normal(size=(30, 3))
    a, b, c = np.linalg.qr(draws - draws.mean(axis=0))[0].T * np.sqrt(29)
    X, Y = np.column_stack([10 * a, c]), np.column_stack([0.4 * a + np.sqrt(0.84) * b, c])
    np.testing.assert_allclose(X.T @ Y / 29, [[4, 0], [0, 1]], atol=1e-12)
    for objective, weights, correlation in (("covariance", [1, 0], 0.4), ("correlation", [0, 1], 1)):
        model = SparsePLS(1, keep=keep, scale=False, objective=objective).fit(X, Y)
        np.testing.assert_allclose([model.x_weights_[:, 0], model.y_weights_[:, 0]], [weights] * 2, atol=1e-7)
        assert correlations(model)[0] == pytest.approx(correlation)


@pytest.mark.parametrize("seed", range(3))
def test_without_sparsity_or_ridge_it_is_classical_cca(seed):
    X, Y = mixed(seed)
    np.testing.assert_allclose(
        correlations(cca(3, ridge=0).fit(X, Y)), canonical_correlations(X, Y)[:3], atol=1e-7
    )


def test_the_ridge_is_that_of_regularised_cca_also_on_wide_blocks():
    X, Y = (own / own.std(axis=0, ddof=1) for own in mixed(0, 20, (30, 6)))
    roots = [np.linalg.cholesky(0.7 * np.cov(own.T) + 0.3 * np.eye(own.shape[1])) for own in (X, Y)]
    whitened = np.linalg.inv(roots[0]) @ np.cov(X.T, Y.T)[:30, 30:] @ np.linalg.inv(roots[1]).T
    assert cca(ridge=0.3).fit(X, Y).objective_[0] == pytest.approx(np.linalg.norm(whitened, 2), rel=1e-7)


def test_it_nearly_always_finds_the_best_supports():
    shares = []
    for X, Y in map(mixed, range(10)):
        supports = product(combinations(range(7), 3), combinations(range(5), 2))
        best = max(canonical_correlations(X[:, list(x)], Y[:, list(y)])[0] for x, y in supports)
        shares.append(correlations(cca(keep=(3, 2), ridge=0).fit(X, Y))[0] / best)
    assert np.median(shares) > 1 - 1e-8 and min(shares) > 0.9 and max(shares) < 1 + 1e-8


def test_units_and_storage_change_nothing():
    X, Y = mixed(0)
    expected = cca(2, keep=3).fit(X, Y).x_scores_
    model = cca(2, keep=3, scale=False).fit(sparse.csr_array(X * np.logspace(-2, 2, 7)), Y)
    ours, expected = (own / own.std(axis=0) for own in (model.x_scores_, expected))
    np.testing.assert_allclose(aligned(ours, expected), expected, atol=1e-6)


def test_a_feature_that_only_cancels_noise_is_selected():
    rng = np.random.default_rng(0)
    signal, nuisance = rng.normal(size=(2, 200, 1))
    X = np.hstack([signal + 2 * nuisance, nuisance, rng.normal(size=(200, 20))])
    model = JointSparsePLS(1, keep=2, objective="correlation").fit(X, signal)
    assert np.flatnonzero(model.weights_["x"]).tolist() == [0, 1]


def test_it_is_tuned_and_validated_like_any_fit():
    blocks = planted_cohort(60, (40, 30), support=5, strengths=1.2).blocks
    model = SparsePLSCV(2, keep=([2, 5], 5), objective="correlation")
    tables = validate(model, *blocks, permutations=39, stability_pairs=4)
    assert tables["components"]["significant"].tolist() == [True, False]
    assert tables["components"]["heldout_correlation"][0] > 0.7


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"l1": 0.1}, "Use keep"),
        ({"ridge": 2}, "from 0 to 1"),
        ({"deflation": "cross_covariance"}, "canonical"),
    ],
)
def test_what_it_cannot_do_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        cca(**settings).fit(*mixed(0))
