"""Where fits start. Every start comes from the resample's own training rows, never from another fit.

A start is a score for each block: (resamples, starts, blocks, rows).
"""

import numpy as np

from sparsomics.solvers.deflation import COVARIANCE_DEFLATIONS
from sparsomics.solvers.method import Method
from sparsomics.solvers.resamples import Resamples
from sparsomics.solvers.singular import Accuracy, cross_weights, principal_weights

_ROUGH = Accuracy(residual=0.1, max_steps=6)


def start_kind(method: Method, index: int) -> str:
    if index == 0:
        return "singular vector"
    if method.n_blocks > 1 and index <= method.n_blocks:
        return "principal component"
    return "random" if index % 4 == 0 else "single feature"


def start_scores(
    current: Resamples,
    undeflated: Resamples,
    method: Method,
    component: int,
    indices: range,
    seed: int,
    accuracy: Accuracy,
) -> np.ndarray:
    """The starts with these numbers, for a component (from 0) of resamples that are deflated up to it."""
    starts = np.zeros((current.count, len(indices), method.n_blocks, current.row_weights.shape[1]))
    drawn: dict[int, list[tuple[int, np.ndarray]]] = {}
    for position, index in enumerate(indices):
        kind, b = start_kind(method, index), (index + index // 4) % method.n_blocks
        if kind == "singular vector":
            pma = method.deflation in COVARIANCE_DEFLATIONS
            starts[:, position] = singular_start(
                current, undeflated if pma else current, component * pma, accuracy
            )
        elif kind == "principal component":
            weights = principal_weights(
                current if current.n_samples == starts.shape[3] else undeflated, index - 1, 0, _ROUGH
            )
            starts[:, position] = _for_all(
                current, index - 1, current.blocks[index - 1].times(weights, current.each)
            )
        else:
            rng = np.random.default_rng([seed, component, index])
            drawn.setdefault(b, []).append((position, _drawn_weights(current, b, kind, rng)))
    for b, some in drawn.items():
        positions, weights = zip(*some, strict=True)
        scores = current.blocks[b].times(np.concatenate(weights), np.tile(current.each, len(some)))
        for position, score in zip(positions, np.split(scores, len(some)), strict=True):
            starts[:, position] = _for_all(current, b, score)
    return starts


def singular_start(current: Resamples, basis: Resamples, rank: int, accuracy: Accuracy) -> np.ndarray:
    """Scores in `current` of singular vector `rank` of `basis`: of the cross-covariance, or of each block."""
    n_blocks = len(current.blocks)
    if n_blocks != 2:
        return current.scores([principal_weights(basis, b, rank, accuracy) for b in range(n_blocks)])
    # The first block is updated first, so its own start is never used.
    score = current.blocks[1].times(cross_weights(basis, rank, accuracy), current.each)
    return np.stack([score, score], axis=1)


def _drawn_weights(resamples: Resamples, b: int, kind: str, rng: np.random.Generator) -> np.ndarray:
    block = resamples.blocks[b]
    draws = rng.standard_normal(block.columns[-1] + 1, np.float32)[block.columns] * (block.operand.factor > 0)
    if kind == "random":
        return draws / np.sqrt(np.maximum(block.n_kept, 1))[:, None]
    return (np.arange(draws.shape[1]) == np.abs(draws).argmax(axis=1)[:, None]) * np.sign(draws)


def _for_all(resamples: Resamples, b: int, score: np.ndarray) -> np.ndarray:
    """Let one block's score stand for every block's, on that block's scale."""
    lengths = np.stack([block.operand.longest for block in resamples.blocks], axis=1)
    return score[:, None] * (lengths / np.where(lengths[:, b] > 0, lengths[:, b], 1)[:, None])[:, :, None]
