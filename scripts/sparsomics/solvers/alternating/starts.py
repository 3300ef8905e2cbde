"""Where fits start. Every start comes from the resample's own training rows, never from another fit.

A start is a score for each block: (resamples, starts, blocks, rows).
"""

import numpy as np

from sparsomics.solvers.alignment import unit_rows
from sparsomics.solvers.alternating.correlation import standardised
from sparsomics.solvers.alternating.singular import Accuracy, cross_weights, principal_weights
from sparsomics.solvers.method import Method, linked_pairs
from sparsomics.solvers.operators.cross_correlation import probe
from sparsomics.solvers.operators.deflation import COVARIANCE_DEFLATIONS
from sparsomics.solvers.operators.resamples import Resampled, Resamples

_ROUGH = Accuracy(residual=0.1, max_steps=3)
_DRAWN_FEATURES = {"single feature": 1, "random": 16}
# Enough draws for every resample to find features that its own filters kept.
_CANDIDATES = 128


def start_kind(method: Method, index: int) -> str:
    if index == 0:
        return "singular vector"
    if method.n_blocks == 2 and index <= 2:
        return "principal component"
    return "random" if index % 3 == 0 else "single feature"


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
    if method.cca_ridge is not None:  # correlation does not depend on the features' units, so no start may
        current = standardised(current)
    starts = np.zeros((current.count, len(indices), method.n_blocks, current.row_weights.shape[1]))
    basis, rank = (undeflated, component) if method.deflation in COVARIANCE_DEFLATIONS else (current, 0)
    for position, index in enumerate(indices):
        kind, b = start_kind(method, index), method.order[index % method.n_blocks]
        if kind == "singular vector":
            starts[:, position] = _singular_start(current, basis, method.order, rank, accuracy)
            continue
        if kind == "principal component":
            # Reordering a block's rows leaves its axes as they are.
            alike = basis if len(basis.training) > 1 else basis.take(basis.each[:1])
            weights = principal_weights(alike, b, rank, _ROUGH)
            score = current.blocks[b].times(
                np.broadcast_to(weights, (current.count, weights.shape[1])), current.each
            )
        else:
            rng = np.random.default_rng([seed, component, index])
            score = _drawn_score(current.blocks[b], current.count, _DRAWN_FEATURES[kind], rng)
        starts[:, position] = _for_every_block(current, b, score)
    return _leaning_positive(current, method.order[0], starts) if method.penalty.nonnegative else starts


def correlated_starts(current: Resamples, method: Method, count: int) -> np.ndarray:
    """Starts on the features that correlate most with a linked block's, taking the links in turn."""
    pairs = [(method.order[b], method.order[c]) for b, c in linked_pairs(method.in_order().links)]
    by_pair = []
    for pair in pairs:
        probes = probe(current, pair, len(pairs))
        order = np.argsort(-probes.fourth_powers, axis=1, kind="stable")
        ranked = order[:, np.arange(-(-count // len(pairs))) % order.shape[1]].T
        by_pair.append(
            [_for_every_block(current, probes.block, probes.scores[current.each, place]) for place in ranked]
        )
    starts = np.stack([start for rank in zip(*by_pair, strict=True) for start in rank][:count], axis=1)
    return _leaning_positive(current, method.order[0], starts) if method.penalty.nonnegative else starts


def _for_every_block(current: Resamples, b: int, score: np.ndarray) -> np.ndarray:
    """One block's score stands for every block's, on that block's scale."""
    lengths = np.stack([block.operand.longest for block in current.blocks], axis=1)
    return score[:, None] * (lengths / np.where(lengths[:, b] > 0, lengths[:, b], 1)[:, None])[:, :, None]


def _leaning_positive(current: Resamples, b: int, starts: np.ndarray) -> np.ndarray:
    """Non-negative weights take one side of a start, so each is turned to its strongest features."""
    targets = (starts[:, :, b] * current.row_weights[:, None]).reshape(-1, starts.shape[3])
    gradients = unit_rows(
        current.blocks[b].transposed_times(targets, np.repeat(current.each, starts.shape[1]))
    )
    lean = np.vecdot(gradients * gradients, gradients * np.abs(gradients))
    return starts * np.where(lean < 0, -1, 1).reshape(*starts.shape[:2], 1, 1)


def _singular_start(
    current: Resamples, basis: Resamples, order: list[int], rank: int, accuracy: Accuracy
) -> np.ndarray:
    """Scores in `current` of singular vector `rank` of `basis`: of the cross-covariance, or of each block."""
    n_blocks = len(current.blocks)
    if n_blocks != 2:
        return current.scores([principal_weights(basis, b, rank, accuracy) for b in range(n_blocks)])
    # The first block is updated first, so its own start is never used.
    score = current.blocks[order[1]].times(
        cross_weights(basis.reordered(order), rank, accuracy), current.each
    )
    return np.stack([score, score], axis=1)


def _drawn_score(block: Resampled, count: int, n_features: int, rng: np.random.Generator) -> np.ndarray:
    draws = rng.random(block.columns[-1] + 1)[block.columns] - 0.5
    candidates = np.argpartition(np.abs(draws), min(_CANDIDATES, len(draws)) - 1)[:_CANDIDATES]
    candidates = candidates[np.argsort(np.abs(draws[candidates]))]
    first_kept = np.argsort(block.operand.factor[:, candidates] == 0, axis=1, kind="stable")[:, :n_features]
    columns = np.broadcast_to(candidates[first_kept], (count, first_kept.shape[1]))
    return block.combine(columns, np.sign(draws[columns]) / np.sqrt(columns.shape[1]))
