"""`keep_groups`: weights only within the groups of features that stand out most.

A group of k features scores ‖g‖ − σ·√(k − ½), the length of its gradient less the length that k typical
features of the block would have. That is the group lasso's threshold. By chance alone it has the same mean
and nearly the same spread for any k, so no size is favoured. A feature counts in every group that holds it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sparsomics.solvers.operators.explicit import strongest
from sparsomics.solvers.penalties.protocol import Batch, Penalty, best_weights
from sparsomics.solvers.penalties.structure import Structure


@dataclass(frozen=True, kw_only=True, eq=False)
class Groups(Structure):
    name = "keep_groups"
    keeps_whole = True

    members: sparse.csr_array  # (groups, the block's features), ones in float32
    names: tuple[str, ...]

    def update(self, gradient: np.ndarray, batch: Batch, rest: Sequence[Penalty]) -> np.ndarray:
        if "group sizes" not in batch.notes:
            batch.notes["group sizes"] = batch.sums(batch.kept.astype(np.float32), self.members)
        sizes, count = batch.notes["group sizes"], min(int(self.strength), len(self.names))
        relative = batch.magnitudes(gradient) / _typical(gradient, batch)
        lengths = np.sqrt(batch.sums(np.square(relative, dtype=np.float32) * batch.allowed, self.members))
        scores = lengths - _by_chance(sizes)
        scores[(lengths == 0) | (sizes * count < max(penalty.fewest_features for penalty in rest))] = -np.inf

        inside, starts = np.zeros((len(gradient), self.members.shape[1]), bool), self.members.indptr
        for fit, chosen in enumerate(strongest(scores, count).tolist()):
            for group in chosen:
                inside[fit, self.members.indices[starts[group] : starts[group + 1]]] = True
        return best_weights(rest, gradient, batch._replace(allowed=batch.allowed & batch.on_columns(inside)))

    def covering(self, selected: np.ndarray, kept: np.ndarray, count: int) -> np.ndarray:
        """(fits, groups): the `count` or fewer groups that account for the `selected` (fits, features).

        Each next one is the group with the best product of its new selected features and their share of it.
        """
        sizes, left = np.maximum(self.members @ kept, 1), selected.astype(np.float32)
        chosen, fits = np.zeros((len(left), len(self.names)), bool), np.arange(len(left))
        for _ in range(min(count, len(self.names))):
            merit = np.square(left @ self.members.T) / sizes
            best = merit.argmax(axis=1)
            chosen[fits, best] |= merit[fits, best] > 0
            left[self.members[best].nonzero()] = 0
        return chosen

    def cost(self, weights: np.ndarray, gradient: np.ndarray, batch: Batch) -> np.ndarray:
        """Without it, the start that ends in the largest groups would win."""
        return _typical(gradient, batch)[:, 0] * _by_chance(np.count_nonzero(weights, axis=1))


def _typical(gradient: np.ndarray, batch: Batch) -> np.ndarray:
    """σ, as (fits, 1): the root mean square over the block."""
    magnitudes = batch.magnitudes(gradient)
    squares = np.vecdot(magnitudes, magnitudes) / np.maximum(np.count_nonzero(batch.kept, axis=1), 1)
    return np.sqrt(np.where(squares > 0, squares, 1), dtype=gradient.dtype)[:, None]


def _by_chance(sizes: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(sizes - 0.5, 0))
