"""Inferring whether a table has its samples in rows or in columns.

The axis whose names match known samples holds them. Failing that, accession numbers decide. The top-left cell
and the values only suggest an answer to the question: many matrices have `sample` above their genes.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from sparsomics.io.ids import near_matches, trimming_pattern
from sparsomics.io.kinds import best_kind
from sparsomics.io.layout import AXES, OTHER_AXIS
from sparsomics.io.problems import ReadError, concerning, some

CHANCE = 0.1  # a match this much weaker than another is put down to chance
LEVEL_MARGIN = 0.25  # of the variance: the means of features explain this much more than those of samples
_SAMPLE_ACCESSION = re.compile(
    r"(TCGA|TARGET|GTEX)[-._].+|(GSM|[SED]R[RSX]|SAM[NED]A?)\d+\b.*|ACH-\d{6}|[ACGT]{14,18}-\d+"
    r"|.+\.(?i:bam|cel|raw|mzml|fastq)(\.gz)?"
)
_FEATURE_ACCESSION = re.compile(
    r"ENS[A-Z]*[GTP]\d{11}.*|cg\d{8}|rs\d{3,}(_\w)?|(chr)?\w{1,2}[:_]\d{3,}[-_]\d{3,}|hsa-.+|MIMAT\d+|.+_at"
    r"|ILMN_\d+|HMDB\d+|[dkpcofgs]__.+"
)
_SAMPLE_WORDS = r"sample|patient|subject|animal|mouse|donor|participant|specimen"
_FEATURE_WORDS = r"gene|symbol|probe|protein|feature|id_ref|otu|asv|metabolite|compound|peak|element|clade"
_CLASSES = re.compile(r"label|class|group|condition|diagnosis|phenotype|treatment", re.IGNORECASE)
_SAMPLE_NAME = re.compile(rf"(?i:{_SAMPLE_WORDS}|cell)[\W_]*\d+.*|S_?\d+")
_FEATURE_NAME = re.compile(rf"(?i:{_FEATURE_WORDS}|mir|prot)[\W_]*\d+")


@dataclass
class Axes:
    """A block's names on each axis, and the heading of its id column."""

    path: str
    names: dict[str, list[str]]
    heading: str
    explained: dict[str, float]
    samples_in: str | None
    top_rows: Sequence[str] = ()

    def _by_names(self, samples: re.Pattern[str], features: re.Pattern[str]) -> str | None:
        def most(pattern: re.Pattern[str], axis: str) -> bool:
            names = self.names[axis][:200]
            return 2 * sum(bool(pattern.fullmatch(name)) for name in names) > len(names)

        found = [axis for axis in AXES if most(samples, axis) or most(features, OTHER_AXIS[axis])]
        return found[0] if len(found) == 1 else None

    @property
    def certain(self) -> str | None:
        """Where names that only samples or only features have put the samples."""
        by_kinds = "columns" if best_kind(self.names["columns"]) else None
        return self._by_names(_SAMPLE_ACCESSION, _FEATURE_ACCESSION) or by_kinds

    @property
    def hint(self) -> str | None:
        """Where any of the names suggest that the samples are."""
        by_heading = "columns" if re.search(_FEATURE_WORDS, self.heading, re.IGNORECASE) else None
        accession = self._by_names(_SAMPLE_ACCESSION, _FEATURE_ACCESSION)
        firsts = {"rows": [*self.top_rows, *self.names["rows"][:1]], "columns": self.names["columns"][:1]}
        by_classes = next(
            (OTHER_AXIS[axis] for axis in AXES if any(map(_CLASSES.fullmatch, firsts[axis]))), None
        )
        return accession or self._by_names(_SAMPLE_NAME, _FEATURE_NAME) or by_classes or by_heading

    def lead(self, axis: str) -> float:
        """How much more the levels differ along `axis` than along the other."""
        return self.explained[axis] - self.explained[OTHER_AXIS[axis]]

    @property
    def likeliest(self) -> str:
        by_level = min(AXES, key=lambda axis: (round(self.lead(axis), 2), len(self.names[axis])))
        by_heading = "rows" if re.search(rf"({_SAMPLE_WORDS}).?id", self.heading, re.IGNORECASE) else None
        return self.hint or (by_level if abs(self.lead("rows")) > LEVEL_MARGIN else by_heading or by_level)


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
        if progress:
            continue
        for axes in undecided.values():
            axes.samples_in = axes.certain
        if not any(axes.samples_in for axes in undecided.values()):
            # The others follow from the block that is asked about, so it is the one with the most evidence.
            name = max(undecided, key=lambda name: (bool(blocks[name].hint), abs(blocks[name].lead("rows"))))
            axes = blocks[name]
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
    if hints := {axes.hint == axis for axes, axis in shared_axes if axes.hint}:
        return False in hints
    # Different assays name their features differently, but one study numbers its samples in one way.
    first, second = (
        {re.sub(r"\d+", "0", name) for name in axes.names[OTHER_AXIS[axis]][:200]}
        for axes, axis in shared_axes
    )
    alike = 2 * len(first & second) > len(first | second)
    return alike or all(axes.lead(axis) > LEVEL_MARGIN for axes, axis in shared_axes)


def _undecided(axes: Axes, known: list[str], others: list[Axes]) -> ReadError:
    rows, columns = axes.names["rows"], axes.names["columns"]
    elsewhere = known or sorted(
        {name for other in others for names in other.names.values() for name in names}
    )
    found = [axis for axis in AXES if matches(axes.names[axis], elsewhere)]
    source = f"the other files' sample ids ({some(known)})" if known else "names in the other blocks"
    mostly = [axis for axis in AXES if 2 * _loose(axes.names[axis], known) > len(axes.names[axis])]
    guess = mostly[0] if len(mostly) == 1 else axes.likeliest
    if not elsewhere:
        cause = "there is no sample sheet or other block to show where the samples are"
    elif not found:
        cause = f"no samples are shared: neither the rows nor the columns match {source}"
    elif len(found) == 2:
        cause = f"both the rows and the columns match {source}"
    else:
        cause = f"only the {found[0]} match {source}, and they may be features, with no samples shared"
        guess = (
            axes.hint or OTHER_AXIS[found[0]]
        )  # the answer that stops the run, not one that invents a result
    remedy = "Check the ids and `id_column`, or set" if elsewhere and len(found) < 2 else "Set"
    return ReadError(
        f"{cause}. The rows are {some(rows)}; the columns are {some(columns)}. "
        f"{remedy} `samples_in: {guess}` (the likelier) or `samples_in: {OTHER_AXIS[guess]}`.",
        samples_in=guess,
    )
