"""Criteria of simple structure, all to be minimised.

Each depends on the pattern L only through its squares (components × features), and returns its value
with the weights W for which its gradient is W ∘ L. The solver also reads its curvature from W.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Criterion(Protocol):
    def __call__(self, squares: np.ndarray) -> tuple[float, np.ndarray]: ...


@dataclass(frozen=True)
class Varimax:
    """−¼ Σ (L² − its component's mean)²."""

    def __call__(self, squares: np.ndarray) -> tuple[float, np.ndarray]:
        weights = squares.sum(axis=1, keepdims=True) / squares.shape[1] - squares
        return -float(np.vdot(weights, weights)) / 4, weights


@dataclass(frozen=True)
class Oblimin:
    """¼ Σ L² ∘ N. N is the sum of a feature's other squares, less γ times its mean. γ = 0 is quartimin."""

    gamma: float = 0.0

    def __call__(self, squares: np.ndarray) -> tuple[float, np.ndarray]:
        weights = squares.sum(axis=0) - squares
        if self.gamma:
            weights -= self.gamma / weights.shape[1] * weights.sum(axis=1, keepdims=True)
        return float(np.vdot(squares, weights)) / 4, weights


@dataclass(frozen=True)
class Geomin:
    """The sum over features of the geometric mean of L² + δ."""

    delta: float

    def __call__(self, squares: np.ndarray) -> tuple[float, np.ndarray]:
        shifted = squares + self.delta
        means = np.exp(np.log(shifted).sum(axis=0) / len(squares))
        return float(means.sum()), np.divide(2 / len(squares) * means, shifted, out=shifted)


@dataclass(frozen=True)
class Lp:
    """Σ (L² + δ)^(p/2): the sum of |L|ᵖ, with its corner at zero rounded."""

    power: float
    delta: float

    def __call__(self, squares: np.ndarray) -> tuple[float, np.ndarray]:
        shifted = squares + self.delta
        terms = shifted ** (self.power / 2)
        return float(terms.sum()), self.power * terms / shifted
