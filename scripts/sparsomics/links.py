"""The objective of a sparse PLS: what is linked, how strongly, and by what. Standard library only."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import inf, prod
from numbers import Real
from typing import Any

from sparsomics import defaults
from sparsomics.errors import InputError

Matrix = list[list[float]]
WEIGHTINGS = ("equal", "size")


def link_matrix(names: Sequence[Any], links: Any, *, has_outcome: bool) -> Matrix:
    """The links between blocks. Any outcome is one more block, the last, with a link of 1 to every other.

    `links` is None for the default, a number for every pair, or a list of [a, b] and [a, b, strength].
    """
    if links is None:
        links = defaults.LINK_BESIDE_OUTCOME if has_outcome else 1
    if isinstance(links, Real):
        links = [(a, b, _number(links, "links")) for a, b in combinations(names, 2)]
    matrix = [[0.0] * len(names) for _ in names]
    seen: set[tuple[int, int]] = set()
    for link in [links] if isinstance(links, str | Mapping) else links:
        if isinstance(link, str | Mapping | Real) or len(link) not in (2, 3):
            raise InputError(f"links has {link!r}. Give a number, or a list of [a, b] and [a, b, strength].")
        a, b = (_position(name, names, "links") for name in link[:2])
        if a == b or {(a, b), (b, a)} & seen:
            fault = "to itself" if a == b else f"to {link[1]!r} twice"
            raise InputError(f"links joins {link[0]!r} {fault}. Name each pair of different blocks once.")
        seen.add((a, b))
        matrix[a][b] = matrix[b][a] = _number(link[2], "links") if len(link) == 3 else 1.0
    if has_outcome:
        return [*([*row, 1.0] for row in matrix), [1.0] * len(names) + [0.0]]
    if apart := unreached(matrix):
        raise InputError(
            f"links has no path from {names[0]!r} to {names[apart[0]]!r}. Link them, or leave a block out."
        )
    return matrix


def unreached(matrix: Matrix) -> list[int]:
    """The blocks to which no path of links leads from the first."""
    reached = [0]
    for block in reached:
        reached += [other for other, link in enumerate(matrix[block]) if link and other not in reached]
    return [block for block in range(len(matrix)) if block not in reached]


def block_weights(names: Sequence[Any], weighting: Any, widths: Sequence[int]) -> list[float]:
    """A factor for each block's links, with a geometric mean of 1. `widths` are after filtering.

    "size" gives every standardised block the same total variance. A block that a mapping omits has weight 1.
    """
    if isinstance(weighting, Mapping):
        weights = [1.0] * len(names)
        for name, weight in weighting.items():
            if not _number(weight, "weighting"):
                raise InputError(f"weighting gives {name!r} no weight. Leave the block out instead.")
            weights[_position(name, names, "weighting")] = float(weight)
    elif weighting in WEIGHTINGS:
        weights = [width**-0.5 if weighting == "size" else 1.0 for width in widths]
    else:
        raise InputError(f"weighting is {weighting!r}. Use equal, size, or a mapping of blocks to numbers.")
    mean = prod(weight ** (1 / len(weights)) for weight in weights)
    return [weight / mean for weight in weights]


def cca_ridge(objective: Any, ridge: Any, penalty: str, deflation: str) -> float | str | None:
    """What the engine takes: None to maximise covariance, or else the ridge."""
    if objective not in ("covariance", "correlation"):
        raise InputError(f"objective is {objective!r}. Choose covariance or correlation.")
    if objective == "covariance":
        if ridge != "auto":
            raise InputError("ridge applies only when the objective is correlation. Remove it, or set that.")
        return None
    if penalty != "keep":
        raise InputError(f"The objective correlation counts features, and takes no {penalty}. Use keep.")
    if deflation == "cross_covariance":
        raise InputError("The objective correlation has no deflation cross_covariance. Use canonical.")
    if ridge != "auto" and _number(ridge, "ridge") > 1:
        raise InputError(f"ridge is {ridge!r}. Use auto, or a number from 0 to 1.")
    return ridge if ridge == "auto" else float(ridge)


def _position(name: Any, names: Sequence[Any], key: str) -> int:
    known = [str(block) for block in names]
    if str(name) not in known:
        raise InputError(f"{key} names {name!r}, which is not one of the blocks: {', '.join(known)}.")
    return known.index(str(name))


def _number(value: Any, key: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < inf:
        raise InputError(f"{key} has the value {value!r}. Use a number of 0 or more.")
    return float(value)
