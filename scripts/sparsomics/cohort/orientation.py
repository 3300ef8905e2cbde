"""Inferring whether a table has its samples in rows or in columns, from the names that files share."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from sparsomics.io.ids import near_matches, trimming_pattern
from sparsomics.io.problems import ReadError, concerning, some

AXES = ("rows", "columns")
OTHER_AXIS = {"rows": "columns", "columns": "rows"}
CHANCE = 0.1  # a match this much weaker than another is put down to chance
_SAMPLE_HEADING = re.compile(r"sample|patient|subject|barcode|cell|animal|mouse|donor|participant|specimen")
_FEATURE_HEADING = re.compile(r"gene|symbol|probe|protein|feature|id_ref|otu|asv|metabolite|peak|element")


@dataclass
class Axes:
    """A block's names on each axis, and the heading of its id column."""

    path: str
    names: dict[str, list[str]]
    heading: str
    explained: dict[str, float]
    samples_in: str | None

    @property
    def hint(self) -> str | None:
        """Where the id column's heading says that the samples are."""
        sample, feature = (
            bool(words.search(self.heading.lower())) for words in (_SAMPLE_HEADING, _FEATURE_HEADING)
        )
        return None if sample == feature else "rows" if sample else "columns"


def _exact(a: Sequence[str], b: Sequence[str]) -> int:
    return len(set(a).intersection(b))


def _loose(a: Sequence[str], b: Sequence[str]) -> int:
    return _exact(a, b) + len(near_matches(a, b))


def _trimmed(a: Sequence[str], b: Sequence[str]) -> int:
    found = trimming_pattern(a, b) or trimming_pattern(b, a)
    return _exact(a, b) + (len(found[1]) if found else 0)


# The looser ways are tried only where the stricter find nothing.
WAYS = (_exact, _loose, _trimmed)


def _shared(way: Callable[..., int], a: Sequence[str], b: Sequence[str]) -> int:
    """The number of names in common, or 0 for a stray one or two."""
    count = way(a, b)
    return count if count >= 3 or 2 * count > min(len(a), len(b)) else 0


def matches(names: Sequence[str], known: Sequence[str]) -> bool:
    return any(_shared(way, names, known) for way in WAYS)


def orient(blocks: dict[str, Axes], sheet_ids: Collection[str]) -> None:
    """Fill in each block's `samples_in`, or stop where the names do not settle it."""
    while undecided := {name: axes for name, axes in blocks.items() if axes.samples_in is None}:
        known = sorted(
            set(sheet_ids).union(*(b.names[b.samples_in] for b in blocks.values() if b.samples_in))
        )
        if known:
            progress = any([_by_known_samples(axes, known) for axes in undecided.values()])  # noqa: C419
        else:
            progress = any(_by_each_other(a, b) for a, b in combinations(undecided.values(), 2))
        if not progress:
            name, axes = next(iter(undecided.items()))
            with concerning(axes.path, name):
                raise _undecided(axes, known, [other for other in blocks.values() if other is not axes])


def _by_known_samples(axes: Axes, known: list[str]) -> bool:
    for way in WAYS:
        counts = {axis: _shared(way, axes.names[axis], known) for axis in AXES}
        # Shares of the axis, so that Entrez ids do not compete with samples numbered 1 to 40.
        share = {axis: counts[axis] / max(1, len(axes.names[axis])) for axis in AXES}
        best = max(AXES, key=share.__getitem__)
        if counts[best]:
            if share[OTHER_AXIS[best]] < CHANCE * share[best]:
                axes.samples_in = best
            break
    return axes.samples_in is not None


def _by_each_other(a: Axes, b: Axes) -> bool:
    def share(way: Callable[..., int], axis_a: str, axis_b: str) -> float:
        first, second = a.names[axis_a], b.names[axis_b]
        return _shared(way, first, second) / max(1, min(len(first), len(second)))

    for way in WAYS:
        shares = {pair: share(way, *pair) for pair in product(AXES, AXES)}
        axis_a, axis_b = best = max(shares, key=shares.__getitem__)
        if not shares[best]:
            continue
        rivals = [value for pair, value in shares.items() if pair != best]
        rivals += [share(other, OTHER_AXIS[axis_a], OTHER_AXIS[axis_b]) for other in WAYS]
        if max(rivals) >= CHANCE * shares[best] or _may_be_features([(a, axis_a), (b, axis_b)]):
            return False
        a.samples_in, b.samples_in = best
        return True
    return False


def _may_be_features(shared_axes: list[tuple[Axes, str]]) -> bool:
    """Two tables of the same genes with no sample in common also match on just one axis."""
    hints = {axes.hint == axis for axes, axis in shared_axes if axes.hint}
    if hints:
        return False in hints
    return all(axes.explained[axis] > 0.5 + axes.explained[OTHER_AXIS[axis]] for axes, axis in shared_axes)


def _undecided(axes: Axes, known: list[str], others: list[Axes]) -> ReadError:
    rows, columns = axes.names["rows"], axes.names["columns"]
    elsewhere = known or sorted(
        {name for other in others for names in other.names.values() for name in names}
    )
    found = [axis for axis in AXES if matches(axes.names[axis], elsewhere)]
    source = f"the other files' sample ids ({some(known)})" if known else "names in the other blocks"
    if not elsewhere:
        cause = "there is no sample sheet or other block to show where the samples are"
    elif not found:
        cause = f"no samples are shared: neither the rows nor the columns match {source}"
    elif len(found) == 2:
        cause = f"both the rows and the columns match {source}"
    else:
        cause = f"only the {found[0]} match {source}, and they may be features, with no samples shared"
    remedy = "Check the ids and `id_column`, or set" if elsewhere and len(found) < 2 else "Set"
    mostly = [axis for axis in AXES if 2 * _loose(axes.names[axis], known) > len(axes.names[axis])]
    guess = mostly[0] if len(mostly) == 1 else axes.hint or min(AXES, key=axes.explained.__getitem__)
    return ReadError(
        f"{cause}. The rows are {some(rows)}; the columns are {some(columns)}. "
        f"{remedy} `samples_in: {guess}` (the likelier) or `samples_in: {OTHER_AXIS[guess]}`.",
        samples_in=guess,
    )
