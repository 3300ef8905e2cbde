"""Constrained fits against exhaustive search, and against the published benchmark."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from oracle import preprocess
from sparsomics import SparsePCA
from sparsomics.errors import InputError
from sparsomics.models.pca import InfeasibleWarning
from sparsomics.simulate import planted_cohort

FILES = {"mtcars": "mtcars", "pitprops": "correlation", "riboflavin": "expression", "aml": "methylation"}


def read(shared, name):
    return pd.read_csv(shared / "data" / name / f"{FILES[name]}.tsv.gz", sep="\t", index_col=0)


def correlated(n_samples, n_features, seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_samples, 3)) @ rng.normal(size=(3, n_features)) + rng.normal(
        size=(n_samples, n_features)
    )


def largest_eigenvalues(S, count):
    supports = np.array(list(combinations(range(len(S)), count)))
    return supports, np.linalg.eigvalsh(S[supports[:, :, None], supports[:, None]])[:, -1]


def off_diagonal(matrix):
    return np.abs(np.triu(matrix, 1)).sum()


@pytest.mark.parametrize(
    ("name", "n_components", "keep", "targets"),
    [
        ("mtcars", 3, 4, (0.829, 0.56, 0.55)),
        ("pitprops", 6, 4, (0.81, 0.75, 0.65)),
        ("riboflavin", 2, 20, (0.00905, 0.0083, 0.008)),
        ("aml", 3, 20, (0.0512, 0.0503, 0.048)),
    ],
)
def test_the_published_benchmark(shared, name, n_components, keep, targets):
    table = read(shared, name)
    for constraint, target in zip(("orthogonal", None, "uncorrelated"), targets, strict=True):
        model = SparsePCA(n_components, keep=keep, constraint=constraint)
        if name == "pitprops":
            W = model.fit_covariance(table).components_
            products = W @ table.to_numpy() @ W.T
        else:
            W = model.fit(table).components_
            products = np.cov(W @ ((table - table.mean()) / table.std()).to_numpy().T)
        assert np.count_nonzero(W, axis=1).max() <= keep
        np.testing.assert_allclose(np.linalg.norm(W, axis=1), 1)
        variances = products.diagonal() if constraint else np.linalg.cholesky(products).diagonal() ** 2
        assert variances.sum() / W.shape[1] >= target
        assert model.converged_.all()
        if constraint:
            assert off_diagonal(W @ W.T if constraint == "orthogonal" else products) <= 1e-10


def test_one_component_of_pitprops_is_optimal_at_every_count_and_below_its_bound(shared):
    S = read(shared, "pitprops").to_numpy()
    for count in range(1, 14):
        optimum, model = largest_eigenvalues(S, count)[1].max(), SparsePCA(1, keep=count).fit_covariance(S)
        assert model.explained_variance_[0] == pytest.approx(optimum, abs=1e-9)
        assert optimum - 1e-9 <= 13 * model.upper_bound(covariance=S) <= 1.2 * optimum


@pytest.mark.parametrize("seed", range(4))
def test_the_bound_holds_on_unscaled_data(seed):
    X = correlated(15, 9, seed) * np.random.default_rng(seed).uniform(0.2, 3, 9)
    S, counts = np.cov(X.T), range(1, 10)
    path = SparsePCA(1, keep=3, scale=False).fit(X).variance_path(X, counts=counts)
    optima = np.array([largest_eigenvalues(S, count)[1].max() for count in counts]) / S.trace()
    assert (path["upper_bound"] >= optima - 1e-6).all()
    assert (path["variance_explained"] <= optima + 1e-6).all()


@pytest.mark.parametrize("seed", range(4))
def test_orthogonal_components_beat_the_best_disjoint_supports(seed):
    X = correlated(30, 9, seed)
    (triples, of_triples), (pairs, of_pairs) = (largest_eigenvalues(np.corrcoef(X.T), k) for k in (3, 2))
    best = max(
        of_triples[a] + of_pairs[b]
        for a, b in product(range(len(triples)), range(len(pairs)))
        if not set(triples[a]) & set(pairs[b])
    )
    model = SparsePCA(2, keep=[3, 2], constraint="orthogonal").fit(X)
    assert 9 * model.plain_variance_ratio_.sum() >= best - 1e-9
    assert (np.count_nonzero(model.components_, axis=1) <= [3, 2]).all()


@pytest.mark.parametrize("constraint", ["orthogonal", "uncorrelated"])
@pytest.mark.parametrize(
    "settings",
    [
        {"keep": 8},
        {"l1": 0.5, "top_variance": 30, "scale": False},
        {"l1_bound": 0.12},
        {"keep": 8, "nonnegative": True},
    ],
)
def test_the_constraint_holds_on_sparse_data_with_gaps_and_covariates(constraint, settings):
    X, rng = correlated(50, 400, 0), np.random.default_rng(1)
    X[rng.random(X.shape) < 0.3], X[rng.random(X.shape) < 0.02], X[:, 5] = 0, np.nan, 1
    age = rng.normal(size=(50, 1))
    model = SparsePCA(3, constraint=constraint, n_starts=6, **settings).fit(
        sparse.csr_array(X), covariates=age
    )
    W = model.components_
    scores = preprocess(X, np.ones(50, bool), age, scale=model.scale) @ W.T
    assert model.feasible_
    assert off_diagonal(W @ W.T if constraint == "orthogonal" else np.corrcoef(scores.T)) < 1e-10
    assert W.min() >= 0 or "nonnegative" not in settings
    np.testing.assert_allclose(model.scores_, scores, atol=1e-9)
    np.testing.assert_allclose(model.transform(X, age), scores, atol=1e-9)


def test_an_impossible_constraint_is_reported():
    with pytest.warns(InfeasibleWarning, match="Keep more features") as caught:
        model = SparsePCA(3, keep=1, constraint="uncorrelated").fit(X := correlated(30, 6, 0))
    assert len(caught) == 1
    assert not model.feasible_
    assert not model.converged_.any()
    assert model.violation_ == pytest.approx(np.abs(np.triu(np.corrcoef(model.transform(X).T), 1)).max())


def test_dense_components_meet_either_constraint_as_they_are():
    X = correlated(30, 6, 0)
    model = SparsePCA(3, keep=50, constraint="uncorrelated").fit(X)
    np.testing.assert_allclose(model.components_, SparsePCA(3).fit(X).components_, atol=1e-10)


def test_given_weights_are_a_start_that_is_kept():
    X = planted_cohort(80, (60,), support=5, strengths=(2, 1.5, 1), seed=0).blocks[0]
    found = SparsePCA(3, keep=5, constraint="orthogonal").fit(X).components_
    model = SparsePCA(2, keep=5, constraint="orthogonal", init=found[1:]).fit(X)
    np.testing.assert_allclose(model.components_, found[1:], atol=1e-8)


def test_counts_past_the_limit_are_refused():
    with pytest.raises(InputError, match="at most 1,000 features"):
        SparsePCA(2, keep=1100, constraint="orthogonal").fit(correlated(10, 1200, 0))
