"""How many fits the settings ask for. One fit is one component at one setting on one resample."""

from collections.abc import Mapping
from math import prod
from typing import Any, NamedTuple

from sparsomics import defaults
from sparsomics.errors import InputError

_FITS_A_PERMUTATION = 2


class FitCounts(NamedTuple):
    """An analysis's fits, by the step that does them."""

    tuning: int
    validation: int


def _grid_points(analysis: Mapping[str, Any]) -> list[int]:
    if analysis["grid"] is None:
        return [len(defaults.COUNT_LADDER)] * analysis["components"]
    # Two blocks are searched together; more along the diagonal of their grids.
    combine = prod if len(analysis["grid"]) <= 2 else max
    return [combine(map(len, component)) for component in zip(*analysis["grid"].values(), strict=True)]


def count_fits(analysis: Mapping[str, Any]) -> FitCounts:
    """An estimate from the settings alone."""
    effort, points, components = analysis["validation"], _grid_points(analysis), analysis["components"]
    starts = defaults.STARTS if analysis["n_starts"] == "auto" else analysis["n_starts"]
    grids = [grid for by_block in analysis["strengths"].values() for grid in by_block.values()]
    strengths = sum(len(values) for grid in grids for values in grid)
    tuning = (sum(points) + strengths) * effort["folds"] * effort["repeats"] + starts * components
    permuted = 0 if analysis["kind"] == "spca" else effort["permutations"] * _FITS_A_PERMUTATION
    return FitCounts(
        tuning, tuning * effort["outer_folds"] + 2 * effort["stability_pairs"] * components + permuted
    )


def refuse_too_many_fits(analyses: Mapping[str, Mapping[str, Any]], limit: int) -> None:
    """Stop before any job, with the estimate and the largest share of it."""
    fits = {name: sum(count_fits(analysis)) for name, analysis in analyses.items()}
    if (total := sum(fits.values())) > limit:
        largest = max(fits, key=fits.__getitem__)
        raise InputError(
            f"These settings ask for about {total:,} fits, and jobs.max_fits allows {limit:,}. "
            f"The largest analysis is {largest}, with {max(_grid_points(analyses[largest])):,} grid points "
            f"and {fits[largest]:,} fits. Shorten the grid, lower the counts under `validation`, "
            "or raise jobs.max_fits."
        )
