"""Orthogonal weights or uncorrelated scores: all components refined together, on a pool's covariance.

Each start is brought near a solution by `swaps.refine`. The best few are finished by Newton's method on their
supports, which meets the constraint to rounding error.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sparsomics.solvers.alignment import unit_rows
from sparsomics.solvers.operators.explicit import strongest
from sparsomics.solvers.pca.swaps import SwapBuffers, SwapState, refine
from sparsomics.solvers.pca.variance import FEASIBLE

_SWAPPING_SWEEPS, _SWEEPS = 40, 100
# A soft penalty lets components pass through each other; a stiff one keeps them near their start.
_STIFFNESS = (1.0, 0.03, 0.2)
_NEARLY_FEASIBLE = 0.02
_FINALISTS = 3
_NEWTON_STEPS = 30
_TYPICAL_COUNT = 20


class Breadth(NamedTuple):
    """Starts are added until they have used `sweeps`, of which one with large counts takes several."""

    fewest: int
    most: int
    sweeps: int


class Solution(NamedTuple):
    weights: np.ndarray  # (components, pool)
    variances: np.ndarray
    violation: float
    sweeps: int
    converged: bool
    merit: float  # the total variance; if the constraint is far from met, minus the violation

    @property
    def settled(self) -> bool:
        """Finished, or at rest and waiting for that."""
        return self.converged or self.sweeps < _SWEEPS


@dataclass(frozen=True)
class Problem:
    covariance: np.ndarray  # (pool, pool), on a scale of about 1
    counts: np.ndarray
    uncorrelated: bool
    nonnegative: bool

    def search(self, first: np.ndarray, effort: Breadth, rng: np.random.Generator) -> list[Solution]:
        """Every start's solution, the best few finished.

        After `first`, a start puts each component on a random feature, or moves one or two components of the
        best solution so far, which keeps what is good among many.
        """
        n_components, size = first.shape
        solutions: list[Solution] = []
        budget = effort.sweeps / max(1.0, np.mean(np.square(self.counts / _TYPICAL_COUNT)))
        for index in range(effort.most):
            if index >= effort.fewest and budget <= 0:
                break
            start, moved = first.copy(), np.arange(n_components if index else 0)
            if start_kind(index) == "moved":
                start = best_of(solutions).weights.copy()
                moved = rng.permutation(n_components)[: rng.integers(1, 3)]
            for k, feature in zip(
                moved, rng.choice(size, len(moved), replace=len(moved) > size), strict=True
            ):
                start[k] = self._around(feature, self.counts[k])
            solutions.append(self.improve(start, _STIFFNESS[index % len(_STIFFNESS)]))
            budget -= solutions[-1].sweeps
        finished: list[float] = []
        n_feasible = 0
        for index in np.argsort([-solution.merit for solution in solutions], kind="stable"):
            if not np.isclose(solutions[index].merit, finished, rtol=1e-5).any():
                finished.append(solutions[index].merit)
                solutions[index] = self.finish(solutions[index])
                n_feasible += solutions[index].converged
            if n_feasible == _FINALISTS or len(finished) == 4 * _FINALISTS:
                break
        return solutions

    def _around(self, feature: int, count: int) -> np.ndarray:
        """A start on one feature. Swaps grow it one by one, so a large one gets its neighbours at once."""
        row, weights = self.covariance[feature], np.zeros(len(self.covariance))
        if count > _TYPICAL_COUNT:
            near = strongest(row if self.nonnegative else np.abs(row), count)
            weights[near] = np.maximum(row[near], 0) if self.nonnegative else row[near]
        weights[feature] = weights[feature] or not weights.any()
        return unit_rows(weights)

    def improve(self, start: np.ndarray, stiffness: float = 1.0) -> Solution:
        n_components, size = start.shape
        state = SwapState(
            np.array(start, np.float64, order="C"),
            np.zeros(start.shape),
            np.zeros(n_components),
            np.zeros((n_components, n_components)),
            self.counts.astype(np.int64),
            self.uncorrelated,
            self.nonnegative,
        )
        buffers = SwapBuffers.of(n_components, size, int(self.counts.max()))
        sweeps, violation = refine(self.covariance, state, buffers, stiffness, _SWAPPING_SWEEPS, _SWEEPS)
        # The multipliers say what meeting the constraint exactly will cost.
        total = state.variances.sum() - np.vdot(state.multipliers, state.images @ state.weights.T)
        merit = min(total, state.variances.sum()) if violation <= _NEARLY_FEASIBLE else -violation
        return Solution(state.weights, state.variances, violation, sweeps, False, merit)

    def finish(self, solution: Solution) -> Solution:
        """The exact solution on the same supports, or the given one if there is none nearby."""
        weights, converged, steps = solution.weights.copy(), False, 0
        while steps < _NEWTON_STEPS and not converged and weights.any(axis=1).all():
            previous, weights, steps = weights, self._newton_step(weights), steps + 1
            weights[(weights if self.nonnegative else np.abs(weights)) < 1e-11] = 0
            weights = unit_rows(weights)
            converged = bool(np.abs(weights - previous).max() < 1e-10)
        result = self._measured(weights, solution.sweeps + steps, converged)
        return (
            result if result.violation <= FEASIBLE else self._measured(solution.weights, result.sweeps, False)
        )

    def _measured(self, weights: np.ndarray, sweeps: int, converged: bool) -> Solution:
        used = np.flatnonzero(weights.any(axis=0))
        selected = weights[:, used]
        products = selected @ self.covariance[np.ix_(used, used)] @ selected.T
        variances = products.diagonal().copy()
        violation = np.inf
        if (variances > 1e-12 * variances.max()).all():
            cosines = (
                products / np.sqrt(np.outer(variances, variances))
                if self.uncorrelated
                else selected @ selected.T
            )
            violation = float(np.abs(np.triu(cosines, 1)).max())
        merit = variances.sum() if violation <= FEASIBLE else -violation
        return Solution(weights, variances, violation, sweeps, converged and violation <= FEASIBLE, merit)

    def _newton_step(self, weights: np.ndarray) -> np.ndarray:
        """One step on the conditions for an optimum. The unknowns are the weights that are not zero."""
        owner, feature = np.nonzero(weights)
        values, n_components = weights[owner, feature], len(weights)
        covariance, same_owner = self.covariance[np.ix_(feature, feature)], owner == owner[:, None]
        metric = covariance if self.uncorrelated else (feature == feature[:, None]).astype(np.float64)
        owns = owner == np.arange(n_components)[:, None]
        first, second = np.array(list(combinations(range(n_components), 2)), np.int64).reshape(-1, 2).T
        images = (owns * values) @ metric
        jacobian = np.vstack([owns * values, owns[first] * images[second] + owns[second] * images[first]])
        residuals = jacobian @ values / 2
        residuals[:n_components] -= 0.5
        # Constraints that hold by themselves, as on disjoint supports, would leave the system singular.
        slack = 1e-15 * np.eye(len(jacobian))
        gradient = (covariance * same_owner) @ values
        multipliers = np.linalg.lstsq(jacobian.T, gradient, rcond=1e-10)[0]
        by_pair = np.zeros((n_components, n_components))
        by_pair[first, second] = by_pair[second, first] = multipliers[n_components:]
        hessian = covariance * same_owner - metric * by_pair[np.ix_(owner, owner)]
        hessian -= np.diag(multipliers[owner] + 1e-9)
        system = np.block([[hessian, jacobian.T], [jacobian, slack]])
        sides = np.concatenate([jacobian.T @ multipliers - gradient, -residuals])
        try:
            step = np.linalg.solve(system, sides)[: len(values)]
        except np.linalg.LinAlgError:
            step = np.linalg.lstsq(system, sides)[0][: len(values)]
        result = np.zeros_like(weights)
        result[owner, feature] = values + step / max(1.0, 4 * np.abs(step).max())
        return result


def start_kind(index: int) -> str:
    return "one by one" if index == 0 else "moved" if index > 4 and index % 2 else "single feature"


def best_of(solutions: list[Solution]) -> Solution:
    """A finished solution before any other, then the largest variance, then the earliest start."""
    return max(solutions, key=lambda solution: (solution.converged, solution.merit))
