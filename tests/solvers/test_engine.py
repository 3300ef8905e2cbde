"""The batched engine against explicit NumPy, and against the mathematics."""

import numpy as np
import pytest
from scipy import sparse

import oracle
from sparsomics.simulate import planted_cohort
from sparsomics.solvers.alternating.engine import solve
from sparsomics.solvers.alternating.state import DeflationState
from sparsomics.solvers.alternating.sweep import CONVERGED
from sparsomics.solvers.method import Method, all_linked
from sparsomics.solvers.operators.block import Preprocessing, Source
from sparsomics.solvers.operators.resamples import resample
from sparsomics.solvers.penalties.keep import Keep
from sparsomics.solvers.penalties.l1 import L1
from sparsomics.solvers.penalties.l1_bound import L1Bound

N = 36
PENALTIES = [
    (Keep(), (12, 7)),
    (Keep(shrink=False), (12, 7)),
    (L1(), (0.3, 0.2)),
    (L1Bound(), (0.2, 0.25)),
]


def blocks_and_masks(seed, n_resamples=3):
    blocks = planted_cohort(N, (400, 180), support=10, strengths=(1.0, 0.7), seed=seed).blocks
    rng = np.random.default_rng(seed)
    return blocks, np.array([rng.permutation(N) < 28 for _ in range(n_resamples)])


def chain_of(blocks, training, penalty, deflation="canonical", covariates=None, **preprocessing):
    sources = [Source(block, Preprocessing(**preprocessing)) for block in blocks]
    method = Method(all_linked(len(blocks)), penalty, deflation)
    return DeflationState.begin(method, resample(sources, training, covariates), seed=0)


@pytest.mark.parametrize("seed", range(24))
def test_operator_equals_the_explicit_preprocessed_matrix(seed):
    rng = np.random.default_rng(seed)
    is_sparse, has_gaps, has_offsets, has_covariates, center, scale = rng.random(6) < 0.5
    matrix = (rng.normal(3, 1, (N + 4, 50)) * rng.uniform(0.5, 3, 50)) * (rng.random((N + 4, 50)) < 0.4)
    matrix[:, 3] = 0
    if has_gaps:
        matrix[rng.random(matrix.shape) < np.linspace(0, 0.7, 50)] = np.nan
    rows, offsets = rng.permutation(N + 4)[:N], rng.normal(size=N) if has_offsets else None
    covariates = rng.normal(50, 5, (N, 2)) if has_covariates else None
    settings = {"center": center, "scale": scale, "top_variance": 15 if seed % 2 else None}
    source = Source(
        sparse.csc_array(matrix) if is_sparse else matrix, Preprocessing(**settings), rows, offsets
    )
    training = blocks_and_masks(seed)[1]
    block = resample([source], training, covariates, [source.store(np.float64)]).blocks[0]

    for index, mask in enumerate(training):
        values = matrix[rows] + (offsets[:, None] if has_offsets else 0)
        expected = oracle.preprocess(values, mask, covariates, **settings)
        assert not np.delete(expected, block.columns, axis=1).any()
        expected, width = expected[:, block.columns], len(block.columns)
        np.testing.assert_allclose(block.times(np.eye(width), np.full(width, index)), expected.T, atol=1e-9)
        np.testing.assert_allclose(block.transposed_times(np.eye(N), np.full(N, index)), expected, atol=1e-9)
        chosen, weights = np.tile(np.arange(6), (3, 1)), rng.normal(size=(3, 6))
        np.testing.assert_allclose(
            block.combine(chosen, weights)[index], expected[:, :6] @ weights[index], atol=1e-9
        )
        np.testing.assert_allclose(block.squares[index], (expected[mask] ** 2).sum(axis=0), atol=1e-8)


def test_inverse_document_frequency_is_learnt_on_training_rows():
    counts = np.random.default_rng(0).poisson(0.5, (N, 9)).astype(float)
    training = blocks_and_masks(0, 1)[1]
    source = Source(sparse.csc_array(counts), Preprocessing(center=False, scale=False, idf=True))
    values = resample([source], training).blocks[0].times(np.eye(9), np.zeros(9, int)).T
    np.testing.assert_allclose(
        values, counts * np.log(1 + 28 / (counts[training[0]] > 0).sum(axis=0)), rtol=1e-6
    )


@pytest.mark.parametrize(("penalty", "point"), PENALTIES)
@pytest.mark.parametrize("form", ["dense", "gaps", "sparse"])
def test_every_resampled_fit_is_a_fixed_point_over_all_features(penalty, point, form):
    blocks, training = blocks_and_masks(1)
    if form != "dense":
        blocks = [
            np.where(np.random.default_rng(1).random(b.shape) < 0.05, np.nan, b * (b > 0)) for b in blocks
        ]
    stored = [sparse.csr_array(block) for block in blocks] if form == "sparse" else blocks
    fits = chain_of(stored, training, penalty).fit(np.array(point, float))
    assert (fits.status == CONVERGED).all()
    for index, mask in enumerate(training):
        X, Y = (oracle.preprocess(block, mask) for block in blocks)
        cross, (u, v) = X[mask].T @ Y[mask] / 27, (weights[index] for weights in fits.weights)
        np.testing.assert_allclose(
            u, oracle.update(cross @ v, penalty.name, point[0], penalty.shrink), atol=2e-5
        )
        np.testing.assert_allclose(
            v, oracle.update(cross.T @ u, penalty.name, point[1], penalty.shrink), atol=2e-5
        )
        np.testing.assert_allclose(fits.scores[index], [X @ u, Y @ v], atol=2e-5)
        cost = np.dot(point, [np.abs(u).sum(), np.abs(v).sum()]) if penalty.name == "l1" else 0
        assert fits.objective[index] == pytest.approx(u @ cross @ v - cost, abs=1e-4)


@pytest.mark.parametrize(("penalty", "point"), PENALTIES[1:])
@pytest.mark.parametrize("n_blocks", [1, 2])
@pytest.mark.parametrize("exact_path", [True, False])
def test_objective_never_falls(penalty, point, n_blocks, exact_path):
    blocks, training = blocks_and_masks(2, 1)
    chain = chain_of(blocks[:n_blocks], training, penalty)
    values = np.tile(np.array(point[:n_blocks], float), (12, 1))
    arguments = (chain.current, chain.method, np.zeros(12, int), values, chain.starts(range(12))[0])
    trace = solve(*arguments, tolerance=1e-6, max_sweeps=60, exact_path=exact_path, traced=60).trace
    assert np.isfinite(trace[:, 3]).sum() > 3
    assert np.nanmin(np.diff(trace, axis=1)) > -1e-5


@pytest.mark.parametrize("deflation", ["canonical", "regression", "cross_covariance"])
def test_a_batch_equals_its_single_fits(deflation):
    blocks, training = blocks_and_masks(3)
    points = np.array([[5.0, 5], [12, 7], [40, np.nan]])

    def second_components(masks, grid):
        chain = chain_of(blocks, masks, Keep(), deflation, top_variance=150)
        first = chain.fit(points[1])
        return [fits.scores[:, :, :N] for fits in chain.without(first.weights, first.scores).fit_grid(grid)]

    together = second_components(training, points)
    for point, index in np.ndindex(3, 3):
        alone = second_components(training[index : index + 1], points[point : point + 1])[0][0]
        np.testing.assert_allclose(
            together[point][index] * np.sign(together[point][index, 0] @ alone[0]), alone, atol=2e-4
        )


@pytest.mark.parametrize("seed", range(4))
def test_held_out_rows_leave_a_training_fit_unchanged(seed):
    blocks, training = blocks_and_masks(seed, 1)
    rng, held_out = np.random.default_rng(seed), ~training[0]
    blocks[0][rng.random(blocks[0].shape) < 0.1] = np.nan
    covariates = rng.normal(size=(N, 2))
    changed, other_covariates = [block.copy() for block in blocks], covariates.copy()
    for array in (*changed, other_covariates):
        array[held_out] = rng.normal(2, 5, array[held_out].shape)
    changed[1][held_out, :50] = np.nan

    values = np.array([[12.0, 7]] * 2)
    first = chain_of(blocks, training, Keep(), covariates=covariates, top_variance=100).fit_all(values)
    second = chain_of(changed, training, Keep(), covariates=other_covariates, top_variance=100).fit_all(
        values
    )
    for before, after in zip(first, second, strict=True):
        np.testing.assert_allclose(np.hstack(before.weights), np.hstack(after.weights), atol=2e-5)


@pytest.mark.parametrize(
    ("penalty", "level", "magnitudes", "expected"),
    [
        (Keep(), 2, [5, 3, 3, 1], [4, 2, 0, 0]),
        (Keep(), 1, [3, 3, 1], [2, 0, 0]),
        (Keep(shrink=False), 2, [2, 2, 2, 2], [2, 2, 0, 0]),
        (Keep(), 3, [1, 0, 2, 0], [1, 0, 2, 0]),
        (L1Bound(), 1.5, [2, 2, 2, 1], [2, 2, 0, 0]),
        (L1Bound(), 0.5, [1, 3, 2], [0, 3, 0]),
    ],
)
def test_ties_go_to_the_first_features(penalty, level, magnitudes, expected):
    magnitudes = np.array(magnitudes, float)
    penalty.threshold(magnitudes, float(level))
    assert magnitudes.tolist() == expected
