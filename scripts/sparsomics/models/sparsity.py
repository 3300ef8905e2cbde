"""Between the estimators' `keep`, `l1` and `l1_bound` arguments and the engine's grids."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from sparsomics.errors import InputError
from sparsomics.fitting.study import Grid
from sparsomics.solvers.penalties import NAMES

_ALLOWED = {
    "keep": ("a whole number of at least 1", lambda value: value >= 1 and float(value).is_integer()),
    "l1": ("a number of at least 0", lambda value: 0 <= value < np.inf),
    "l1_bound": ("a fraction above 0 and at most 1", lambda value: 0 < value <= 1),
}


def read_sparsity(model: Any, n_blocks: int, *, lists_are_grids: bool) -> tuple[str, Grid]:
    """The kind of sparsity that the model sets, and its candidates for each block and component."""
    given = [name for name in NAMES if getattr(model, name) is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} are both set. Choose one kind of sparsity.")
    if not given:
        return "keep", [None if lists_are_grids else [[None]] * model.n_components] * n_blocks
    name, argument = given[0], getattr(model, given[0])
    if isinstance(argument, Mapping) and set(argument) != {"by_component"}:
        blocks, by_name = model.block_names(), {str(block): entry for block, entry in argument.items()}
        if unknown := [block for block in by_name if block not in blocks]:
            raise InputError(
                f"{name} names {unknown[0]!r}, which is not one of the blocks: {', '.join(blocks)}."
            )
        by_block = [by_name.get(block) for block in blocks]
    else:
        by_block = [argument] * n_blocks if n_blocks == 1 or not _is_list(argument) else list(argument)
    if len(by_block) != n_blocks:
        raise InputError(f"{name}={argument!r} needs an entry for each of the {n_blocks} blocks.")
    return name, [_candidates(name, own, model.n_components, lists_are_grids) for own in by_block]


def as_argument(name: str, values: np.ndarray) -> Any:
    """Values (components, blocks) as the plain estimators take them."""
    kind = int if name == "keep" else float
    by_block = tuple([None if np.isnan(value) else kind(value) for value in own] for own in values.T)
    return by_block[0] if len(by_block) == 1 else by_block


def _candidates(name: str, entry: Any, n_components: int, lists_are_grids: bool) -> list[list[float | None]]:
    if isinstance(entry, Mapping) and set(entry) == {"by_component"}:
        entry, lists_are_grids = entry["by_component"], False
    values = list(entry) if _is_list(entry) else [entry]
    description, is_allowed = _ALLOWED[name]
    for value in values or [entry]:
        if value is not None and not (
            isinstance(value, Real) and not isinstance(value, bool) and is_allowed(value)
        ):
            raise InputError(
                f"{name} has the value {value!r}. Give {description}, or None to keep everything."
            )
    if lists_are_grids or not _is_list(entry):
        return [values] * n_components
    if len(values) != n_components:
        raise InputError(
            f"{name} lists {len(values)} values for {n_components} components. "
            "Give one a component, or tune a grid with the CV estimator."
        )
    return [[value] for value in values]


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)
