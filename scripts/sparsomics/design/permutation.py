"""The rearrangements of samples that a study design allows when blocks are unrelated.

Subjects change places with subjects that have as many rows in each stratum, and rows are shuffled within a
subject and stratum. Covariates that the strata do not capture are first reflected onto a few subjects that
stay in place. The whole rearrangement then fixes every covariate, and so permutes the residual space.
"""

from dataclasses import dataclass
from math import lgamma

import numpy as np

from sparsomics.design.samples import Design, level_means
from sparsomics.design.splits import PERMUTATIONS

# Strata that leave fewer rearrangements than this would cost the test its power.
_ENOUGH_LOG_ARRANGEMENTS = np.log(1e6)
_FEWEST_LOG_ARRANGEMENTS = np.log(1e3)


@dataclass(frozen=True)
class PermutationScheme:
    units: np.ndarray
    strata: np.ndarray
    kind: np.ndarray  # (units,) units of one kind may change places
    fixed: np.ndarray  # (samples,)
    reflections: np.ndarray  # (count, samples) unit vectors, applied in order

    @property
    def is_enough(self) -> bool:
        """False where few subjects can change places, so that a permutation would keep what they share."""
        return _log_arrangements(self.kind) >= _FEWEST_LOG_ARRANGEMENTS

    def order(self, seed: int, index: int, block: int) -> np.ndarray:
        """Rearrangement `index` of a block's rows. Number 0 leaves them as they are."""
        rows = np.arange(len(self.units))
        if index == 0:
            return rows
        rng = np.random.default_rng([seed, PERMUTATIONS, index, block])
        if len(self.kind) == len(rows) and not self.kind.any():
            return rng.permutation(rows)
        kind, place = self.kind[self.units], rng.permutation(len(self.kind))[self.units]
        within = np.where(self.fixed, rows, rng.permutation(rows))
        order = np.empty_like(rows)
        order[np.lexsort((rows, self.strata, self.units, kind))] = np.lexsort(
            (within, self.strata, place, kind)
        )
        return order


def permutation_scheme(design: Design) -> PermutationScheme:
    strata = design.strata
    kind = _kinds(design.units, strata)
    if _log_arrangements(kind) < _ENOUGH_LOG_ARRANGEMENTS:
        strata = np.zeros_like(strata)
        kind = _kinds(design.units, strata)
    fixed, reflections = np.zeros(len(strata), bool), np.empty((0, len(strata)))
    if design.covariates is None:
        return PermutationScheme(design.units, strata, kind, fixed, reflections)

    size = np.maximum(np.abs(design.covariates).max(axis=0), 1e-300)
    within_strata = np.array([_less_means(column, strata) for column in (design.covariates / size).T])
    _, lengths, remaining = np.linalg.svd(within_strata, full_matrices=False)
    remaining, targets = remaining[lengths > 1e-9], np.empty((0, len(strata)))
    # Subjects of the rarest kinds have the fewest places to go anyway.
    for unit in np.argsort(np.bincount(kind)[kind], kind="stable"):
        if not len(remaining):
            break
        target = _less_means((design.units == unit).astype(np.float64), strata)
        target -= targets.T @ (targets @ target)
        if np.linalg.norm(target) < 1e-6:
            continue
        target /= np.linalg.norm(target)
        normal = remaining[0] + np.copysign(1, remaining[0] @ target) * target
        normal /= np.linalg.norm(normal)
        remaining = remaining[1:] - 2 * np.outer(remaining[1:] @ normal, normal)
        targets, reflections = np.vstack([targets, target]), np.vstack([reflections, normal])
        fixed |= design.units == unit
        kind[unit] = kind.max() + 1
    return PermutationScheme(design.units, strata, kind, fixed, reflections)


def _log_arrangements(kind: np.ndarray) -> float:
    return sum(lgamma(size + 1) for size in np.bincount(kind).tolist())


def _kinds(units: np.ndarray, strata: np.ndarray) -> np.ndarray:
    if units.max() + 1 == len(units):
        return strata[np.argsort(units)]
    in_order = strata[np.lexsort((strata, units))]
    numbers: dict[bytes, int] = {}
    by_unit = np.split(in_order, np.cumsum(np.bincount(units))[:-1])
    return np.array([numbers.setdefault(own.tobytes(), len(numbers)) for own in by_unit])


def _less_means(column: np.ndarray, strata: np.ndarray) -> np.ndarray:
    return column - level_means(column, strata)
