"""Absent blocks, studies and gaps below detection in the operators, against explicit NumPy."""

import numpy as np
import pytest
from scipy import sparse

import oracle
from sparsomics.design.permutation import permutation_scheme
from sparsomics.design.samples import make_design
from sparsomics.solvers.operators.block import Preprocessing, Source
from sparsomics.solvers.operators.deflation import deflate
from sparsomics.solvers.operators.projector import learn_standardiser
from sparsomics.solvers.operators.resamples import resample

N = 48
STUDIES = np.arange(N) % 3


def written_out(block, index):
    width = len(block.columns)
    values = np.zeros((N, block.filter_reason.shape[1]))
    values[:, block.columns] = block.times(np.eye(width), np.full(width, index)).T
    pulled = block.transposed_times(np.eye(N), np.full(N, index))
    np.testing.assert_allclose(pulled, values[:, block.columns], atol=1e-9)
    return values


def cohort(seed):
    """A matrix, its rows and offsets, and the values that they stand for."""
    rng = np.random.default_rng(seed)
    matrix = rng.normal(3, 1, (N, 20)) * rng.uniform(0.5, 3, 20) * (rng.random((N, 20)) < 0.8)
    if seed & 1:
        matrix[rng.random(matrix.shape) < 0.15] = np.nan
    rows = np.where(rng.random(N) < 0.25, -1, rng.permutation(N))
    offsets = rng.normal(size=N) if seed & 2 else None
    values = matrix[rows] + (0 if offsets is None else offsets[:, None])
    return sparse.csc_array(matrix) if seed & 4 else matrix, rows, offsets, values


@pytest.mark.parametrize("impute", ["mean", "minimum"])
@pytest.mark.parametrize("seed", range(8))
def test_a_block_is_preprocessed_on_its_own_training_rows_and_is_zero_elsewhere(seed, impute):
    matrix, rows, offsets, values = cohort(seed)
    rng, present = np.random.default_rng(seed), rows >= 0
    covariates, training = rng.normal(50, 5, (N, 2)), rng.random((3, N)) < 0.7
    source = Source(matrix, Preprocessing(top_variance=15, impute=impute), rows, offsets)
    block = resample([source], training, covariates, [source.store(np.float64)]).blocks[0]
    for index, mask in enumerate(training):
        lowest = np.nanmin(values[mask & present], axis=0) if impute == "minimum" else np.nan
        filled = np.where(np.isnan(values), lowest, values)
        expected = oracle.preprocess(filled[present], mask[present], covariates[present], top_variance=15)
        np.testing.assert_allclose(written_out(block, index)[present], expected, atol=1e-9)
        assert not written_out(block, index)[~present].any()


@pytest.mark.parametrize("seed", range(8))
def test_studies_are_standardised_apart_and_one_left_out_changes_no_filter(seed):
    matrix, rows, offsets, values = cohort(seed)
    values[rows < 0], variances = np.nan, []
    for study in range(3):
        part = values[study == STUDIES]
        variances.append(np.nanvar(part, axis=0, ddof=1))
        values[study == STUDIES] = np.nan_to_num((part - np.nanmean(part, axis=0)) / np.sqrt(variances[-1]))
    source = Source(matrix, Preprocessing(top_variance=12), rows, offsets, STUDIES)
    training, covariates = STUDIES[None] < 2, np.eye(3)[STUDIES][:, 1:]
    folds = resample([source], training, covariates, [source.store(np.float64)]).centred_within(STUDIES)
    seen = training[0] & (rows >= 0)
    spread = values[seen].std(axis=0, ddof=1)
    kept = np.argsort(-np.bincount(STUDIES[seen]) @ variances[:2] * spread**2)[:12]
    expected = values / spread * np.isin(np.arange(20), kept)
    np.testing.assert_allclose(written_out(folds.blocks[0], 0), expected, atol=1e-9)

    learnt = learn_standardiser(source, np.zeros(20), covariates, np.zeros((1, 20)), np.zeros((1, N)))[0]
    applied = learnt.apply(matrix, np.arange(20), covariates, offsets, rows, STUDIES)
    np.testing.assert_allclose(applied, values / values[rows >= 0].std(axis=0, ddof=1), atol=1e-9)


@pytest.mark.parametrize("deflation", ["canonical", "regression"])
def test_a_block_is_deflated_on_its_own_samples(deflation):
    sources = [Source(matrix, rows=rows) for matrix, rows, _, _ in map(cohort, (0, 8))]
    resamples = resample(sources, np.ones((1, N), bool), None, [s.store(np.float64) for s in sources])
    weights = [np.ones((1, 20))] * 2
    scores = resamples.scores(weights)
    left = written_out(deflate(resamples, deflation, weights, scores).blocks[1], 0)
    assert not left[~sources[1].present].any()
    np.testing.assert_allclose(scores[0, int(deflation == "canonical")] @ left, 0, atol=1e-9)


def test_a_permutation_keeps_the_absent_rows_the_covariates_and_the_lengths():
    rng = np.random.default_rng(0)
    present = np.array([np.arange(N) < 36, np.arange(N) >= 8])
    design = make_design(N, covariates={"age": rng.normal(size=N), "dose": rng.normal(size=N)})
    scheme = permutation_scheme(design, present, 1)
    order = scheme.order(0, 1, 1)
    assert (order[:8] == np.arange(8)).all() and (present[:, order] == present).all()
    assert (order != np.arange(N)).sum() > 25
    covariates = np.vstack([np.ones(N), design.covariates.T]) * present[1]
    np.testing.assert_allclose(scheme.rearranged(covariates, order), covariates, atol=1e-9)
    turn = scheme.rearranged(np.eye(N), order)
    np.testing.assert_allclose(turn @ turn.T, np.eye(N), atol=1e-9)
