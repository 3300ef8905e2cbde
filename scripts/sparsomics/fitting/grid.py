"""The points of a component's grid, and the order in which they are searched."""

from collections.abc import Callable
from itertools import product

import numpy as np

from sparsomics import defaults
from sparsomics.fitting.study import Study

# A point has a value for each block. An axis is (options, blocks), with zeros for the blocks of other axes.
_MOST_CROSSED_AXES = 2


def axes(study: Study, component: int) -> list[np.ndarray]:
    """One axis for each block with a grid, and one ladder of counts for all the others together."""
    n_blocks, result = len(study.sources), []
    for b, candidates in enumerate(study.grid):
        if candidates is not None:
            values = np.unique(np.array(candidates[component], np.float64))
            result.append(np.zeros((len(values), n_blocks)))
            result[-1][:, b] = values[np.argsort(study.method.penalty.density(values))]
    if chosen := automatic_blocks(study):
        widths = np.where(np.isin(np.arange(n_blocks), chosen), usable_widths(study), 0)
        result.append(np.unique(np.minimum.outer(defaults.COUNT_LADDER, widths), axis=0).astype(np.float64))
    return result


def automatic_blocks(study: Study) -> list[int]:
    return [b for b, candidates in enumerate(study.grid) if candidates is None]


def usable_widths(study: Study) -> np.ndarray:
    return np.array([min(s.n_features, s.preprocessing.top_variance or s.n_features) for s in study.sources])


def fixed_points(study: Study, component: int) -> np.ndarray:
    """Points that span the grid whatever the data: all of it, or its diagonal if it has many axes."""
    all_axes = axes(study, component)
    if _is_crossed(all_axes):
        return np.array([np.sum(options, axis=0) for options in product(*all_axes)])
    steps = np.linspace(0, 1, max(map(len, all_axes)))
    return np.sum([axis[np.round(steps * (len(axis) - 1)).astype(int)] for axis in all_axes], axis=0)


def search(study: Study, component: int, choose: Callable[[np.ndarray], int]) -> np.ndarray:
    """The point that `choose` prefers. Many axes are searched one at a time, so that their costs add."""
    all_axes = axes(study, component)
    if _is_crossed(all_axes):
        points = fixed_points(study, component)
        return points[choose(points)]
    options = [axis[len(axis) // 2] for axis in all_axes]
    for index, axis in enumerate(all_axes):
        others = np.sum(options[:index] + options[index + 1 :], axis=0)
        options[index] = axis[choose(others + axis)]
    return np.sum(options, axis=0)


def _is_crossed(all_axes: list[np.ndarray]) -> bool:
    return sum(len(axis) > 1 for axis in all_axes) <= _MOST_CROSSED_AXES


def is_at_edge(study: Study, component: int, block: int, value: float) -> bool:
    """Whether a wider grid might have given another value. A block that is kept whole can go no further."""
    candidates, penalty = study.grid[block], study.method.penalty
    if np.isnan(value) or (penalty.is_count and not 1 < value < usable_widths(study)[block]):
        return False
    if candidates is None:
        return value == defaults.COUNT_LADDER[-1]
    densities = penalty.density(np.array(candidates[component], np.float64))
    return len(set(densities)) > 1 and penalty.density(np.array(value)) in (densities.min(), densities.max())
