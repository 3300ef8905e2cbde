"""The robust fit's data: each feature passed through Huber's ψ, which clips it at limits learnt in training.

A gross value, or a whole gross sample, then moves a covariance no more than an ordinary one can.
"""

import numpy as np
from scipy import sparse

from sparsomics.solvers.operators.block import Source

# Huber's 1.345 standard deviations, in median absolute deviations of a normal distribution.
_WIDTH = 1.345 * 1.482602218505602


def clipped(source: Source, training: np.ndarray) -> tuple[Source, np.ndarray]:
    """The source with all its rows clipped, and the limits (2, features) that the `training` rows gave."""
    stays_sparse = sparse.issparse(source.matrix) and source.offsets is None
    limits, parts = np.empty((2, source.n_features)), []
    for span, values in source.pieces():
        limits[:, span] = _limits(values[:, training])
        # An infinite value is an error, which is found when the block is stored.
        np.clip(values, *limits[:, span, None], out=values, where=np.isfinite(values))
        parts.append(sparse.csr_array(values) if stays_sparse else values)
    matrix = sparse.vstack(parts, format="csr") if stays_sparse else np.concatenate(parts)
    return Source(matrix.T, source.preprocessing), limits


def _limits(values: np.ndarray) -> np.ndarray:
    n_observed = np.count_nonzero(~np.isnan(values), axis=1)
    centre = _middle(np.sort(values, axis=1), 0, n_observed)
    distances = np.sort(np.abs(values - centre[:, None]), axis=1)
    # Where most values are equal, as counts of zero are, the others give the scale.
    n_equal = np.count_nonzero(distances == 0, axis=1)
    spread = _middle(distances, np.where(2 * n_equal >= n_observed, n_equal, 0), n_observed)
    return np.nan_to_num(centre) + np.outer([-_WIDTH, _WIDTH], np.nan_to_num(spread))


def _middle(ordered: np.ndarray, start: np.ndarray | int, stop: np.ndarray) -> np.ndarray:
    """The median of each sorted row between these places."""
    rows, last = np.arange(len(ordered)), np.maximum(stop - 1, 0)
    lower, upper = np.clip([(start + stop - 1) // 2, (start + stop) // 2], 0, last)
    return (ordered[rows, lower] + ordered[rows, upper]) / 2
