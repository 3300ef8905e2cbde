"""The penalties that tie features or components together. The general iteration runs them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from sparsomics.solvers.operators.resamples import Resamples
from sparsomics.solvers.penalties.protocol import Batch, Penalty
from sparsomics.solvers.penalties.sparsity import Sparsity


@dataclass(frozen=True, kw_only=True, eq=False)
class Structure(Penalty):
    """A grid point has a strength for each structure, after the blocks' values. NaN turns one off."""

    blocks: tuple[int, ...]  # to which it applies
    candidates: Sequence[np.ndarray] = ()  # for each component, the strengths to choose among; any NaN first
    strength: float = np.nan  # which the solver sets from the point

    keeps_whole: ClassVar[bool] = False  # whether it selects features itself, and so needs no count
    ties_components: ClassVar[bool] = False  # whether the first component's sparsity holds for all

    def recount(self, counts: np.ndarray, gradient: np.ndarray, batch: Batch) -> np.ndarray:
        """(fits,) how many features to keep, where the plain rule gives `counts`. Zero is no opinion."""
        return np.where(counts > 0, np.maximum(counts, self.fewest_features), 0)

    def prepare(
        self, batches: list[Batch], resamples: Resamples, links: np.ndarray, sparsity: Sparsity
    ) -> list[Batch]:
        """Every block's batch, with any work done that need not be repeated in each sweep."""
        return batches

    def after(self, weights: Sequence[np.ndarray]) -> Self:
        """The penalty on the next component, given each block's weights (resamples, columns) in this one."""
        return self
