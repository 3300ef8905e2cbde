"""An outcome that is a quantity."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparsomics.errors import InputError
from sparsomics.outcomes.protocol import Likelihood, Metric, Outcome


@dataclass(frozen=True)
class Numeric(Outcome):
    """`values` are floats, and NaN where unknown."""

    kind = "number"
    comparison = "r_squared"
    is_additive = True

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

    def likelihood(self, linear: np.ndarray, terms: np.ndarray) -> Likelihood:
        """With the variance that fits best."""
        errors, terms = self.values - linear[:, 0], terms[:, :, 0]
        variance = np.mean(errors**2) + 1e-9 * (np.var(self.values) or 1)
        return Likelihood(
            len(errors) * np.log(variance), terms @ errors / variance, terms @ terms.T / variance
        )

    def metrics(self, predicted: np.ndarray, baseline: np.ndarray, counts: np.ndarray) -> Iterator[Metric]:
        """R² is the share of the baseline's squared error that is removed."""
        errors, plain = (counts @ (self.values - guess[:, 0]) ** 2 for guess in (predicted, baseline))
        rmse = np.sqrt(np.array([errors, plain]) / counts.sum(axis=1))
        yield Metric("r_squared", 1 - errors / plain, 0.0, (-np.inf, 1))
        yield Metric("rmse", rmse[0], rmse[1, 0], (0, np.inf))

    def observed(self) -> dict[str, np.ndarray]:
        return {"observed": self.values}
