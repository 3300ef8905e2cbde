"""Group the starts of one optimisation into families of like solutions, and say when there are enough.

This measures the optimiser on fixed data. It says nothing of what another sample would give.
"""

from dataclasses import dataclass

import numpy as np

from sparsomics.solvers.alignment import match_similarity, unit_rows

# Matched unit rows this close have a cosine above 0.9987.
FAMILY_RADIUS = 0.05
REPEATS_OF_BEST = 3
OBJECTIVE_TIE = 1e-8


@dataclass(frozen=True)
class Families:
    """`family` has an entry a start. The others have an entry a family, best first."""

    family: np.ndarray
    best_start: np.ndarray
    count: np.ndarray
    objective: np.ndarray
    distance: np.ndarray  # from family 0: between 0 and √2, as in `group_starts`

    @property
    def frequency(self) -> np.ndarray:
        return self.count / len(self.family)

    def __len__(self) -> int:
        return len(self.count)


@dataclass(frozen=True)
class Saturation:
    """After each number of starts, in the order tried: the best objective, and the families found."""

    starts: np.ndarray
    best_objective: np.ndarray
    families_found: np.ndarray


def group_starts(solutions: np.ndarray, objectives: np.ndarray) -> Families:
    """Group `solutions` (starts × components × features) by their weights. Larger objectives are better.

    The distance between two solutions is the largest Euclidean distance between their unit rows, once
    order and sign are matched. The best start that has no family yet founds one, and takes in every such
    start within `FAMILY_RADIUS`. A NaN objective ranks last.
    """
    solutions, objectives = np.asarray(solutions), np.asarray(objectives, dtype=np.float64)
    rows = unit_rows(solutions[:, :, solutions.any(axis=(0, 1))])
    # An extra coordinate marks empty components, so that they match each other and nothing else.
    rows = np.concatenate([rows, ~rows.any(axis=2, keepdims=True)], axis=2)
    n_starts, n_components, width = rows.shape
    stacked = rows.reshape(-1, width)

    family = np.full(n_starts, -1)
    founders: list[int] = []
    for start in np.argsort(-objectives, kind="stable"):
        if family[start] >= 0:
            continue
        cosines = (stacked @ rows[start].T).reshape(n_starts, n_components, n_components)
        # Letting each component take its nearest partner can only flatter a start: a cheap first sieve.
        near = np.abs(cosines).max(axis=2).min(axis=1) >= 1 - FAMILY_RADIUS**2 / 2
        for other in np.flatnonzero(near & (family < 0)):
            if _distance(cosines[other]) <= FAMILY_RADIUS:
                family[other] = len(founders)
        family[start] = len(founders)
        founders.append(start)

    distance = [0.0] + [_distance(rows[founders[0]] @ rows[start].T) for start in founders[1:]]
    return Families(family, np.array(founders), np.bincount(family), objectives[founders], np.array(distance))


def saturation(families: Families, objectives: np.ndarray) -> Saturation:
    """The saturation curve of the starts that `families` was made from."""
    is_new = np.zeros(len(families.family), dtype=int)
    is_new[np.unique(families.family, return_index=True)[1]] = 1
    return Saturation(np.arange(1, len(is_new) + 1), np.fmax.accumulate(objectives), is_new.cumsum())


def is_saturated(families: Families, objectives: np.ndarray) -> bool:
    """Whether the best was reached repeatedly, and the second half of the starts found nothing better.

    A start reaches the best if it is in family 0, or ties with its objective. This is evidence that more
    starts would not help, not a proof of a global optimum.
    """
    ties = np.isclose(objectives, families.objective[0], rtol=OBJECTIVE_TIE, atol=0)
    hits = np.flatnonzero((families.family == 0) | ties)
    return bool(len(hits) >= REPEATS_OF_BEST and hits[0] < len(families.family) / 2)


def _distance(cosines: np.ndarray) -> float:
    order, signs = match_similarity(cosines)
    worst = (cosines[np.arange(len(order)), order] * signs).min()
    return float(np.sqrt(max(0.0, 2 - 2 * worst)))
