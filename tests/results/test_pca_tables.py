"""Sparse PCA's options through the whole validation."""

from dataclasses import replace

import numpy as np
import pytest

from sparsomics import SparsePCA, SparsePCACV, validate
from sparsomics.simulate import planted_cohort
from sparsomics.validation.nested import fit_outer_folds

QUICK = {"stability_pairs": 10, "outer_folds": 3}
OPTIONS = [
    {"constraint": "orthogonal"},
    {"constraint": "uncorrelated", "keep": [4, 8]},
    {"nonnegative": True, "solver": "lanczos"},
    {"l1": [0.3, 0.8], "ridge": 2},
    {"robust": True, "constraint": "orthogonal"},
]


@pytest.fixture(scope="module")
def block():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 120))
    X[:, :8] += 2.5 * rng.normal(size=(90, 1))
    X[:, 8:16] += 1.5 * rng.normal(size=(90, 1))
    return X


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_every_option_is_tuned_and_validated(block, options):
    model = SparsePCACV(2, cv=3, n_repeats=1, **options)
    tables = validate(model, block, **QUICK)
    components, weights = tables["components"], tables["weights"]
    assert components[["recurs", "feasible", "converged"]].all(axis=None)
    np.testing.assert_allclose(components["variance_explained"], model.fit(block).explained_variance_ratio_)
    assert (components["heldout_variance"] > 0.6 * components["variance_explained"]).all()
    assert (
        components["variance_explained"][0] <= components["upper_bound"][0] <= components["dense_variance"][0]
    )
    for k, planted in ((1, range(8)), (2, range(8, 16))):
        frequent = set(weights.query(f"component == {k} and selection_frequency > 0.5")["feature"])
        assert len(frequent ^ set(planted)) <= 1
    chosen = tables["variance_path"].query("chosen")
    np.testing.assert_allclose(chosen["variance_explained"], components["variance_explained"], rtol=1e-4)


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_no_option_lets_held_out_samples_into_a_fold(block, options):
    def first_fold(X):
        model = SparsePCACV(2, cv=3, n_repeats=1, **options)
        return fit_outer_folds(model.make_study(model.read_blocks(X)), range(3))[0]

    fold, changed = first_fold(block), block.copy()
    changed[fold.held_out] = np.random.default_rng(1).normal(2, 5, changed[fold.held_out].shape)
    other = first_fold(changed)
    np.testing.assert_array_equal(other.values, fold.values)
    for ours, theirs in zip(fold.weights, other.weights, strict=True):
        np.testing.assert_allclose(ours.toarray(), theirs.toarray(), atol=1e-4)


@pytest.mark.parametrize("constraint", ["orthogonal", "uncorrelated"])
def test_resamples_meet_the_constraint_on_their_own_rows(constraint):
    X = planted_cohort(40, (20,), support=12, strengths=1.0, seed=0).blocks[0]
    model = SparsePCA(3, keep=8, constraint=constraint)
    study = model.make_study(model.read_blocks(X))
    fold = fit_outer_folds(replace(study, seed=1), range(3))[0]
    weights = np.vstack([own.toarray() for own in fold.weights])
    overlaps = (
        weights @ weights.T if constraint == "orthogonal" else np.corrcoef(fold.scores[:, 0, fold.training])
    )
    np.testing.assert_allclose(overlaps, np.eye(3), atol=1e-5)


def test_components_of_equal_variance_recur_together_and_noise_does_not():
    rng = np.random.default_rng(0)
    angles = np.linspace(0, np.pi, 24, endpoint=False)
    factors = np.linalg.qr(rng.normal(size=(60, 2)))[0] * np.sqrt(60)
    X = 2 * factors @ [np.cos(angles), np.sin(angles)] + rng.normal(size=(60, 24))
    components = validate(SparsePCA(3, keep=24), X)["components"]
    assert components["recurs"].tolist() == [True, True, False]
    assert (components["span_agreement"][:2] > 0.98).all()
    assert (components["score_agreement"][:2] < 0.95).all()


@pytest.mark.parametrize(("shape", "n_components"), [((16, 200), 5), ((40, 20), 3), ((100, 500), 3)])
def test_noise_does_not_recur(shape, n_components):
    tables = validate(SparsePCACV(n_components), np.random.default_rng(0).normal(size=shape), **QUICK)
    assert not tables["components"]["recurs"].any()
    assert not tables["weights"]["stable"].any()


def test_held_out_variance_is_a_share_of_the_held_out_samples_own_total(block):
    # Each of these features is all but constant without its one sample, which scaling then blows up.
    X = np.hstack([block[:, :6], np.eye(90, 20) + 1e-3 * block[:, 20:40]])
    tables = validate(SparsePCACV(2, keep=[6, 26]), X, **QUICK)
    assert 0 < tables["components"]["heldout_variance"].sum() < 0.2
    assert tables["tuning"]["score"].between(0, 0.2).all()


def test_an_unmet_constraint_is_in_the_verdict(block):
    tables = validate(SparsePCA(4, keep=1, constraint="uncorrelated"), block[:, :6], **QUICK)
    assert not tables["components"]["feasible"].any()
    assert tables["components"]["verdict"].str.contains("constraint is not met").all()
    assert tables["overlaps"]["score_correlation"].abs().max() == pytest.approx(
        tables["components"]["violation"].max()
    )
