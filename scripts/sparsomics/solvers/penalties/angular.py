"""`angular`: a cost on the overlap of a component's weights with those of the earlier components.

With those as the rows of F and μ = angular / (1 − angular), the weights maximise gᵀw − ½‖w‖² − ½μ‖Fw‖² under
the sparsity. At 1 they are orthogonal to F. The best weights are the sparsity's own for the gradient g − Fᵀν,
where ν = μFw has an entry for each earlier component, and Newton's method finds that ν.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sparsomics.solvers.penalties.protocol import Batch, Penalty, best_weights
from sparsomics.solvers.penalties.structure import Structure

# Full steps can hop between two supports for ever, so later ones are shorter.
_STEP_LENGTHS = (1.0,) * 5 + (0.5,) * 15


@dataclass(frozen=True, kw_only=True, eq=False)
class Angular(Structure):
    name = "angular"

    earlier: tuple[Sequence[np.ndarray], ...] = ()  # for each component and block (resamples, columns)

    def after(self, weights: Sequence[np.ndarray]) -> Self:
        return replace(self, earlier=(*self.earlier, weights))

    def update(self, gradient: np.ndarray, batch: Batch, rest: Sequence[Penalty]) -> np.ndarray:
        if not self.earlier:
            return best_weights(rest, gradient, batch)
        used, rows = self._rows(batch)
        give = 1 / self.strength - 1
        best, most = np.zeros(gradient.shape), np.full(len(gradient), -np.inf)
        multipliers, going = np.zeros(rows.shape[:2]), np.arange(len(gradient))
        for length in _STEP_LENGTHS:
            pulled = gradient[going].astype(np.float64)
            pulled[:, used] -= (multipliers[:, None] @ rows)[:, 0]
            weights = best_weights(rest, pulled, batch._replace(notes={}).take(going))
            is_shrunk = ((weights != 0) & (weights != pulled)).any(axis=1)
            on_support = rows * (weights[:, None, used] != 0)
            excess = np.vecdot(rows, weights[:, None, used]) - give * multipliers
            curvature = on_support @ on_support.mT + give * np.eye(rows.shape[1])
            step = (excess[:, None] @ np.linalg.pinv(curvature, hermitian=True))[:, 0]
            weights[:, used] -= (step[:, None] @ on_support)[:, 0]

            # A count that does not shrink is not convex, and may have no such ν. Its best support counts.
            gain = np.vecdot(weights, gradient[going])
            wins = is_shrunk | (gain > most[going])
            best[going[wins]], most[going[wins]] = weights[wins], gain[wins]
            moves = np.abs(step).max(axis=1) > batch.accuracy[going] * np.abs(pulled).max(axis=1)
            going, rows, multipliers = going[moves], rows[moves], (multipliers + length * step)[moves]
            if not len(going):
                break
        return best

    def cost(self, weights: np.ndarray, gradient: np.ndarray, batch: Batch) -> np.ndarray:
        if not self.earlier or self.strength == 1:
            return np.zeros(len(weights))
        used, rows = self._rows(batch)
        overlap = np.square(np.vecdot(rows, weights[:, None, used])).sum(axis=1)
        return np.vecdot(weights, gradient) * (1 - (1 + overlap / (1 / self.strength - 1)) ** -0.5)

    def _rows(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """The columns that earlier components use, and F on them: (fits, components, used)."""
        weights = [by_block[batch.block] for by_block in self.earlier]
        used = np.flatnonzero(np.any([component.any(axis=0) for component in weights], axis=0))
        rows = np.stack([component[:, used] for component in weights], axis=1, dtype=np.float64)
        return used, rows[batch.resample]
