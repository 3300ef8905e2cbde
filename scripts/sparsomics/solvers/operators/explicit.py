"""Some columns of a resampled block written out, for solvers that work on their covariance."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from sparsomics.errors import InputError
from sparsomics.solvers.operators.block import spans
from sparsomics.solvers.operators.resamples import Resampled, Resamples

_PIECE_CELLS = 2**20
# Correlations that were saved with a few digits can have a negative eigenvalue of this share of the largest.
_ROUNDING = 1e-3


def scaled_columns(block: Resampled, columns: np.ndarray | slice) -> Any:
    """(columns, samples) of a lone resample, filled and scaled but not centred: sparse stays sparse."""
    values, factor = block.block.values[columns], block.operand.factor[0, columns]
    if block.block.gaps is not None:
        values = values + sparse.diags_array(block.operand.fill[0, columns]) @ block.block.gaps[columns]
    if not sparse.issparse(values):
        return values * factor[:, None]
    values = sparse.csr_array(values)
    scaled = values.data * np.repeat(factor, np.diff(values.indptr))
    return sparse.csr_array((scaled, values.indices, values.indptr), values.shape)


def columns_of(resamples: Resamples, columns: np.ndarray | slice) -> np.ndarray:
    """(columns, samples) of a lone resample of one block, as its fits see them, with the held-out samples."""
    block = resamples.blocks[0]
    return _completed(block, scaled_columns(block, columns), block.operand.factor[0, columns])


def sums_of(resamples: Resamples, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(sums, samples): weighted sums of a few columns each. Both arguments are (sums, few)."""
    block, starts = resamples.blocks[0], np.arange(0, columns.size + 1, columns.shape[1])
    scaled = np.multiply(weights, block.operand.factor[0, columns], dtype=block.dtype)
    # With wider indices than the block's, SciPy would copy all of the block's to match.
    where, starts = columns.astype(np.int32).ravel(), starts.astype(np.int32)
    chosen = sparse.csr_array((scaled.ravel(), where, starts), (len(columns), len(block.columns)))
    values = chosen @ block.block.values
    if block.block.gaps is not None:
        values = values + chosen @ sparse.diags_array(block.operand.fill[0]) @ block.block.gaps
    return _completed(block, values, scaled.sum(axis=1))


def _completed(block: Resampled, values: Any, factors: np.ndarray) -> np.ndarray:
    values = values.toarray() if sparse.issparse(values) else values
    if block.block.offsets is not None:
        values += np.outer(factors, block.operand.offsets)
    left, right = (side[0].astype(block.dtype) for side in (block.operand.left, block.operand.right))
    if len(left):
        # In place, as a product of this size would cost more to allocate than to compute.
        multiply = linalg.get_blas_funcs("gemm", [values])
        values = multiply(-1, left.T, (values @ right.T).T, 1, values.T, overwrite_c=True).T
    return values


def training_columns(resamples: Resamples, columns: np.ndarray | slice) -> np.ndarray:
    """`columns_of` on the training rows, scaled so that their products are covariances."""
    values, training = columns_of(resamples, columns), resamples.training[0]
    values = values if training.all() else values[:, training]
    values /= np.sqrt(max(training.sum() - 1, 1), dtype=values.dtype)
    return values


def squares_by_sample(resamples: Resamples) -> np.ndarray:
    """Each sample's sum of squares over all the columns of a lone resample. Sparse values stay sparse."""
    block, total = resamples.blocks[0], np.zeros(resamples.n_samples)
    left, right, kept = block.operand.left[0], block.operand.right[0], np.flatnonzero(block.operand.factor[0])
    offsets = np.zeros_like(total) if block.block.offsets is None else block.operand.offsets
    rows = np.vstack([left, offsets @ right.T @ left - offsets])
    for span in spans(
        len(kept), max(1, _PIECE_CELLS * len(block.columns) // max(block.block.values.size, 1))
    ):
        # The columns are values − coefficients·rows.
        values = scaled_columns(block, kept[span]).astype(np.float64)
        coefficients = np.column_stack([values @ right.T, block.operand.factor[0, kept[span]]])
        cross = coefficients.T @ coefficients @ rows - 2 * coefficients.T @ values
        total += (values**2).sum(axis=0) + np.vecdot(cross.T, rows.T)
    return np.maximum(total, 0)


def covariances(resamples: Resamples, scores: np.ndarray) -> np.ndarray:
    """(scores, columns): of each of `scores` (scores, rows) with every column of a lone resample."""
    return resamples.blocks[0].transposed_times(
        scores * resamples.row_weights, np.zeros(len(scores), np.int64)
    )


def scores_of(resamples: Resamples, weights: np.ndarray) -> np.ndarray:
    """(weights, rows) in a lone resample."""
    return resamples.blocks[0].times(weights, np.zeros(len(weights), np.int64))


def strongest(values: np.ndarray, count: int) -> np.ndarray:
    """Where the `count` largest of each row are, in no order."""
    count = min(count, values.shape[-1])
    return np.argpartition(values, -count, axis=-1)[..., -count:]


def samples_with_covariance(covariance: np.ndarray) -> np.ndarray:
    """The fewest rows, one more than the rank, that have means of zero and exactly this covariance."""
    spread = np.sqrt(np.maximum(covariance.diagonal(), 0))
    units = np.where(spread > 0, spread, np.sqrt(np.abs(covariance).max()) or 1)
    correlation = covariance / units / units[:, None]
    factor, pivots, rank, _ = linalg.lapack.dpstrf(correlation, tol=1e-12)
    root = np.zeros((max(rank, 1), len(covariance)))
    root[:rank, pivots - 1] = np.triu(factor[:rank])
    if np.abs(root.T @ root - correlation).max() > 1e-9:
        values, axes = np.linalg.eigh(correlation)
        if values[0] < -_ROUNDING * values[-1]:
            raise InputError(
                f"No data have this covariance matrix: as correlations, it has the eigenvalue "
                f"{values[0]:.3g}. If it was computed from pairs with missing values, give `fit` the data."
            )
        root = (axes[:, values > 0] * np.sqrt(values[values > 0])).T
    # A reflection takes the added row of zeros to the direction of the mean.
    rank = len(root)
    totals = root.sum(axis=0) / np.sqrt(rank + 1)
    rows = np.vstack([totals, totals / (np.sqrt(rank + 1) - 1) - root])
    rows[1:] *= -1
    return rows * spread * np.sqrt(rank)
