"""The penalties that tie features or components together. The general iteration runs them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sparsomics.solvers.operators.resamples import Resamples
from sparsomics.solvers.penalties.protocol import Batch, Penalty
from sparsomics.solvers.penalties.sparsity import Sparsity


@dataclass(frozen=True, kw_only=True, eq=False)
class Structure(Penalty):
    """A grid point has a strength for each structure, after the blocks' values. NaN turns one off."""

    blocks: tuple[int, ...]  # to which it applies
    candidates: tuple[float, ...] = ()  # the strengths that tuning chooses among, the simplest first
    strength: float = np.nan  # which the solver sets from the point

    def prepare(
        self, batches: list[Batch], resamples: Resamples, links: np.ndarray, sparsity: Sparsity
    ) -> list[Batch]:
        """Every block's batch, with any work done that need not be repeated in each sweep."""
        return batches

    def after(self, weights: Sequence[np.ndarray]) -> Self:
        """The penalty on the next component, given each block's weights (resamples, columns) in this one."""
        return self
