"""An outcome that is a quantity."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparsomics.errors import InputError
from sparsomics.outcomes.protocol import Metric, Outcome


@dataclass(frozen=True)
class Numeric(Outcome):
    """`values` are floats, and NaN where unknown."""

    kind = "number"

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def response(self, training: np.ndarray | None = None) -> np.ndarray:
        return self.values[:, None]

    def check(self, units: np.ndarray | None = None) -> None:
        if len(np.unique(self.values)) < 2:
            raise InputError(
                f"The outcome {self.name!r} has only one value in these samples. Choose another."
            )

    def metrics(
        self, predicted: np.ndarray, baseline: np.ndarray | None, counts: np.ndarray
    ) -> Iterator[Metric]:
        """R² is the share of the squared error of `baseline`, the prediction without any block, removed."""
        assert baseline is not None
        errors, plain = (counts @ (self.values - guess) ** 2 for guess in (predicted[:, 0], baseline))
        rmse = np.sqrt(np.array([errors, plain]) / counts.sum(axis=1))
        yield Metric("r_squared", 1 - errors / plain, 0.0, (-np.inf, 1))
        yield Metric("rmse", rmse[0], rmse[1, 0], (0, np.inf))

    def decide(self, predicted: np.ndarray) -> np.ndarray:
        return predicted[:, 0]
