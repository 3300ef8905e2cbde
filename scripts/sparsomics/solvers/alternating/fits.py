"""What a batch of fits returns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparsomics.solvers.alternating.sweep import CONVERGED, RUNNING
from sparsomics.solvers.operators.resamples import Resampled

# A later start must beat an earlier one by more than the search's own error.
CLEARLY_BETTER = 1e-5
TRACED_SWEEPS = 50


class Fits(NamedTuple):
    """One component of each fit. An empty fit has zero weights, scores and objective."""

    weights: tuple[np.ndarray, ...]  # for each block (fits, columns)
    scores: np.ndarray  # (fits, blocks, rows), held-out rows included
    objective: np.ndarray
    status: np.ndarray  # an index into sweep.STOPPING_REASONS
    sweeps: np.ndarray
    trace: np.ndarray  # (fits, sweeps recorded): the objective, and NaN once a fit has ended

    @classmethod
    def unfitted(cls, blocks: Sequence[Resampled], starts: np.ndarray, traced: int) -> "Fits":
        n_fits = len(starts)
        return cls(
            tuple(np.zeros((n_fits, len(block.columns)), block.dtype) for block in blocks),
            np.array(starts, np.float64),
            np.zeros(n_fits),
            np.full(n_fits, RUNNING),
            np.zeros(n_fits, np.int64),
            np.full((n_fits, traced), np.nan),
        )

    def put(self, fits: np.ndarray, others: "Fits") -> None:
        for ours, theirs in zip((*self.weights, *self[1:]), (*others.weights, *others[1:]), strict=True):
            ours[fits] = theirs

    def take(self, fits: np.ndarray | slice) -> "Fits":
        return Fits(tuple(w[fits] for w in self.weights), *(array[fits] for array in self[1:]))

    def followed_by(self, other: "Fits") -> "Fits":
        weights = tuple(map(np.concatenate, zip(self.weights, other.weights, strict=True)))
        return Fits(weights, *map(np.concatenate, zip(self[1:], other[1:], strict=True)))

    def improve(self, fits: np.ndarray, rivals: "Fits") -> None:
        """Replace each of `fits` by its rival, where that has a clearly larger objective."""
        wins = rivals.objective > self.objective[fits] + CLEARLY_BETTER * np.abs(self.objective[fits])
        self.put(fits[wins], rivals.take(wins))

    def merit(self) -> np.ndarray:
        """Ranks starts. A shrinking iteration has no objective to compare until it has converged."""
        unfinished = (self.status != CONVERGED) & (self.status == CONVERGED).any()
        return np.where(unfinished, 0.0, self.objective)

    def best(self) -> int:
        """The first start that no other clearly beats."""
        merit = self.merit()
        return int(np.argmax(merit >= merit.max() - CLEARLY_BETTER * abs(merit.max())))
