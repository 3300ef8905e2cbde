"""The sample sheet, and the design columns that fits read from it."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import isfinite, isnan
from typing import Any

from sparsomics.design.codes import codes_groups
from sparsomics.design.events import names_event, names_time, read_events
from sparsomics.io.ids import apply_pattern, keep_apart, near_matches, require_unique
from sparsomics.io.layout import Columns
from sparsomics.io.numbers import NUMBER_LIKE, Notation
from sparsomics.io.options import SheetOptions
from sparsomics.io.problems import ReadError, find_column, needs, setting, some
from sparsomics.io.records import GAP
from sparsomics.io.table import PREVIEW_ROWS
from sparsomics.wording import counted

_ID_HEADING = re.compile(r"#?sample[\W_]*(id|name|identifier)?", re.IGNORECASE)


@dataclass(frozen=True)
class SheetColumn:
    """Floats if `numeric`, otherwise text, by sample id. Missing values are left out."""

    numeric: bool
    values: dict[str, Any]

    def of(self, samples: Sequence[str]) -> dict[str, Any]:
        return {"numeric": self.numeric, "values": [self.values.get(sample) for sample in samples]}


@dataclass
class Sheet:
    ids: list[str]
    id_column: str
    columns: dict[str, SheetColumn]
    subject: str | None = None
    covariates: list[str] = field(default_factory=list)
    study: str | None = None  # it is one of the covariates too
    outcome: str | None = None
    event: str | None = None  # if the outcome is the time to one
    notes: list[str] = field(default_factory=list)
    # For each column in which no cell repeats, the sample that each cell belongs to.
    aliases: dict[str, dict[str, str]] = field(default_factory=dict)
    keep_unlisted: bool = False  # whether samples that the sheet lacks are analysed

    @property
    def designed(self) -> set[str | None]:
        """The columns that are the outcome or a covariate."""
        return {self.outcome, self.event, *self.covariates}

    def aliases_in(self, column: str) -> dict[str, str]:
        name = list(self.columns)[find_column(list(self.columns), column, "match_column")]
        if name not in self.aliases:
            raise ReadError(f"`match_column` names {name!r}, whose values repeat. Give each sample its own.")
        return self.aliases[name]

    def lacks(self, sample: str) -> str | None:
        """The subject or covariate without which this sample cannot be resampled or adjusted."""
        needed = [*self.covariates, self.subject] if self.subject else self.covariates
        return next((name for name in needed if sample not in self.columns[name].values), None)

    def design(self, samples: Sequence[str]) -> dict[str, Any]:
        """The design columns for `samples`, as `prepared.load_design` reads them."""
        return {
            "subject": self.columns[self.subject].of(samples) if self.subject else None,
            "covariates": {name: self.columns[name].of(samples) for name in self.covariates},
            "study": self.study,
            "outcome": self.columns[self.outcome].of(samples) if self.outcome else None,
            "event": self.columns[self.event].of(samples) if self.event else None,
        }


def read_sheet(
    table: Columns,
    options: SheetOptions,
    names: Collection[str],
    design: Mapping[str, Any],
    excluded: Collection[str] = (),
) -> Sheet:
    """`names` holds every name on either axis of the blocks, by which the id column is found."""
    headings, cells = table
    notation = Notation.of([GAP.join(row) for row in islice(zip(*cells, strict=True), PREVIEW_ROWS)], options)
    if not cells[0]:
        raise ReadError("the sample sheet has no rows. Check `samples`.")
    if options.id_column is False:
        headings, cells = ["", *headings], [[str(row + 1) for row in range(len(cells[0]))], *cells]
    if isinstance(options.id_column, str):
        at = find_column(headings, options.id_column, "id_column")
    else:
        at = 0 if options.id_column is False else best_id_column(headings, cells, names, options.id_pattern)
    ids = apply_pattern(cells[at], options.id_pattern)
    sheet = Sheet([sample for sample in ids if sample.strip()], headings[at], {})
    sheet.keep_unlisted = bool(options.keep_unlisted)
    require_unique([sample for sample in sheet.ids if sample not in excluded])
    if unnamed := len(ids) - len(sheet.ids):
        sheet.notes.append(f"Skipped {counted(unnamed, 'row')} of the sample sheet with no id.")

    titled = [heading.strip() for heading in headings]
    headings = keep_apart(titled)

    def find(name: str, key: str) -> str:
        return headings[find_column(headings, name, key)]

    sheet.subject = find(design["subject"], "design.subject") if design.get("subject") else None
    sheet.outcome = design.get("outcome") and find(design["outcome"], "design.outcome")
    sheet.event = design.get("event") and find(design["event"], "design.outcome.event")
    sheet.covariates = sorted({find(name, "design.covariates") for name in design.get("covariates") or ()})
    declared = {find(name, "numeric"): True for name in options.numeric or ()}
    declared |= {find(name, "categorical"): False for name in options.categorical or ()}
    if sheet.event and sheet.outcome:
        declared[sheet.outcome] = True
    if design.get("study"):
        sheet.study = find(design["study"], "design.study")
        sheet.covariates = sorted({*sheet.covariates, sheet.study})

    for place, (heading, column) in enumerate(zip(headings, cells, strict=True)):
        text = {
            sample: unicodedata.normalize("NFC", cell.strip())
            for sample, cell in zip(ids, column, strict=True)
            if sample.strip() and not notation.is_missing(cell)
        }
        if heading in (sheet.subject, sheet.outcome, sheet.event, *sheet.covariates) or (
            place != at and text and titled[place]
        ):
            sheet.columns[heading] = _typed(sheet, heading, text, notation, declared.get(heading))
            if len(set(text.values())) == len(text):
                sheet.aliases[heading] = {cell: sample for sample, cell in text.items()}
    if sheet.event:
        read_events(sheet.event, list(sheet.columns[sheet.event].values.values()))
    elif sheet.outcome and sheet.outcome not in declared:
        _refuse_follow_up(sheet.outcome, sheet.columns)
    return sheet


def _refuse_follow_up(outcome: str, columns: Mapping[str, SheetColumn]) -> None:
    """A censored time that is fitted as a number gives findings about who was followed for longest."""
    times = columns[outcome]
    if not (times.numeric and names_time(outcome) and min(times.values.values(), default=-1) >= 0):
        return
    events = [
        name
        for name, column in columns.items()
        if names_event(name) and len(set(column.values.values())) == 2
    ]
    if events:
        raise ReadError(
            f"the outcome {outcome!r} looks like a follow-up time, beside {some(events)}. If some samples "
            f"are censored, write `outcome: {{time: {outcome}, event: ...}}` under `design`, with the column "
            f"of its event. If it is a plain number, set {setting('numeric', [outcome])} under `samples`."
        )


def best_id_column(
    headings: list[str], cells: list[list[str]], names: Collection[str], pattern: str | None = None
) -> int:
    """The column that matches most of `names`. On a tie or a near tie, the likelier by heading or place."""
    known = set(names)
    counts, distinct = [], []
    for column in cells:
        ids = {cell for cell in apply_pattern(column, pattern) if cell.strip()}
        distinct.append(2 * len(ids) > len(column))
        counts.append(len(ids & known))
    if max(counts) < min(3, len(cells[0])):
        counts = [
            count + (len(near_matches(column, known)) if unique else 0)
            for count, column, unique in zip(counts, cells, distinct, strict=True)
        ]
    likely = [at for at, count in enumerate(counts) if 2 * count >= max(counts) or max(counts) < 2]

    def rank(at: int) -> tuple[bool, bool, bool, int]:
        # Row numbers from 0 nearly match ids from 1, and would shift every sample by one.
        row_numbers = not headings[at].strip() and cells[at][0] in ("0", "1") and counts[at] < max(counts)
        return distinct[at], bool(_ID_HEADING.fullmatch(headings[at].strip())), not row_numbers, -at

    return max(likely, key=rank)


def _typed(
    sheet: Sheet, heading: str, text: dict[str, str], notation: Notation, numeric: bool | None
) -> SheetColumn:
    """The column as quantities or groups. `numeric` is the user's word on it, if any."""
    in_design = heading in (sheet.outcome, *sheet.covariates)
    levels = sorted(set(text.values()))
    numbers = {level: notation.number(level) for level in levels}
    unread = [
        level
        for level, number in numbers.items()
        if number is None or not (isfinite(number) or isnan(number))
    ]
    n_like_numbers = sum(bool(NUMBER_LIKE.fullmatch(level)) for level in levels)
    meant_numbers = in_design and 2 * n_like_numbers > len(levels)
    if (
        numeric is False
        or heading in (sheet.subject, sheet.study)
        or (unread and not numeric and not meant_numbers)
    ):
        if numeric is None and (in_design or heading == sheet.subject):
            _check_groups(heading, levels, len(text), may_be_singletons=not in_design)
        return SheetColumn(False, text)
    if unread:
        sample = next(sample for sample, cell in text.items() if cell == unread[0])
        raise needs(
            f"column {heading!r} holds numbers, but {unread[0]!r} for sample {sample!r}.",
            f" if that means missing, or {setting('categorical', [heading])} if the values name groups",
            missing_values=unread[:5],
        )
    values = {sample: number for sample, cell in text.items() if not isnan(number := numbers[cell] or 0.0)}
    roles = {"is_covariate": heading in sheet.covariates, "is_outcome": heading == sheet.outcome}
    if numeric is None and codes_groups(heading, values.values(), **roles):
        if in_design:
            sheet.notes.append(
                f"The numbers in {heading!r} ({some(levels, 4)}) were taken to name groups; "
                f"{setting('numeric', [heading])} under `samples` makes them quantities."
            )
        return SheetColumn(False, {sample: f"{number:.0f}" for sample, number in values.items()})
    return SheetColumn(True, values)


def _check_groups(heading: str, levels: list[str], n_samples: int, may_be_singletons: bool) -> None:
    """A mistyped subject would be split between training and held-out samples, so a doubt stops the run."""
    spellings: dict[str, str] = {}
    for level in levels:
        first = spellings.setdefault(
            re.sub(r"\s|\.$", "", unicodedata.normalize("NFKC", level).casefold()), level
        )
        if first != level:
            cause = f"column {heading!r} has both {first!r} and {level!r}. Spell each group one way."
            raise needs(cause, " if they are different groups", categorical=[heading])
    if not may_be_singletons and len(levels) > max(3, 0.75 * n_samples):
        raise ReadError(
            f"column {heading!r} has {len(levels)} groups for {n_samples} samples ({some(levels)}), "
            "which is too many for `design`. "
            "Merge groups, or write a date or a measurement as a plain number."
        )
