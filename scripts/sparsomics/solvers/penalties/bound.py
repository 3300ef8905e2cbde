"""`max_weight`: no entry of the unit weights exceeds a bound, so no few features carry a component."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparsomics.solvers.penalties.protocol import Batch, Penalty, best_weights
from sparsomics.solvers.penalties.structure import Structure

_ROUNDING = 1e-9


@dataclass(frozen=True, kw_only=True, eq=False)
class MaxWeight(Structure):
    name = "max_weight"

    @property
    def fewest_features(self) -> int:
        return math.ceil(self.strength**-2 - _ROUNDING)

    def update(self, gradient: np.ndarray, batch: Batch, rest: Sequence[Penalty]) -> np.ndarray:
        weights = best_weights(rest, gradient, batch).astype(np.float64)
        counts = np.count_nonzero(weights, axis=1)
        has_room = counts * self.strength**2 > 1 + _ROUNDING
        weights[has_room] = self._stretched(weights[has_room])
        cramped = ~has_room & (counts > 0)
        weights[cramped] = self._filled(gradient[cramped], batch.take(cramped))
        return weights

    def _stretched(self, weights: np.ndarray) -> np.ndarray:
        """Scale up to unit length, holding at the bound each weight that reaches it."""
        bound, held = self.strength, np.zeros(weights.shape, bool)
        while True:
            free = weights * ~held
            scale = np.sqrt((1 - bound**2 * held.sum(axis=1)) / np.vecdot(free, free))[:, None]
            if not (reaching := np.abs(free) * scale > bound).any():
                return np.clip(weights * scale, -bound, bound)
            held |= reaching

    def _filled(self, gradient: np.ndarray, batch: Batch) -> np.ndarray:
        """Where the sparsity leaves too few features, the fewest that reach unit length; or none."""
        count, signs = self.fewest_features, 1 if batch.nonnegative else np.where(gradient < 0, -1, 1)
        order = np.argsort(np.where(batch.allowed, -gradient * signs, np.inf), axis=1, kind="stable")[
            :, :count
        ]
        weights = np.zeros(gradient.shape)
        sizes = np.sqrt(np.minimum(1 - self.strength**2 * np.arange(order.shape[1]), self.strength**2))
        np.put_along_axis(weights, order, sizes, axis=1)
        return weights * signs * (batch.allowed.sum(axis=1, keepdims=True) >= count)
