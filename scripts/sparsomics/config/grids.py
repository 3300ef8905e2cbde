"""A stage's sparsity: from the config's forms to candidates for each block and component."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sparsomics import defaults
from sparsomics.config.messages import shown, suggestion
from sparsomics.errors import InputError

# For each penalty: the values that it allows, those in words, and their type.
PENALTIES: dict[str, tuple[Callable[[float], bool], str, type]] = {
    "keep": (lambda value: value >= 1 and value == int(value), "whole numbers of 1 or more", int),
    "l1": (lambda value: value >= 0, "numbers of 0 or more", float),
    "l1_bound": (lambda value: 0 < value <= 1, "fractions above 0 and at most 1", float),
}


def stage_settings(stage: str, section: Mapping[str, Any], blocks: Sequence[str]) -> dict[str, Any]:
    """A stage's section with the shared defaults, and `penalty` and `grid` in place of its grid.

    `grid` is None where the counts are to be chosen. Otherwise it gives each of `blocks` a sorted
    list of candidates for each component, in which None keeps every feature.
    """
    given = [name for name in PENALTIES if section.get(name, "auto") != "auto"]
    if len(given) > 1:
        raise InputError(f"{stage} sets both {given[0]} and {given[1]}. Keep one of them.")
    if not given and ("l1" in section or "l1_bound" in section):
        raise InputError(
            f"{stage} can only choose counts by itself. Give l1 or l1_bound numbers, or leave it out."
        )
    penalty = given[0] if given else "keep"
    by_block = _by_block(section[penalty], blocks, f"{stage}.{penalty}") if given else {}
    fixed = [entry["by_component"] for entry in by_block.values() if isinstance(entry, dict)]
    components = section.get("components", len(fixed[0]) if fixed else defaults.COMPONENTS)
    for values in fixed:
        if len(values) != components:
            raise InputError(
                f"{stage}.{penalty} has by_component {shown(values)} for {components} components. "
                f"Give one value for each, or change {stage}.components."
            )
    grid = {name: _by_component(entry, components, stage, penalty) for name, entry in by_block.items()}
    return {
        "n_starts": "auto",
        "tol": defaults.TOLERANCE,
        "max_iter": defaults.MAX_ITERATIONS,
        **{key: value for key, value in section.items() if key not in PENALTIES},
        "components": components,
        "penalty": penalty,
        "grid": grid or None,
    }


def for_blocks(settings: Mapping[str, Any], kind: str, blocks: Sequence[str]) -> dict[str, Any]:
    """A stage's settings narrowed to one analysis, so that no other block's grid can rerun it."""
    grid = settings["grid"] and {name: settings["grid"][name] for name in blocks}
    return {**settings, "kind": kind, "blocks": list(blocks), "grid": grid}


def require_block(name: str, blocks: Sequence[str], place: str) -> None:
    """Refuse a name that is not a block's."""
    if name not in blocks:
        raise InputError(f"{place} names {name!r}, which is not a block. {suggestion(name, blocks)}")


def _by_block(grid: Any, blocks: Sequence[str], place: str) -> dict[str, Any]:
    if not isinstance(grid, dict) or list(grid) == ["by_component"]:
        return dict.fromkeys(blocks, grid)
    for name in grid:
        require_block(name, blocks, place)
    return {name: grid.get(name) for name in blocks}


def _by_component(entry: Any, components: int, stage: str, penalty: str) -> list[list[Any]]:
    if isinstance(entry, dict):
        return [_candidates([value], stage, penalty) for value in entry["by_component"]]
    return [_candidates(entry if isinstance(entry, list) else [entry], stage, penalty)] * components


def _candidates(values: list[Any], stage: str, penalty: str) -> list[Any]:
    allows, allowed, number_type = PENALTIES[penalty]
    numbers = [value for value in values if value not in (None, "all")]
    for value in numbers:
        if not allows(value):
            raise InputError(f"{stage}.{penalty} has the value {shown(value)}. Use {allowed}.")
    return sorted({number_type(value) for value in numbers}) + [None] * (len(numbers) < len(values))
