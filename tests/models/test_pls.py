import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

import oracle
from sparsomics import SparsePLS, SparsePLSCV
from sparsomics.errors import InputError
from sparsomics.models.base import EmptyComponentWarning
from sparsomics.simulate import planted_cohort

DEFLATIONS = ["canonical", "regression", "cross_covariance"]
# Their cross-covariance is diag(2, 1.5).
SMALL_X, SMALL_Y = np.array([[-1, 1], [0, -2], [1, 1]]), np.array([[-2, 0.5], [0, -1], [2, 0.5]])


@pytest.fixture
def cohort():
    return planted_cohort(40, (300, 160), support=8, strengths=(1.2, 0.9), seed=5)


def frames(cohort):
    samples = [f"s{row}" for row in range(40)]
    return [pd.DataFrame(block, samples).add_prefix("f") for block in cohort.blocks]


def test_worked_example_has_a_global_and_a_local_optimum():
    best = SparsePLS(1, l1=(0.25, 0.25), scale=False).fit(SMALL_X, SMALL_Y)
    assert best.objective_ == pytest.approx([1.5])
    assert best.x_weights_[:, 0].tolist() == best.y_weights_[:, 0].tolist() == [1, 0]
    local = SparsePLS(1, l1=(0.25, 0.25), scale=False, init=([0, 1], [0, 1])).fit(SMALL_X, SMALL_Y)
    assert local.objective_ == pytest.approx([1.0])
    assert local.x_weights_[:, 0].tolist() == local.y_weights_[:, 0].tolist() == [0, 1]


@pytest.mark.usefixtures("either_precision")
def test_zero_penalties_give_the_singular_vectors(cohort):
    X, Y = (oracle.preprocess(block, np.ones(40, bool)) for block in cohort.blocks)
    left, values, right = np.linalg.svd(X.T @ Y / 39)
    model = SparsePLS(3, l1=(0, 0), deflation="cross_covariance").fit(*cohort.blocks)
    np.testing.assert_allclose(model.objective_, values[:3])
    np.testing.assert_allclose(oracle.aligned(model.x_weights_, left[:, :3]), left[:, :3], atol=1e-6)
    np.testing.assert_allclose(oracle.aligned(model.y_weights_, right[:3].T), right[:3].T, atol=1e-6)


@pytest.mark.parametrize("deflation", DEFLATIONS)
@pytest.mark.parametrize(
    ("penalty", "values"), [("keep", (10, 6)), ("l1", (0.3, 0.3)), ("l1_bound", (0.2, 0.3))]
)
@pytest.mark.usefixtures("either_precision")
def test_one_start_equals_the_oracle(cohort, deflation, penalty, values):
    covariates = np.random.default_rng(0).normal(size=(40, 2))
    X, Y = (oracle.preprocess(block, np.ones(40, bool), covariates) for block in cohort.blocks)
    model = SparsePLS(3, deflation=deflation, n_starts=1, **{penalty: values})
    model.fit(*cohort.blocks, covariates=covariates)
    expected = oracle.sparse_pls(X, Y, 3, penalty, values, deflation)
    for ours, theirs in zip((model.x_weights_, model.y_weights_), expected, strict=True):
        np.testing.assert_allclose(oracle.aligned(ours, theirs), theirs, atol=1e-8)
    covariance = model.x_weights_[:, 0] @ X.T @ Y @ model.y_weights_[:, 0] / 39
    assert np.cov(model.x_scores_[:, 0], model.y_scores_[:, 0])[0, 1] == pytest.approx(covariance)


@pytest.mark.parametrize("deflation", DEFLATIONS)
@pytest.mark.usefixtures("either_precision")
def test_transform_gives_the_training_scores_back(cohort, deflation):
    X, Y = cohort.blocks
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    covariates = {"batch": list("abcd") * 10, "age": np.arange(40.0)}
    model = SparsePLS(3, keep=(10, 6), deflation=deflation, top_variance=100).fit(X, Y, covariates=covariates)
    x_scores, y_scores = model.transform(X, Y, covariates)
    np.testing.assert_allclose(x_scores, model.x_scores_, atol=1e-9)
    np.testing.assert_allclose(y_scores, model.y_scores_, atol=1e-9)
    np.testing.assert_allclose(model.transform(X, covariates=covariates), x_scores, atol=1e-9)


def test_many_starts_never_lose_to_one_and_sometimes_win():
    gains = []
    for seed in range(6):
        blocks = planted_cohort(30, (200, 200), strengths=(), seed=seed).blocks
        one, many = (SparsePLS(1, keep=5, n_starts=n).fit(*blocks).objective_[0] for n in (1, "auto"))
        gains.append(many - one)
    assert min(gains) > -1e-9
    assert max(gains) > 0.01


def test_sign_rule_does_not_depend_on_the_start(cohort):
    model = SparsePLS(1, keep=8).fit(*cohort.blocks)
    flipped = SparsePLS(1, keep=8, init=(-model.x_weights_, -model.y_weights_)).fit(*cohort.blocks)
    np.testing.assert_allclose(flipped.y_weights_, model.y_weights_, atol=1e-8)
    assert model.x_weights_.max() == np.abs(model.x_weights_).max()


@pytest.mark.parametrize("l1", [1.1, 50])
def test_a_penalty_that_empties_a_component_says_so(l1):
    with pytest.warns(EmptyComponentWarning):
        model = SparsePLS(2, l1=l1, scale=False).fit(SMALL_X, SMALL_Y)
    assert model.stopping_reason_ == ["empty", "empty"]
    assert not np.any([model.x_weights_, model.y_weights_, model.x_loadings_])
    assert model.objective_.tolist() == [0, 0]
    assert np.isfinite(model.predict(SMALL_X)).all()


@pytest.mark.parametrize("deflation", ["canonical", "cross_covariance"])
@pytest.mark.usefixtures("either_precision")
def test_components_beyond_the_rank_are_empty(cohort, deflation):
    with pytest.warns(EmptyComponentWarning):
        model = SparsePLS(3, deflation=deflation).fit(cohort.blocks[0], cohort.blocks[1][:, :2])
    assert model.stopping_reason_ == ["converged", "converged", "empty"]


@pytest.mark.usefixtures("either_precision")
def test_a_fit_that_does_not_converge_says_so(cohort):
    with pytest.warns(ConvergenceWarning):
        model = SparsePLS(1, keep=8, max_iter=2).fit(*cohort.blocks)
    assert model.converged_.tolist() == [False]


@pytest.mark.usefixtures("either_precision")
def test_never_more_than_keep_survive_among_duplicates(cohort):
    model = SparsePLS(2, keep=([5, 1], 3)).fit(np.repeat(cohort.blocks[0], 3, axis=1), cohort.blocks[1])
    assert model.converged_.all()
    assert np.count_nonzero(model.x_weights_, axis=0).tolist() == [5, 1]


@pytest.mark.usefixtures("either_precision")
def test_units_and_offsets_do_not_change_a_scaled_fit(cohort):
    X, Y = cohort.blocks
    plain, moved = (SparsePLS(2, keep=8).fit(*blocks) for blocks in ((X, Y), (X * 1e9, Y * 1e-3 + 1e4)))
    np.testing.assert_allclose(moved.y_weights_, plain.y_weights_, atol=1e-6)


def test_every_kind_of_input_gives_the_same_fit(cohort):
    X, Y = frames(cohort)
    expected, shuffled = SparsePLS(2, keep=8).fit(*cohort.blocks), Y.sample(frac=1, random_state=0)
    for blocks in [(X, shuffled), (anndata.AnnData(X), anndata.AnnData(shuffled)), (sparse.csr_matrix(X), Y)]:
        np.testing.assert_allclose(SparsePLS(2, keep=8).fit(*blocks).x_scores_, expected.x_scores_, atol=1e-8)
    named = SparsePLS(2, keep=8).fit(X, Y)
    assert named.feature_names_in_.tolist() == list(X)
    np.testing.assert_allclose(named.transform(X[X.columns[::-1]]), expected.x_scores_, atol=1e-8)


def test_partial_overlap_uses_the_shared_samples_and_their_covariates(cohort):
    X, Y = frames(cohort)
    age = pd.Series(np.arange(40.0), X.index)
    with pytest.warns(UserWarning, match="30 samples"):
        model = SparsePLS(1, keep=8).fit(X[:35], Y[5:], covariates=age[::-1])
    expected = SparsePLS(1, keep=8).fit(X[5:35], Y[5:35], covariates=age[5:35].to_numpy())
    np.testing.assert_allclose(model.x_scores_, expected.x_scores_)
    with pytest.raises(InputError, match="share no sample"):
        SparsePLS(1).fit(X[:20], Y[20:])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"keep": 5, "l1": 0.1}, "one kind"),
        ({"keep": (0, 3)}, "whole number"),
        ({"keep": ([5, 4], 3)}, "2 values for 3 components"),
        ({"keep": (5, 4, 3)}, "each of the 2 blocks"),
        ({"l1_bound": 2}, "fraction"),
        ({"deflation": "score"}, "canonical"),
    ],
)
def test_bad_arguments_are_named(cohort, arguments, message):
    with pytest.raises(InputError, match=message):
        SparsePLS(**arguments).fit(*cohort.blocks)


@pytest.mark.parametrize("grid", [{}, {"keep": ([2, 8, 100], [8, None])}, {"l1": ([0.1, 0.5, 99], 0.3)}])
def test_best_params_fit_the_plain_estimator(cohort, grid):
    tuned = SparsePLSCV(2, **grid).fit(*cohort.blocks)
    plain = SparsePLS(2, **tuned.best_params_).fit(*cohort.blocks)
    np.testing.assert_array_equal(plain.x_weights_, tuned.x_weights_)
    assert tuned.converged_.all()
    assert tuned.cv_results_.groupby("component")["chosen"].sum().tolist() == [1, 1]


def labelled_pair():
    rng, names = np.random.default_rng(0), [f"s{i}" for i in range(30)]
    x = pd.DataFrame(rng.normal(size=(30, 6)), names, list("abcdef"))
    return x, x.iloc[:, :3] + rng.normal(size=(30, 3))


def test_score_matches_samples_and_features_by_name():
    x, y = labelled_pair()
    model = SparsePLS(2).fit(x, y)
    assert model.score(x, y.iloc[::-1, ::-1]) == pytest.approx(model.score(x.to_numpy(), y.to_numpy()))


def test_shifted_row_numbers_are_not_paired_by_position():
    x, y = (own.reset_index(drop=True) for own in labelled_pair())
    with pytest.raises(ValueError, match="numbered 0 to 28 in one table and 1 to 29"):
        SparsePLS(1).fit(x.iloc[:29], y.iloc[1:])


def test_masked_cells_are_missing():
    x, y = (own.to_numpy() for own in labelled_pair())
    masked, gapped = np.ma.masked_greater(x, 1), np.where(x > 1, np.nan, x)
    assert SparsePLS(1).fit(masked, y).objective_ == SparsePLS(1).fit(gapped, y).objective_


def test_fit_transform_adjusts_for_covariates():
    (x, y), model = labelled_pair(), SparsePLS(2)
    scores = model.fit_transform(x, y, covariates=np.arange(30.0))
    np.testing.assert_allclose(scores, model.x_scores_, atol=1e-10)
