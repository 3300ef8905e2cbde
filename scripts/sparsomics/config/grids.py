"""The grammar of `keep`, `l1` and `l1_bound`: from their forms to candidates for each block and component."""

from collections.abc import Callable, Mapping, Sequence
from math import inf
from numbers import Real
from typing import Any, NamedTuple

from sparsomics import defaults
from sparsomics.config.messages import shown, suggestion
from sparsomics.errors import InputError


class Range(NamedTuple):
    """The values that a setting allows."""

    allows: Callable[[Any], bool]
    in_words: str
    number_type: type


COUNTS = Range(lambda value: value >= 1 and float(value).is_integer(), "whole numbers of 1 or more", int)
PENALTIES = {
    "keep": COUNTS,
    "l1": Range(lambda value: 0 <= value < inf, "numbers of 0 or more", float),
    "l1_bound": Range(lambda value: 0 < value <= 1, "fractions above 0 and at most 1", float),
}


def read_grid(options: Mapping[str, Any], blocks: Sequence[str], place: str) -> dict[str, Any]:
    """The fields `penalty`, `components`, `stops_early` and `grid` of a specification.

    The grid is None where the counts are to be chosen. Otherwise it gives each of `blocks` a sorted
    list of candidates for each component, in which None keeps every feature.
    """
    given = [name for name in PENALTIES if options.get(name, "auto") != "auto"]
    if len(given) > 1:
        raise InputError(f"{place} sets both {given[0]} and {given[1]}. Choose one kind of sparsity.")
    if not given and ("l1" in options or "l1_bound" in options):
        raise InputError(
            f"{place} can only choose counts by itself. Give l1 or l1_bound numbers, or leave it out."
        )
    penalty = given[0] if given else "keep"
    key = f"{place}.{penalty}"
    entries = by_block(options[penalty], blocks, key) if given else {}
    fixed = [entry["by_component"] for entry in entries.values() if is_by_component(entry)]
    if is_auto := (components := options.get("components", "auto")) == "auto":
        components = len(fixed[0]) if fixed else defaults.MOST_COMPONENTS
    grid = {name: by_component(entry, components, PENALTIES[penalty], key) for name, entry in entries.items()}
    return {
        "penalty": penalty,
        "components": components,
        "stops_early": is_auto and not fixed,
        "grid": grid or None,
    }


def is_by_component(entry: Any) -> bool:
    """Whether it has the form {by_component: [...]}."""
    return isinstance(entry, dict) and list(entry) == ["by_component"]


def require_block(name: str, blocks: Sequence[str], place: str) -> None:
    """Refuse a name that is not a block's."""
    if name not in blocks:
        raise InputError(f"{place} names {name!r}, which is not a block. {suggestion(name, blocks)}")


def by_block(grid: Any, blocks: Sequence[str], place: str) -> dict[str, Any]:
    """The part of a grid that each block takes."""
    if not isinstance(grid, dict) or is_by_component(grid):
        return dict.fromkeys(blocks, grid)
    for name in grid:
        require_block(name, blocks, place)
    return {name: grid.get(name) for name in blocks}


def by_component(entry: Any, components: int, allowed: Range, place: str) -> list[list[Any]]:
    """One block's candidates for each component."""
    if not is_by_component(entry):
        return [
            _candidates(entry if isinstance(entry, list) and entry else [entry], allowed, place)
        ] * components
    if len(values := entry["by_component"]) != components:
        raise InputError(
            f"{place} fixes {shown(values)}, which is {len(values)} values for {components} components. "
            "Give one for each, or change the number of components."
        )
    return [_candidates([value], allowed, place) for value in values]


def _candidates(values: list[Any], allowed: Range, place: str) -> list[Any]:
    numbers = [value for value in values if value not in (None, "all")]
    for value in numbers:
        if isinstance(value, bool) or not isinstance(value, Real) or not allowed.allows(value):
            raise InputError(f"{place} has the value {shown(value)}. Use {allowed.in_words}.")
    return sorted({allowed.number_type(value) for value in numbers}) + [None] * (len(numbers) < len(values))
