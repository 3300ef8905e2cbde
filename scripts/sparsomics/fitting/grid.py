"""The points of a component's grid. A point has a value for each block."""

from itertools import product

import numpy as np

from sparsomics import defaults
from sparsomics.fitting.study import Study

_MOST_CROSSED_AXES = 2


def _axes(study: Study, component: int) -> list[np.ndarray]:
    """One for each block with a grid, and one ladder of counts for all the others together.

    An axis is (options, blocks), with zeros for the blocks of other axes.
    """
    n_blocks, result = len(study.sources), []
    for b, candidates in enumerate(study.grid):
        if candidates is not None:
            values = np.unique(np.array(candidates[component], np.float64))
            result.append(np.zeros((len(values), n_blocks)))
            result[-1][:, b] = values[np.argsort(study.method.penalty.density(values))]
    if (is_automatic := _is_automatic(study)).any():
        widths = usable_widths(study) * is_automatic
        result.append(np.unique(np.minimum.outer(defaults.COUNT_LADDER, widths), axis=0).astype(np.float64))
    return result


def _is_automatic(study: Study) -> np.ndarray:
    return np.array([candidates is None for candidates in study.grid])


def usable_widths(study: Study) -> np.ndarray:
    return np.array([min(s.n_features, s.preprocessing.top_variance or s.n_features) for s in study.sources])


def fixed_points(study: Study, component: int) -> np.ndarray:
    """Points that span the grid whatever the data: all of it, or its diagonal if it has many axes."""
    axes = _axes(study, component)
    if sum(len(axis) > 1 for axis in axes) > _MOST_CROSSED_AXES:
        return diagonal(study, component)
    return np.array([np.sum(options, axis=0) for options in product(*axes)])


def diagonal(study: Study, component: int) -> np.ndarray:
    """The fewest points, from the sparsest to the densest, that have every block's every value."""
    axes = _axes(study, component)
    steps = np.linspace(0, 1, max(map(len, axes)))
    return np.sum([axis[np.round(steps * (len(axis) - 1)).astype(int)] for axis in axes], axis=0)


def has_choice(study: Study, component: int) -> bool:
    strengths = [penalty.candidates[component] for penalty in study.method.structure]
    return any(len(axis) > 1 for axis in (*_axes(study, component), *strengths))


def middle_strengths(study: Study, component: int) -> np.ndarray:
    """For each of the method's structures, the middle one of its candidates that are not off."""
    options = [penalty.candidates[component] for penalty in study.method.structure]
    strengths = [choices[int(np.isnan(choices[0]) and len(choices) > 1) :] for choices in options]
    return np.array([choices[(len(choices) - 1) // 2] for choices in strengths])


def with_strengths(study: Study, values: np.ndarray, strengths: np.ndarray | float) -> np.ndarray:
    """Points with the blocks' values in `values`. Groups that are selected replace an automatic count."""
    strengths = np.broadcast_to(strengths, (len(values), len(study.method.structure)))
    points = np.concatenate([values[:, : len(study.sources)], strengths], axis=1)
    for penalty, strength in zip(study.method.structure, strengths.T, strict=True):
        if penalty.keeps_whole:
            points[np.ix_(~np.isnan(strength), [b for b in penalty.blocks if study.grid[b] is None])] = np.nan
    return points


def untuned(study: Study, component: int) -> np.ndarray:
    """The point in the middle of the grid, which is its only one if there is no choice."""
    points = diagonal(study, component)
    return with_strengths(study, points[[len(points) // 2]], middle_strengths(study, component))[0]


def candidates(study: Study, component: int) -> list[tuple[np.ndarray, bool]]:
    """The points that tuning tries, and whether each is searched for in the flattened blocks."""
    found = [(point, study.method.is_flattened(component)) for point in fixed_points(study, component)]
    if study.n_measured > 1 and _is_automatic(study)[: study.n_measured].all():
        # One feature of the narrowest block may drive many of the others', as a mutation does.
        lopsided = found[-1][0].copy()
        lopsided[min(reversed(study.method.order[: study.n_measured]), key=usable_widths(study).item)] = 1
        found.append((lopsided, found[-1][1]))
    if study.chooses_search and has_choice(study, component):
        found += [(point, True) for point in diagonal(study, component)]
    return found


def nearest(study: Study, points: np.ndarray, sizes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The values that keep the nearest to `counts` (blocks,), given the `sizes` that some `points` had."""
    distances = np.abs(np.log(np.maximum(sizes, 0.5) / np.maximum(counts, 0.5)))[:, : study.n_measured]
    values = points[distances.sum(axis=1).argmin()].copy()
    # Under other penalties, one block's size depends on the others' values too.
    for b, distance in enumerate(distances.T if study.method.penalty.is_count else []):
        automatic = np.clip(round(counts[b]), 1, defaults.MOST_KEPT)
        values[b] = automatic if study.grid[b] is None else points[distance.argmin(), b]
    return values


def is_at_edge(study: Study, component: int, block: int, value: float) -> bool:
    """Whether a wider grid might have given another value. A block that is kept whole can go no further."""
    candidates, penalty = study.grid[block], study.method.penalty
    if np.isnan(value) or (penalty.is_count and not 1 < value < usable_widths(study)[block]):
        return False
    if candidates is None:
        return value == defaults.MOST_KEPT
    densities = penalty.density(np.array(candidates[component], np.float64))
    return len(set(densities)) > 1 and penalty.density(np.array(value)) in (densities.min(), densities.max())
