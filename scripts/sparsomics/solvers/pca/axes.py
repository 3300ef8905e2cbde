"""Dense principal axes of one block, by LAPACK's, SciPy's and scikit-learn's solvers."""

from contextlib import suppress

import numpy as np
from scipy import sparse

from sparsomics.solvers.operators.explicit import columns_of, covariances, scaled_columns, scores_of
from sparsomics.solvers.operators.resamples import Resamples

SOLVERS = ("auto", "exact", "lanczos", "restarted", "randomized")
_EXACT_PRODUCTS = 5e7
_SPARE_AXES = 10
_NOTHING_LEFT = 1e-10


def choose_solver(name: str, shape: tuple[int, int], n_components: int) -> str:
    """The iterative solvers need room beyond the axes asked for, and pay only on large blocks."""
    if 2 * n_components >= min(shape):
        return "exact"
    if name == "auto":
        return "exact" if np.prod(shape, dtype=float) * min(shape) <= _EXACT_PRODUCTS else "restarted"
    return name


def principal_axes(resamples: Resamples, n_components: int, solver: str, seed: int) -> np.ndarray:
    """(components, columns) over all rows of a lone resample. Components past the rank are zero."""
    block = resamples.blocks[0]
    shape = (resamples.n_samples, len(block.columns))
    result, longest = np.zeros((n_components, shape[1])), float(block.operand.longest[0])
    if longest == 0:
        return result
    solver = choose_solver(solver, shape, n_components)
    if solver == "exact":
        axes, lengths, _ = np.linalg.svd(columns_of(resamples, slice(None)), full_matrices=False)
    else:
        if solver == "randomized":
            rough = _randomized(resamples, n_components, seed)
        else:
            rough = _krylov(resamples, n_components, solver, seed)
        scores = np.linalg.qr(rough)[0].T
        axes, lengths, _ = np.linalg.svd(covariances(resamples, scores).T, full_matrices=False)
    rank = min(n_components, np.count_nonzero(lengths > _NOTHING_LEFT * lengths[0]))
    result[:rank] = axes.T[:rank] * (block.operand.factor[0] > 0)
    return result


def _krylov(resamples: Resamples, n_components: int, solver: str, seed: int) -> np.ndarray:
    from scipy.sparse.linalg import LinearOperator, svds

    block, n_samples = resamples.blocks[0], resamples.n_samples
    unit, width = float(block.operand.longest[0]), len(block.columns)

    def times(weights: np.ndarray) -> np.ndarray:
        return scores_of(resamples, weights.reshape(width, -1).T).T / unit

    def transposed_times(scores: np.ndarray) -> np.ndarray:
        return covariances(resamples, scores.reshape(n_samples, -1).T).T * ((n_samples - 1) / unit)

    operator = LinearOperator(
        (n_samples, width), times, transposed_times, times, np.float64, transposed_times
    )
    if solver == "lanczos":
        # PROPACK cannot restart, and stops where the rank is used up.
        with suppress(np.linalg.LinAlgError):
            steps = 300 + 10 * n_components
            return svds(operator, n_components, solver="propack", maxiter=steps, rng=seed)[0]
    return svds(operator, n_components, solver="arpack", tol=1e-5, rng=seed)[0]


def _randomized(resamples: Resamples, n_components: int, seed: int) -> np.ndarray:
    from sklearn.utils.extmath import randomized_svd

    block = resamples.blocks[0]
    # scikit-learn takes no operator, so a sparse block goes uncentred, with an axis more for each term.
    columns = scaled_columns(block, slice(None)) if sparse.issparse(block.block.values) else None
    matrix = columns_of(resamples, slice(None)) if columns is None else columns
    n_axes = min(n_components + _SPARE_AXES + block.operand.left.shape[1], *matrix.shape)
    scores = randomized_svd(matrix, n_axes, n_iter=7, random_state=seed)[2]
    return scores_of(resamples, covariances(resamples, scores)).T
