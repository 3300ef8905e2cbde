"""What a rotation returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sparsomics.rotation.descent import Descent
from sparsomics.rotation.simplicity import simplicity
from sparsomics.solvers.collapse import Collapse, check_collapse
from sparsomics.solvers.families import Families


@dataclass(frozen=True)
class RotationStart(Descent):
    """The path of one start, and its kind: "identity", "whitened", "random" or "given"."""

    kind: str

    @property
    def trace(self) -> dict[str, np.ndarray]:
        """A column for each of iteration, criterion, gradient_norm, step and inflation (conditioning)."""
        return {
            "iteration": np.arange(len(self.criterion)),
            "criterion": self.criterion,
            "gradient_norm": self.gradient_norm,
            "step": self.step,
            "inflation": self.inflation,
        }


@dataclass(frozen=True)
class Rotation:
    """The best rotation found, with the record of the search.

    pattern · factor_correlation · patternᵀ equals loadings · loadingsᵀ, so the fit to the data is unchanged.
    If the loadings belong to uncorrelated scores of unit variance, the rotated scores are scores · transform.
    """

    criterion: str
    oblique: bool
    transform: np.ndarray = field(repr=False)  # T, components × components
    loadings: np.ndarray = field(repr=False)  # A, as given
    feature_names: list[Any] | None = field(repr=False)  # the index, if A was a DataFrame
    starts: list[RotationStart] = field(repr=False)
    families: Families = field(repr=False)  # their objectives only rank: `starts` has the criterion
    saturated: bool

    @cached_property
    def pattern(self) -> np.ndarray:
        """A T⁻ᵀ, features × components: each feature's regression coefficients on the components."""
        return np.linalg.solve(self.transform, self.loadings.T).T

    @cached_property
    def structure(self) -> np.ndarray:
        """A T, features × components: each feature's covariance with each component."""
        return self.loadings @ self.transform

    @cached_property
    def factor_correlation(self) -> np.ndarray:
        """Φ = TᵀT."""
        return self.transform.T @ self.transform if self.oblique else np.eye(len(self.transform))

    @property
    def best(self) -> RotationStart:
        return self.starts[self.families.best_start[0]]

    @property
    def criterion_value(self) -> float:
        return float(self.best.criterion[-1])

    @property
    def converged(self) -> bool:
        return self.best.stop == "converged"

    @property
    def trace(self) -> dict[str, np.ndarray]:
        return self.best.trace

    @cached_property
    def collapse(self) -> Collapse:
        return check_collapse(self.pattern.T, correlation=self.factor_correlation)

    @property
    def simplicity(self) -> dict[str, float]:
        return simplicity(self.pattern.T)

    @property
    def problems(self) -> list[str]:
        """Reasons, in plain sentences, not to read this rotation as it stands. Usually none."""
        problems = []
        if self.collapse.collapsed:
            problems.append(
                f"The {self.criterion} components are nearly collinear (condition number "
                f"{self.collapse.condition_number:.3g}), so their pattern is unstable. "
                "Try fewer components, another criterion or an orthogonal rotation."
            )
        if not self.converged:
            remedy = {"max_iter": "Raise max_iter.", "stalled": "Raise tol.", "singular": "Its axes merged."}
            problems.append(f"No start of the {self.criterion} rotation converged. {remedy[self.best.stop]}")
        return problems
