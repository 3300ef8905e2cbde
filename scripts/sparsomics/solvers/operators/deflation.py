"""Remove a fitted component from the resamples, as low-rank terms learnt on their training rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparsomics.solvers.operators.resamples import Resamples

PLS_DEFLATIONS = ("canonical", "regression", "cross_covariance")
PCA_DEFLATIONS = ("score", "projection")
# These are PMA's. They leave the scores alone, and start component k from the k-th singular vector.
COVARIANCE_DEFLATIONS = ("cross_covariance", "projection")


def regressors(deflation: str, block: int, n_blocks: int) -> list[int]:
    """The blocks on whose scores `block` is regressed. On several, it becomes the mean of its residuals."""
    if deflation in COVARIANCE_DEFLATIONS:
        return []
    return list(range(block)) if deflation == "regression" and block == n_blocks - 1 else [block]


def deflate(
    resamples: Resamples, deflation: str, weights: Sequence[np.ndarray], scores: np.ndarray
) -> Resamples:
    """One component is `weights` (resamples, columns) by block and `scores` (resamples, blocks, rows)."""
    if deflation == "cross_covariance":
        covariance = np.vecdot(scores[:, 0] * resamples.row_weights, scores[:, 1])
        return _with_rows(resamples, [w[:, None] for w in weights], -covariance[:, None])
    if deflation == "projection":
        return _project_out(resamples, weights[0], scores[:, 0])
    blocks = []
    for b, block in enumerate(resamples.blocks):
        on = regressors(deflation, b, len(resamples.blocks))
        removed = scores[:, on] * block.present
        seen = removed * resamples.training[:, None]
        squares = np.vecdot(seen, seen)[:, :, None]
        blocks.append(block.mapped(removed, seen / np.where(squares > 0, squares, 1) / len(on)))
    return replace(resamples, blocks=tuple(blocks))


def _project_out(resamples: Resamples, weights: np.ndarray, score: np.ndarray) -> Resamples:
    # (I − wwᵀ) S (I − wwᵀ) = S − whᵀ − hwᵀ for h = Sw − ½(wᵀSw)w, which is a difference of two squares.
    target = score * resamples.row_weights
    variance = np.vecdot(target, score)[:, None]
    product = resamples.blocks[0].transposed_times(target, resamples.each)
    half = product / np.where(variance > 0, variance, 1) - weights / 2
    return _with_rows(resamples, [np.stack([weights + half, weights - half], axis=1)], variance * [-0.5, 0.5])


def _with_rows(resamples: Resamples, rows: Sequence[np.ndarray], signed_weights: np.ndarray) -> Resamples:
    """Add `signed_weights` times the outer product of `rows` to each covariance."""
    # Splitting each weight over the rows keeps them on the data's scale, and so the bound on columns tight.
    per_sample = resamples.row_weights[:, : resamples.n_samples].max(axis=1, keepdims=True)
    size = np.sqrt(np.abs(signed_weights) / per_sample)
    blocks = []
    for block, new in zip(resamples.blocks, rows, strict=True):
        new = (new * size[:, :, None]).astype(block.dtype)
        longest = np.sqrt(block.operand.longest**2 + np.square(new, dtype=np.float64).sum(axis=1).max(axis=1))
        blocks.append(
            block.changed(extra=np.concatenate([block.operand.extra, new], axis=1), longest=longest)
        )
    row_weights = np.concatenate([resamples.row_weights, np.sign(signed_weights) * per_sample], axis=1)
    return replace(resamples, blocks=tuple(blocks), row_weights=row_weights)
