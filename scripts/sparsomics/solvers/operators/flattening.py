"""A block with its own leading modules turned down, so that they cannot distract a search.

Covariance is drawn to groups of features that vary together, whether or not another block shares them.
Flattening caps the largest tenth of a block's singular values, then gives each feature its length back.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sparsomics.solvers.operators.block import spans
from sparsomics.solvers.operators.resamples import Resampled, Resamples, rows_of

_CAPPED_SHARE, _MOST_CAPPED = 0.1, 20
_SPARE_AXES, _ROUNDS = 4, 2
_BATCH_CELLS = 2**23


class Flattening(NamedTuple):
    """Of one block, learnt on the training rows of each resample."""

    axes: np.ndarray  # (resamples, axes, samples)
    removed: np.ndarray  # (resamples, axes) the share of each singular value that is taken off
    stretch: np.ndarray  # (resamples, columns)


def learn_flattenings(resamples: Resamples) -> list[Flattening | None]:
    """None for a block that is too narrow to have modules."""
    return [_learn(resamples, block) for block in resamples.blocks]


def flattened(resamples: Resamples, flattenings: Sequence[Flattening | None]) -> Resamples:
    """Only the training rows change, so scores of held-out rows must come from the plain blocks."""
    blocks = list(resamples.blocks)
    for b, flattening in enumerate(flattenings):
        if flattening is not None:
            axes, removed, stretch = flattening
            blocks[b] = blocks[b].mapped(axes * removed[:, :, None], axes)
            blocks[b] = blocks[b].changed(
                factor=(blocks[b].operand.factor * stretch).astype(blocks[b].dtype),
                longest=blocks[b].operand.longest * stretch.max(axis=1),
            )
    return replace(resamples, blocks=tuple(blocks))


def _n_capped(n_samples: np.ndarray | int, n_features: np.ndarray | int) -> np.ndarray:
    return np.minimum(_CAPPED_SHARE * np.minimum(n_samples, n_features), _MOST_CAPPED).astype(np.int64)


def _learn(resamples: Resamples, block: Resampled) -> Flattening | None:
    training = resamples.training & block.present
    n_capped = _n_capped(training.sum(axis=1), block.n_kept)
    if not n_capped.any():
        return None
    # From the block's shape alone, so that a resample's answer does not depend on the others in its batch.
    most = int(_n_capped(resamples.n_samples, block.filter_reason.shape[1]))
    n_axes = most + 1 + _SPARE_AXES
    at_once = max(1, _BATCH_CELLS // (n_axes * len(block.columns)))
    parts = []
    for span in spans(resamples.count, at_once):
        axes, products = _leading_axes(block, resamples.each[span], training[span], n_axes)
        lengths = np.sqrt(np.vecdot(products, products))
        cap = np.take_along_axis(lengths, n_capped[span, None], axis=1)
        # A block of low rank has nothing under its cap but rounding error.
        cap = np.maximum(cap, 0.05 * lengths[:, :1])
        left = np.minimum(cap / np.maximum(lengths[:, :most], 1e-30), 1)
        squares = block.squares[span] / _units(block, resamples.each[span])[:, None] ** 2
        lost = ((1 - left**2)[:, None] @ np.square(products[:, :most]))[:, 0]
        stretch = np.sqrt(squares / np.maximum(squares - lost, 1e-3 * squares + 1e-30))
        parts.append((axes[:, :most], 1 - left, np.maximum(stretch, 1)))
    return Flattening(*map(np.concatenate, zip(*parts, strict=True)))


def _units(block: Resampled, resample: np.ndarray) -> np.ndarray:
    """Dividing by these keeps unscaled data within the range of float32."""
    longest = rows_of(block.operand.longest, resample)
    return np.where(longest > 0, longest, 1)


def _leading_axes(
    block: Resampled, resample: np.ndarray, training: np.ndarray, n_axes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Rough left singular vectors (resamples, axes, samples), and their products with the columns."""
    (count, n_samples), owner = training.shape, np.repeat(resample, n_axes)
    mask = training[:, None] / _units(block, resample)[:, None, None]

    def products_with(axes: np.ndarray) -> np.ndarray:
        return block.transposed_times((axes * mask).reshape(-1, n_samples), owner)

    axes = np.random.default_rng(0).standard_normal((n_axes, n_samples))
    for _ in range(_ROUNDS):
        scores = block.times(products_with(axes), owner).reshape(count, n_axes, n_samples) * mask
        axes = np.linalg.qr(scores.mT)[0].mT * training[:, None]
    products = products_with(axes).reshape(count, n_axes, -1)
    turn = np.linalg.eigh(products @ products.mT)[1][:, :, ::-1].mT
    return turn @ axes, turn @ products
