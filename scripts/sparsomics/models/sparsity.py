"""The estimators' shorthand for `keep`, `l1` and `l1_bound`, to and from the forms of `config.grids`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sparsomics.config.grids import PENALTIES, is_by_component
from sparsomics.config.structure import STRENGTHS
from sparsomics.errors import InputError


def as_grid(name: str, argument: Any, blocks: Sequence[str], *, lists_are_grids: bool) -> Any:
    """A sequence has an entry for each block, except that a flat list is one grid where lists are grids.

    Elsewhere a block's list has an entry for each component.
    """
    given = _plain(argument)
    if isinstance(given, list) and len(blocks) > 1:
        is_flat = not isinstance(argument, tuple) and not any(isinstance(e, list | dict) for e in given)
        if not (lists_are_grids and is_flat):
            given = by_block(name, given, blocks)
    if lists_are_grids or is_by_component(given):
        return given
    if isinstance(given, dict):
        return {block: _fixed(entry) for block, entry in given.items()}
    return _fixed(given)


def by_block(name: str, argument: Any, blocks: Sequence[str]) -> dict[str, Any]:
    """One value for all blocks, or a sequence with an entry for each."""
    if not isinstance(argument, list | tuple):
        return dict.fromkeys(blocks, argument)
    if len(argument) != len(blocks):
        raise InputError(f"{name}={argument!r} needs an entry for each of the {len(blocks)} blocks.")
    return dict(zip(blocks, argument, strict=True))


def as_argument(name: str, values: np.ndarray) -> Any:
    """Values (components, blocks) as the plain estimators take them."""
    kind = (PENALTIES | STRENGTHS)[name].number_type
    entries = tuple([None if np.isnan(value) else kind(value) for value in block] for block in values.T)
    return entries[0] if len(entries) == 1 else entries


def _fixed(entry: Any) -> Any:
    return {"by_component": entry} if isinstance(entry, list) else entry


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    return [_plain(entry) for entry in value] if isinstance(value, list | tuple | range) else value
