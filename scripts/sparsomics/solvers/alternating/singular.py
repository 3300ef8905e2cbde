"""Singular vectors of every resample at once.

SciPy's solvers take one operator at a time. Here each Lanczos step is one matrix product over the batch.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparsomics.solvers.alignment import unit_rows
from sparsomics.solvers.operators.resamples import Resampled, Resamples, rows_of

Apply = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Up to this size, applying the operator to the identity is cheaper than iterating.
_DIRECT = 24


class Accuracy(NamedTuple):
    residual: float  # relative to the eigenvalue
    max_steps: int


def cross_weights(resamples: Resamples, rank: int, accuracy: Accuracy) -> np.ndarray:
    """The second block's half of the cross-covariance's singular pair `rank`: (resamples, columns)."""
    first, second = resamples.blocks
    narrow, wide = sorted((second, first), key=lambda block: len(block.columns))

    def across(source: Resampled, to: Resampled, weights: np.ndarray, resample: np.ndarray) -> np.ndarray:
        # Dividing by the columns' lengths keeps unscaled data within the range of float32.
        scale = _relative_weights(resamples, source, to)
        targets = source.times(weights, resample) * rows_of(scale, resample)
        return to.transposed_times(targets, resample)

    def apply(weights: np.ndarray, resample: np.ndarray) -> np.ndarray:
        return across(wide, narrow, across(narrow, wide, weights, resample), resample)

    start = narrow.transposed_times(_fixed_noise(resamples), resamples.each)
    vectors = _eigenvectors(apply, start, rank, accuracy)
    return unit_rows(vectors if narrow is second else across(first, second, vectors, resamples.each))


def principal_weights(resamples: Resamples, index: int, rank: int, accuracy: Accuracy) -> np.ndarray:
    """Principal axis `rank` (from 0) of one block: (resamples, columns)."""
    block = resamples.blocks[index]
    scale = _relative_weights(resamples, block, block)

    def to_weights(scores: np.ndarray, resample: np.ndarray) -> np.ndarray:
        return block.transposed_times(scores * rows_of(scale, resample), resample)

    def on_scores(scores: np.ndarray, resample: np.ndarray) -> np.ndarray:
        return block.times(to_weights(scores, resample), resample) * rows_of(scale > 0, resample)

    def on_weights(weights: np.ndarray, resample: np.ndarray) -> np.ndarray:
        return to_weights(block.times(weights, resample), resample)

    noise = _fixed_noise(resamples)
    if len(block.columns) <= resamples.n_samples:
        return _eigenvectors(on_weights, to_weights(noise, resamples.each), rank, accuracy)
    return unit_rows(to_weights(_eigenvectors(on_scores, noise, rank, accuracy), resamples.each))


def _relative_weights(resamples: Resamples, first: Resampled, second: Resampled) -> np.ndarray:
    lengths = first.operand.longest * second.operand.longest
    return resamples.training / np.where(lengths > 0, lengths, 1)[:, None]


def _fixed_noise(resamples: Resamples) -> np.ndarray:
    """An irregular vector over the training rows, the same in every run."""
    noise = np.sin(np.arange(1.0, resamples.n_samples + 1) ** 2) * resamples.training
    return np.broadcast_to(noise, (resamples.count, resamples.n_samples))


def _eigenvectors(apply: Apply, start: np.ndarray, rank: int, accuracy: Accuracy) -> np.ndarray:
    """Eigenvector `rank` of each symmetric operator. Each stops on its own residual."""
    count, size = start.shape
    if size <= _DIRECT:
        matrices = apply(np.tile(np.eye(size), (count, 1)), np.repeat(np.arange(count), size))
        axes = np.linalg.eigh(matrices.reshape(count, size, size).astype(np.float64))[1]
        return np.ascontiguousarray(axes[:, :, -1 - min(rank, size - 1)])

    steps = min(accuracy.max_steps + 2 * rank, size)
    basis, projected = np.empty((count, steps, size)), np.zeros((count, steps, steps))
    vectors, active, vector = np.zeros((count, size)), np.arange(count), unit_rows(start)
    for step in range(steps):
        basis[:, step] = vector
        known = basis[:, : step + 1]
        image = apply(vector, active).astype(np.float64)[:, :, None]
        overlaps = known @ image
        projected[:, step, : step + 1] = overlaps[:, :, 0]
        image -= known.mT @ overlaps
        image -= known.mT @ (known @ image)
        vector = unit_rows(image[:, :, 0])
        remainder = np.vecdot(vector, image[:, :, 0])
        values, axes = np.linalg.eigh(projected[:, : step + 1, : step + 1])
        wanted = -1 - min(rank, step)
        # A vanishing remainder means that the operator's range is used up.
        done = (remainder <= 1e-7 * values[:, -1]) | (step == steps - 1)
        if step >= rank:
            done |= remainder * np.abs(axes[:, -1, wanted]) <= accuracy.residual * values[:, wanted]
        if done.any():
            vectors[active[done]] = (axes[done, None, :, wanted] @ known[done])[:, 0]
            if done.all():
                break
            active, vector, projected = active[~done], vector[~done], projected[~done]
            basis = np.empty((len(active), steps, size))
            basis[:, : step + 1] = known[~done]
    return vectors
