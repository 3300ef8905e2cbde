"""Where each of a block's cells goes: its samples and features sorted, less those that are left out."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import dropwhile, filterfalse, takewhile

import numpy as np

from sparsomics.cohort.annotation import annotate, flagged, rank_column
from sparsomics.cohort.sheet import Sheet
from sparsomics.io.ids import dates_among, keep_apart, later_repeats, require_unique
from sparsomics.io.layout import Dropped, Layout
from sparsomics.io.options import BlockOptions
from sparsomics.io.problems import ReadError, find_column, needs, setting, some
from sparsomics.wording import counted

_SUMMARY = re.compile(
    r"(grand )?totals?|sum|mean|average|(\w+ )?[lu]?lo[dq]|missing (data|freq).*", re.IGNORECASE
)
_STATISTIC = re.compile(rf"{_SUMMARY.pattern}|median|min|max|sd|std|stdev|sem|cv", re.IGNORECASE)
# HTSeq, STAR, MetaPhlAn and HUMAnN list the reads that they could not assign as if they were features.
_UNASSIGNED = re.compile(
    r"__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(unmapped|multimapping|noFeature|ambiguous)|(UNMAPPED|UNINTEGRATED|UNGROUPED)(\|.*)?|UNCLASSIFIED|UNKNOWN"
)
_CONTROL = re.compile(
    r"(\w+[\W_])?(blank|blk|p?qc|qc_?pool|pool(ed)?(_?qc)?|ntc|buffer|calibrator|solvent|control_sample\w*)"
    r"([\W_]*\d++[a-z]?|[\W_]+[a-z])*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Ids:
    """The samples of a block's files in turn, as `written` and in the cohort's spelling.

    `excluded` are the ids that the config leaves out of every block.
    """

    written: list[str]
    matched: list[str]
    excluded: Collection[str] = ()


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
    assay: str | None


def make_plan(
    layouts: list[Layout], ids: Ids, options: BlockOptions, sheet: Sheet | None, assay: str | None = None
) -> BlockPlan:
    first = layouts[0]
    options = options.with_defaults(first.settings)
    notes = list(dict.fromkeys(note for layout in layouts for note in layout.notes))
    dropped = list(dict.fromkeys(entry for layout in layouts for entry in layout.dropped))
    controls = {sample for layout in layouts for sample in layout.controls}
    sample_reasons = _samples_left_out(ids, options, sheet, controls)
    kept = {at: sample for at, sample in enumerate(ids.matched) if at not in sample_reasons}
    _check_samples(kept, ids, options)

    names = _feature_names(first)
    annotation = annotate(first, options)
    annotation["label"] = [label or name for label, name in zip(annotation["label"], names, strict=True)]
    feature_reasons = {names[at]: f"flagged in {name!r}" for at, name in flagged(annotation, options).items()}
    feature_reasons |= dict.fromkeys(filter(_UNASSIGNED.fullmatch, names), "unassigned reads")
    feature_reasons |= dict.fromkeys(_summaries(names), "summary of the others")
    feature_reasons |= _features_left_out(names, annotation, options)
    assay = "taxa" if rank_column(annotation) else assay
    dropped += dict.fromkeys(
        Dropped("sample", ids.matched[at], why) for at, why in sorted(sample_reasons.items())
    )
    dropped += [Dropped("feature", *entry) for entry in feature_reasons.items()]
    notes += _notes_on_names(first.features, names, annotation["label"])

    samples = sorted(kept.values())
    order = sorted(
        (at for at, name in enumerate(names) if name not in feature_reasons), key=names.__getitem__
    )
    features = [names[at] for at in order]
    if not samples or not features:
        reasons = some(sorted({entry.reason for entry in dropped}), 9)
        raise ReadError(f"no {'features' if samples else 'samples'} are left. Dropped as: {reasons}.")
    all_rows = _places(ids.matched, samples)
    all_rows[list(sample_reasons)] = -1
    sample_places = np.split(all_rows, np.cumsum([len(layout.samples) for layout in layouts[:-1]], dtype=int))
    places = []
    for layout, rows in zip(layouts, sample_places, strict=True):
        listed = names if layout is first else _feature_names(layout)
        if layout is not first and (odd := sorted(set(listed) ^ set(names))):
            raise ReadError(
                f"{layout.path} and {first.path} do not have the same features: only one has {some(odd)}. "
                "Narrow `path` to files from one pipeline."
            )
        places.append((rows, _places(listed, features)))
    annotation = {heading: [cells[at] for at in order] for heading, cells in annotation.items()}
    return BlockPlan(options, layouts, samples, features, places, annotation, dropped, notes, assay)


def _feature_names(layout: Layout) -> list[str]:
    return keep_apart([name.strip() for name in layout.features])


def _summaries(names: list[str]) -> list[str]:
    """The last names, from a Total or Mean on. MAX or SD alone could be a gene or a sample."""
    statistics = list(takewhile(_STATISTIC.fullmatch, reversed(names)))[::-1]
    return list(dropwhile(lambda name: not _SUMMARY.fullmatch(name), statistics))


def _places(names: list[str], kept: list[str]) -> np.ndarray:
    index = {name: place for place, name in enumerate(kept)}
    return np.array([index.get(name, -1) for name in names], np.int32)


def _samples_left_out(
    ids: Ids, options: BlockOptions, sheet: Sheet | None, controls: Collection[str]
) -> dict[int, str]:
    """The reasons, by position, since an id that is left out need not be unique."""
    excluded = [str(sample) for sample in options.exclude_samples or ()]
    if unknown := sorted(set(excluded).difference(ids.written, ids.matched)):
        raise ReadError(
            f"`exclude_samples` lists {some(unknown)}, but the ids here are {some(ids.matched)}. Correct it."
        )
    unwanted, summaries = {*excluded, *ids.excluded}, _summaries(ids.matched)
    listed = set(sheet.ids if sheet else ())
    reasons = {}
    for at, (written, sample) in enumerate(zip(ids.written, ids.matched, strict=True)):
        if written in unwanted or sample in unwanted:
            reasons[at] = "listed in exclude_samples"
        elif not sample.strip():
            place = f"the one after {ids.matched[at - 1]!r}" if at else "the first"
            raise needs(
                f"a sample has values but no id: {place}. Name it, or check `id_column`.",
                " to leave it out",
                exclude_samples=[*excluded, sample],
            )
        elif sample in summaries:
            reasons[at] = "summary of the others"
        elif written in controls:
            reasons[at] = "control sample"
        elif sheet and sample not in listed and (not sheet.keep_unlisted or sheet.lacks(sample)):
            reasons[at] = "not in the sample sheet"
        elif sheet and (column := sheet.lacks(sample)):
            reasons[at] = f"no value for {column!r}"
    return reasons


def _check_samples(kept: dict[int, str], ids: Ids, options: BlockOptions) -> None:
    """Stop on blanks and pools, which make a pattern in every block, and on repeated ids."""
    excluded = list(options.exclude_samples or ())
    controls = [sample for sample in kept.values() if _CONTROL.fullmatch(sample)]
    if options.exclude_samples is None and 0 < len(controls) < len(kept) / 2:
        raise needs(
            f"{some(controls)} seem to be blanks or quality controls.",
            ", or `exclude_samples: []` if they are samples of the study",
            exclude_samples=list(dict.fromkeys(controls)),
        )
    if repeats := later_repeats({ids.written[at]: sample for at, sample in kept.items()}):
        raise needs(
            f"sample ids are repeated once they are cut or matched, as for {some(repeats)}.",
            " to keep the first of each by name, or check `id_pattern`",
            exclude_samples=[*excluded, *repeats],
        )
    require_unique(list(kept.values()))


def _features_left_out(
    names: list[str], annotation: dict[str, list[str]], options: BlockOptions
) -> dict[str, str]:
    excluded = [str(name) for name in options.exclude_features or ()]
    if unknown := sorted(set(excluded) - set(names)):
        raise ReadError(
            f"`exclude_features` lists {some(unknown)}, but the features are {some(names)}. Correct it."
        )
    reasons = dict.fromkeys(excluded, "listed in exclude_features")
    if selection := options.select_features:
        if isinstance(selection, str):
            others = list(filterfalse(re.compile(selection).search, names))
        else:
            columns = {
                key: list(annotation.values())[find_column(list(annotation), key, "select_features")]
                for key in selection
            }
            others = [
                name
                for at, name in enumerate(names)
                if any(columns[key][at].strip() != str(cell) for key, cell in selection.items())
            ]
        if len(others) == len(names):
            pattern = setting("select_features", selection)
            raise ReadError(f"{pattern} matches no feature. There are {some(names)}.")
        reasons |= dict.fromkeys(others, "not matched by select_features")
    return reasons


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
