"""The penalties that only threshold magnitudes. Every fit has one, and the compiled iterations know them."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sparsomics.solvers.penalties.protocol import Batch, Penalty


@dataclass(frozen=True)
class Sparsity(Penalty):
    """Its value is given for each fit and block, and NaN leaves a block unpenalised."""

    shrink: bool = True  # whether a count lowers the weights that it keeps by the largest that it drops
    nonnegative: bool = False

    is_count: ClassVar[bool] = False
    takes_ridge: ClassVar[bool] = False

    @abstractmethod
    def levels(self, values: np.ndarray, n_features: np.ndarray) -> np.ndarray:
        """What `threshold` takes for these values. `n_features` is after filtering."""

    @abstractmethod
    def threshold(self, magnitudes: np.ndarray, level: float) -> float:
        """Replace magnitudes by those of the best weights, up to scale.

        Returns the cut: a further feature at or below it would not have changed the result.
        """

    def density(self, values: np.ndarray) -> np.ndarray:
        """Sorts values from the sparsest to the densest."""
        return np.where(np.isnan(values), np.inf, values)

    def magnitudes(self, gradient: np.ndarray) -> np.ndarray:
        return np.maximum(gradient, 0) if self.nonnegative else np.abs(gradient)

    def update(self, gradient: np.ndarray, batch: Batch, rest: Sequence[Penalty]) -> np.ndarray:
        magnitudes = np.multiply(batch.magnitudes(gradient), batch.allowed, order="C")
        for row, level in zip(magnitudes, batch.levels, strict=True):
            self.threshold(row, level)
        return np.copysign(magnitudes, gradient, out=magnitudes)
