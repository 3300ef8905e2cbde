"""How much variance any one component with a given count could have, at most."""

import numpy as np

from sparsomics.solvers.operators.block import spans
from sparsomics.solvers.operators.explicit import columns_of, covariances
from sparsomics.solvers.operators.resamples import Resamples

# The bound from the rows of the covariance matrix needs all of them, which is worth this many products.
_MOST_PRODUCTS = 3e10
_PIECE_CELLS = 2**21


def variance_bounds(resamples: Resamples, counts: np.ndarray, leading_variance: float) -> np.ndarray:
    """For each count, a bound on wᵀSw over unit weights with no more features, in a lone resample.

    It is the least of dense PCA's `leading_variance`, the trace of the largest variances, and two bounds from
    the largest entries of each row: Gershgorin's, and one from the trace and the Frobenius norm.
    """
    block = resamples.blocks[0]
    variances = block.squares[0] * resamples.row_weights.max()
    counts = np.clip(counts, 1, len(variances)).astype(np.int64)
    traces = np.sort(variances)[::-1].cumsum()[counts - 1]
    bounds = np.minimum(traces, leading_variance)
    cost = block.block.values.size * (1 if isinstance(block.block.values, np.ndarray) else 10)
    if cost * len(variances) > _MOST_PRODUCTS:
        return bounds

    sums, squares = np.empty((2, len(variances), len(counts)))
    for span in spans(len(variances), max(1, _PIECE_CELLS // max(len(variances), resamples.n_samples))):
        rows = np.abs(covariances(resamples, columns_of(resamples, span)))
        rows[np.arange(len(rows)), np.arange(span.start, span.stop)] = 0
        largest = np.zeros((len(rows), counts.max()))
        largest[:, 1:] = np.sort(rows, axis=1)[:, : -counts.max() : -1]
        sums[span], squares[span] = (terms.cumsum(axis=1)[:, counts - 1] for terms in (largest, largest**2))
    gershgorin = (sums + variances[:, None]).max(axis=0)
    # Without its diagonal the matrix has no trace, so no eigenvalue exceeds √((k − 1)/k) of its norm.
    norms = np.sort(squares, axis=0)[::-1].cumsum(axis=0)[counts - 1, np.arange(len(counts))]
    frobenius = variances.max() + np.sqrt(norms * (counts - 1) / counts)
    rounding = 1 + 64 * np.finfo(block.dtype).eps
    return np.minimum(bounds, np.minimum(gershgorin, frobenius) * rounding)
