"""Where each of a block's cells goes: its samples and features sorted, less those that are left out."""

import re
from dataclasses import dataclass
from itertools import dropwhile, takewhile

import numpy as np

from sparsomics.cohort.annotation import annotate, flagged
from sparsomics.cohort.sheet import Sheet
from sparsomics.io.ids import dates_among, keep_apart, require_unique
from sparsomics.io.layout import Dropped, Layout
from sparsomics.io.options import BlockOptions
from sparsomics.io.problems import ReadError, needs, some
from sparsomics.wording import counted

_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)
_STATISTIC = re.compile(rf"{_SUMMARY.pattern}|median|min|max|sd|std|stdev|sem|cv", re.IGNORECASE)
# HTSeq and STAR list the reads that they could not assign as if they were genes.
_UNASSIGNED = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"
)


@dataclass
class BlockPlan:
    """`places` gives, for each layout, the position of each of its samples and features, or -1."""

    options: BlockOptions
    layouts: list[Layout]
    samples: list[str]
    features: list[str]
    places: list[tuple[np.ndarray, np.ndarray]]
    annotation: dict[str, list[str]]
    dropped: list[Dropped]
    notes: list[str]


def make_plan(layouts: list[Layout], ids: list[str], options: BlockOptions, sheet: Sheet | None) -> BlockPlan:
    """`ids` are the samples of all the layouts in turn, in the cohort's spelling."""
    first = layouts[0]
    require_unique([sample for sample in ids if sample.strip()])
    notes = list(dict.fromkeys(note for layout in layouts for note in layout.notes))
    dropped = list(dict.fromkeys(entry for layout in layouts for entry in layout.dropped))
    sample_reasons = _samples_left_out(ids, options, sheet)

    names = _feature_names(first)
    annotation = annotate(first, options)
    annotation["label"] = [label or name for label, name in zip(annotation["label"], names, strict=True)]
    feature_reasons = {names[at]: f"flagged in {name!r}" for at, name in flagged(annotation, options).items()}
    feature_reasons |= dict.fromkeys(filter(_UNASSIGNED.fullmatch, names), "unassigned reads")
    feature_reasons |= dict.fromkeys(_summaries(names), "summary of the others")
    dropped += [Dropped("sample", *entry) for entry in sample_reasons.items()]
    dropped += [Dropped("feature", *entry) for entry in feature_reasons.items()]
    notes += _notes_on_names(first.features, names, annotation["label"])

    samples = sorted(set(ids) - sample_reasons.keys())
    order = sorted(
        (at for at, name in enumerate(names) if name not in feature_reasons), key=names.__getitem__
    )
    features = [names[at] for at in order]
    if not samples or not features:
        reasons = some(sorted({entry.reason for entry in dropped}), 9)
        raise ReadError(f"no {'features' if samples else 'samples'} are left. Dropped as: {reasons}.")
    sample_places = np.split(
        _places(ids, samples), np.cumsum([len(layout.samples) for layout in layouts[:-1]], dtype=int)
    )
    places = []
    for layout, rows in zip(layouts, sample_places, strict=True):
        own = names if layout is first else _feature_names(layout)
        if layout is not first and (odd := sorted(set(own) ^ set(names))):
            raise ReadError(
                f"{layout.path} and {first.path} do not have the same features: only one has {some(odd)}. "
                "Narrow `path` to files from one pipeline."
            )
        places.append((rows, _places(own, features)))
    annotation = {heading: [cells[at] for at in order] for heading, cells in annotation.items()}
    return BlockPlan(options, layouts, samples, features, places, annotation, dropped, notes)


def _feature_names(layout: Layout) -> list[str]:
    return keep_apart([name.strip() for name in layout.features])


def _summaries(names: list[str]) -> list[str]:
    """The last names, from a Total or Mean on. MAX or SD alone could be a gene or a sample."""
    statistics = list(takewhile(_STATISTIC.fullmatch, reversed(names)))[::-1]
    return list(dropwhile(lambda name: not _SUMMARY.fullmatch(name), statistics))


def _places(names: list[str], kept: list[str]) -> np.ndarray:
    index = {name: place for place, name in enumerate(kept)}
    return np.array([index.get(name, -1) for name in names], np.int32)


def _samples_left_out(ids: list[str], options: BlockOptions, sheet: Sheet | None) -> dict[str, str]:
    excluded = [str(sample) for sample in options.exclude_samples or ()]
    if unknown := sorted(set(excluded) - set(ids)):
        raise ReadError(
            f"`exclude_samples` lists {some(unknown)}, but the ids here are {some(ids)}. Correct it."
        )
    if blank := [at for at, sample in enumerate(ids) if not sample.strip() and sample not in excluded]:
        place = f"the one after {ids[blank[0] - 1]!r}" if blank[0] else "the first"
        raise needs(
            f"a sample has values but no id: {place}. Name it, or check `id_column`.",
            " to leave it out",
            exclude_samples=[*excluded, ids[blank[0]]],
        )
    reasons = {}
    if sheet is not None:
        listed = set(sheet.ids)
        for sample in ids:
            if column := sheet.lacks(sample):
                reasons[sample] = (
                    f"no value for {column!r}" if sample in listed else "not in the sample sheet"
                )

    reasons |= dict.fromkeys(_summaries(ids), "summary of the others")
    return reasons | dict.fromkeys(excluded, "listed in exclude_samples")


def _notes_on_names(written: list[str], names: list[str], labels: list[str]) -> list[str]:
    notes = []
    if renamed := [name for name, old in zip(names, written, strict=True) if name != old.strip()]:
        notes.append(
            f"Kept apart {counted(len(renamed), 'repeated or blank feature name')}: {some(renamed)}."
        )
    if dates := dates_among(dict.fromkeys([*written, *labels])):
        notes.append(
            f"A spreadsheet seems to have turned {counted(len(dates), 'feature name')} into dates: "
            f"{some(dates, 5)}. Restore them from the original file."
        )
    return notes
