"""The rearrangements of samples that a study design allows when blocks are unrelated.

A block is permuted among the samples that have it, and as far as possible among those that have the same
other blocks too, so that whatever decided which assays a sample got stays in place. Subjects change places
with subjects that have as many rows in each stratum, and rows are shuffled within a subject and stratum.
Covariates that the strata do not capture are reflected onto a few subjects that stay in place, and back. The
whole rearrangement then fixes every covariate, and so permutes the residual space.
"""

from dataclasses import dataclass, replace
from math import lgamma

import numpy as np

from sparsomics.design.samples import Design, level_means
from sparsomics.design.splits import PERMUTATIONS

# Strata that leave fewer rearrangements than this would cost the test its power.
_ENOUGH_LOG_ARRANGEMENTS = np.log(1e6)
_FEWEST_LOG_ARRANGEMENTS = np.log(1e3)
# Sets of blocks that fewer samples have are pooled, or those samples could hardly move.
_FEWEST_ALIKE = 5


@dataclass(frozen=True)
class PermutationScheme:
    present: np.ndarray  # the other arrays cover only the samples that are true here
    units: np.ndarray
    strata: np.ndarray
    kind: np.ndarray  # (units,) units of one kind may change places
    fixed: np.ndarray  # (samples,)
    reflections: np.ndarray  # (count, samples) unit vectors

    @property
    def is_enough(self) -> bool:
        """False where few subjects can change places, so that a permutation would keep what they share."""
        return _log_arrangements(self.kind) >= _FEWEST_LOG_ARRANGEMENTS

    def order(self, seed: int, index: int, block: int) -> np.ndarray:
        """Rearrangement `index` of a block's rows. Number 0 leaves them as they are."""
        order = np.arange(len(self.present))
        if index:
            rng = np.random.default_rng([seed, PERMUTATIONS, index, block])
            order[self.present] = order[self.present][self._draw(rng)]
        return order

    def correction(self, orders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The map I − leftᵀ·right that goes before each of the `orders`, so that the covariates stay fixed.

        With H for the reflections and P for an order, it is PᵀHᵀPH. Both are (orders, rank, samples).
        """
        normals = np.zeros((len(self.reflections), len(self.present)))
        normals[:, self.present] = self.reflections
        moved_back = normals[::-1][:, np.argsort(orders, axis=1)].swapaxes(0, 1)
        left = np.concatenate([np.broadcast_to(normals, moved_back.shape), moved_back], axis=1)
        # Each reflection acts on what the earlier ones left.
        earlier = np.tril(2 * left @ left.mT, -1) + np.eye(left.shape[1])
        return left, 2 * np.linalg.inv(earlier) @ left

    def rearranged(self, values: np.ndarray, order: np.ndarray) -> np.ndarray:
        """`values` (…, samples) as a block is under one order."""
        (left,), (right,) = self.correction(order[None])
        return (values - values @ right.T @ left)[..., order]

    def _draw(self, rng: np.random.Generator) -> np.ndarray:
        rows = np.arange(len(self.units))
        if len(self.kind) == len(rows) and not self.kind.any():
            return rng.permutation(rows)
        kind, place = self.kind[self.units], rng.permutation(len(self.kind))[self.units]
        within = np.where(self.fixed, rows, rng.permutation(rows))
        order = np.empty_like(rows)
        order[np.lexsort((rows, self.strata, self.units, kind))] = np.lexsort(
            (within, self.strata, place, kind)
        )
        return order


def permutation_scheme(
    design: Design, present: np.ndarray | None = None, block: int = 0, *, is_outcome: bool = False
) -> PermutationScheme:
    """For one of the blocks in `present` (blocks, samples).

    An outcome never moves between samples with different blocks, as it may have decided who was assayed.
    """
    present = np.ones((block + 1, len(design.units)), bool) if present is None else present
    rows = present[block]
    _, pattern, sizes = np.unique(present[:, rows], axis=1, return_inverse=True, return_counts=True)
    pattern = np.where(is_outcome | (sizes >= _FEWEST_ALIKE), np.arange(len(sizes)), len(sizes))[
        pattern.ravel()
    ]
    design = replace(
        design,
        units=_renumbered(design.units[rows]),
        covariates=None if design.covariates is None else design.covariates[rows],
    )
    strata = _renumbered(pattern * len(rows) + design.strata[rows])
    kind = _kinds(design.units, strata)
    if _log_arrangements(kind) < _ENOUGH_LOG_ARRANGEMENTS:
        strata = _renumbered(pattern)
        kind = _kinds(design.units, strata)
    fixed, reflections = np.zeros(len(strata), bool), np.empty((0, len(strata)))
    if design.covariates is None:
        return PermutationScheme(rows, design.units, strata, kind, fixed, reflections)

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
    return PermutationScheme(rows, design.units, strata, kind, fixed, reflections)


def _renumbered(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1]


def _log_arrangements(kind: np.ndarray) -> float:
    return sum(lgamma(size + 1) for size in np.bincount(kind).tolist())


def _kinds(units: np.ndarray, strata: np.ndarray) -> np.ndarray:
    if units.max() + 1 == len(units):
        return strata[np.argsort(units)]
    in_order = strata[np.lexsort((strata, units))]
    numbers: dict[bytes, int] = {}
    by_unit = np.split(in_order, np.cumsum(np.bincount(units))[:-1])
    return np.array([numbers.setdefault(visits.tobytes(), len(numbers)) for visits in by_unit])


def _less_means(column: np.ndarray, strata: np.ndarray) -> np.ndarray:
    return column - level_means(column, strata)
