"""The permutation test of the first component, and the correction across analyses."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sparsomics.design.permutation import permutation_scheme
from sparsomics.fitting import grid
from sparsomics.fitting.study import Study
from sparsomics.solvers.agreement import correlations
from sparsomics.solvers.alternating.singular import Accuracy
from sparsomics.solvers.alternating.state import DeflationState, Effort
from sparsomics.solvers.operators.explicit import squares_by_sample

# The test is exact for any statistic, provided that the real data and every permutation get the same effort.
_EFFORT = Effort(Accuracy(residual=0, max_steps=8), tolerance=0, max_sweeps=4)
# Within this many standard deviations, the data pair the samples' sizes as a typical permutation does.
_TYPICAL_DEVIATIONS = 1


class PermutationTest(NamedTuple):
    statistics: np.ndarray  # the real data's first, then each permutation's

    @property
    def p_value(self) -> float:
        """(b + 1) / (B + 1), with b of the B permutations at least as extreme as the real data."""
        # A permutation that changes nothing must count as a tie, whatever the rounding.
        return float(np.mean(self.statistics >= self.statistics[0] - 1e-4))


def permuted_objectives(study: Study, orders: range, points: np.ndarray | None = None) -> np.ndarray:
    """The first component's objective (orders, grid points) with rows rearranged; order 0 is the data."""

    def fit(points: np.ndarray) -> Iterator[np.ndarray]:
        exchange, resamples = permutation_scheme(study.design), study.resample(study.all_rows)
        for normal in exchange.reflections:
            resamples = resamples.mapped(normal[None, None], 2 * normal[None, None])
        # Blocks stay together against an outcome, as they may well be related to each other.
        moved = 1 if study.outcome is None else study.n_measured
        row_maps = [
            np.array([exchange.order(study.seed, index, b) for index in orders]) if b >= moved else None
            for b in range(len(study.sources))
        ]
        chain = DeflationState.begin(study.method, resamples.permuted(row_maps), study.seed, _EFFORT)
        if study.outcome is None:
            return (fits.objective for fits in chain.fit_grid(points))
        scores = (fits.scores for fits in chain.fit_grid(points))
        return (np.vecdot(study.tested_links[-1] @ own, own[:, -1]) for own in scores)

    points = grid.fixed_points(study, 0) if points is None else points
    return np.array(study.store.each(("permutations", orders.start, orders.stop), points, fit)).T


def permutation_test(objectives: np.ndarray) -> PermutationTest:
    """The maximum over the grid of each point's standardised objective, which stays valid after tuning."""
    spread = objectives.std(axis=0)
    varies = spread > 1e-4 * np.abs(objectives).max(axis=0)
    standardised = (objectives - objectives.mean(axis=0)) / np.where(varies, spread, np.inf)
    return PermutationTest(standardised.max(axis=1))


def shares_noise_level(study: Study) -> bool:
    """Whether the same samples are spread out in two linked blocks, as a shared depth or quality makes them.

    That alone raises the objective above that of permuted data, in which such samples seldom meet.
    """
    resamples = study.resample(study.all_rows)
    sizes = np.array([squares_by_sample(replace(resamples, blocks=(own,))) for own in resamples.blocks])
    strongest = correlations(sizes)[study.tested_links > 0].max()
    return bool(strongest * np.sqrt(study.n_samples) > _TYPICAL_DEVIATIONS)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjustment of a family of p-values. One that is NaN was not tested, and does not count."""
    adjusted = np.full(len(p_values), np.nan)
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def holding(p_values: np.ndarray, alpha: float) -> np.ndarray:
    """Which components are significant: in order, stopping at the first that fails."""
    return np.logical_and.accumulate(p_values <= alpha)
