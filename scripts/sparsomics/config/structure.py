"""The settings of structured sparsity: their ranges, their defaults and which of them go together."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

from sparsomics import defaults
from sparsomics.config.grids import COUNTS, Range, by_block, by_component, is_by_component
from sparsomics.errors import InputError

# For each setting and block, the candidates of each component. None, which is off, comes first.
Strengths = Mapping[str, Mapping[str, Sequence[Sequence[float | None]]]]

STRENGTHS = {
    "keep_groups": COUNTS,
    "smoothness": Range(lambda value: 0 <= value <= 1000, "numbers from 0 to 1000", float),
    "angular": Range(lambda value: 0 <= value <= 1, "numbers from 0 (no cost) to 1 (orthogonal)", float),
    "max_weight": Range(lambda value: 0 < value <= 1, "numbers above 0 and at most 1", float),
}
# The key of a block that a setting works on, and the candidates that such a block gets unasked.
SOURCES = {"keep_groups": "feature_groups", "smoothness": "graph"}
_AUTOMATIC = {"keep_groups": defaults.GROUP_LADDER, "smoothness": defaults.SMOOTHNESS_LADDER}

_OTHER_SOLVERS = ("constraint", "ridge", "objective: correlation")
_NOT_WITH = {
    "keep_groups": _OTHER_SOLVERS,
    "smoothness": _OTHER_SOLVERS,
    "max_weight": (*_OTHER_SOLVERS, "l1_bound"),
    "angular": (*_OTHER_SOLVERS, "max_weight", "nonnegative", "l1_bound"),
    "shared_features": (*_OTHER_SOLVERS, "keep_groups", "smoothness", "angular", "max_weight", "nonnegative"),
    "nonnegative": ("objective: correlation",),
}


def is_gmt(feature_groups: Any) -> bool:
    """Whether it names a file. Anything else names a column of the annotation."""
    return str(feature_groups).lower().endswith((".gmt", ".gmt.gz", ".gmt.txt"))


def structure_paths(block: Mapping[str, Any]) -> list[str]:
    """The files that a block's `feature_groups` and `graph` name."""
    groups, graph = block.get("feature_groups"), block.get("graph")
    return [str(groups)] * is_gmt(groups) + [str(graph)] * isinstance(graph, str)


def read_strengths(
    options: Mapping[str, Any], declared: Mapping[str, Sequence[str]], components: int, place: str
) -> Strengths:
    """`declared` lists, for each block, those of `feature_groups` and `graph` that it has."""
    strengths = {}
    for name, allowed in STRENGTHS.items():
        given, key, source = options.get(name, "auto"), f"{place}.{name}", SOURCES.get(name)
        able = [block for block, sources in declared.items() if source is None or source in sources]
        if given == "auto":
            given = {block: [None, *_AUTOMATIC.get(name, ())] for block in able}
        grids = {
            block: [_off_first(values) for values in by_component(entry, components, allowed, key)]
            for block, entry in by_block(given, list(declared), key).items()
        }
        wanted = [block for block, grid in grids.items() if any(map(any, grid))]
        # One value for all blocks is meant for those that can take it.
        is_for_all = able and (not isinstance(given, dict) or is_by_component(given))
        if (unable := [block for block in wanted if block not in able]) and not is_for_all:
            raise InputError(f"{key} is set, but the block {unable[0]!r} has no `{source}`. Give it one.")
        if found := {block: grids[block] for block in wanted if block in able}:
            strengths[name] = found
    return strengths


def refuse_combinations(settings: Sequence[str], place: str) -> None:
    """`settings` names those that are in use."""
    for name in settings:
        if other := next((other for other in _NOT_WITH.get(name, ()) if other in settings), None):
            source = (
                f" (which a block's `{SOURCES[name]}` turns on, and `all` off)" if name in SOURCES else ""
            )
            raise InputError(f"{place} cannot combine {name}{source} with {other}. Leave one of them out.")


def refuse_unmet_bound(bounds: Sequence[float | None], count: float | None, what: str) -> None:
    """Unit weights on `count` features, which `what` describes, must be able to stay within each bound."""
    bound = min(filter(None, bounds), default=1)
    if count is not None and count < (fewest := ceil(bound**-2 - 1e-9)):
        raise InputError(
            f"max_weight is {bound:g}, which weights of unit length meet only with {fewest:,} or more "
            f"features, but {what} {count:,}. Raise max_weight to at least {ceil(1e3 * count**-0.5) / 1e3}."
        )


def _off_first(values: Sequence[float | None]) -> list[float | None]:
    strengths = [value for value in values if value]
    return [*[None] * (len(strengths) < len(values)), *strengths]
