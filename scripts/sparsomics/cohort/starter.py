"""`sparsomics init`: a commented config for the files that a user has.

The config is found by running the reader. Each time it stops, the setting that it suggests is taken, and its
message becomes that setting's comment. So the draft is known to read, and every guess is written down.
"""

import logging
import textwrap
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sparsomics import defaults
from sparsomics.cohort.assembly import read_values
from sparsomics.cohort.inventory import Inventory, Item, take_inventory
from sparsomics.cohort.plan import BlockPlan
from sparsomics.cohort.reading import Cohort, read_cohort
from sparsomics.cohort.transforms import CHOICES, check_values, suggest_transform
from sparsomics.errors import InputError
from sparsomics.io.containers import (
    SeveralModalitiesError,
    is_mtx,
    is_oriented,
    listed_rows,
    mtx_shape,
)
from sparsomics.io.matrix import Summary
from sparsomics.io.options import TableOptions
from sparsomics.io.problems import ReadError, as_yaml, concerning, setting, some
from sparsomics.io.table import Table
from sparsomics.wording import counted

MAX_ATTEMPTS = 60
MAXQUANT_FLAGS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")
WIDTH = 100
Result = TypeVar("Result")
log = logging.getLogger(__name__)


@dataclass
class BlockDraft:
    """The settings of a block or the sample sheet, a reason for some, and what was found."""

    settings: dict[str, Any]
    reasons: dict[str, str] = field(default_factory=dict)
    found: list[str] = field(default_factory=list)

    def set(self, reason: str, **settings: Any) -> None:
        self.settings |= settings
        self.reasons[next(iter(settings))] = reason

    def lines(self, key: str, indent: str) -> list[str]:
        lines = [line for text in self.found for line in _comment(text, indent)] + [
            f"{indent}{as_yaml(key)}:"
        ]
        for name, value in self.settings.items():
            lines += [
                *_comment(self.reasons.get(name, ""), indent + "  "),
                f"{indent}  {name}: {as_yaml(value)}",
            ]
        return lines


class Draft:
    def __init__(self, inventory: Inventory) -> None:
        self.blocks = {name: BlockDraft(item.settings()) for name, item in inventory.blocks.items()}
        self.sheet = BlockDraft(inventory.sheets[0].settings()) if inventory.sheets else None
        self.tables = inventory.feature_tables
        self.unused = inventory.sheets[1:]
        self.problem = ""
        self._design: dict[str, Any] = {"subject": False}
        self._cohort: Cohort | None = None

    def cohort(self) -> Cohort:
        if self._cohort is None:
            blocks = {name: entry.settings for name, entry in self.blocks.items()}
            self._cohort = read_cohort(blocks, self.sheet.settings if self.sheet else None, self._design)
        return self._cohort

    def change(self, entry: BlockDraft, reason: str, **settings: Any) -> None:
        entry.set(reason, **settings)
        self._cohort = None

    def mending(self, action: Callable[[], Result]) -> Result:
        """Run `action`, taking the reader's suggestions until it passes or has no new one."""
        for _ in range(MAX_ATTEMPTS):
            try:
                return action()
            except SeveralModalitiesError as error:
                whole = self.blocks.pop(str(error.block))
                for modality in error.names:
                    name = f"{error.block} {modality}" if modality in self.blocks else modality
                    self.blocks[name] = BlockDraft(
                        whole.settings | {"modality": modality}, dict(whole.reasons)
                    )
            except ReadError as error:
                entry = self.sheet if error.block is None else self.blocks[error.block]
                if entry is None or all(entry.settings.get(key) == value for key, value in error.fix.items()):
                    raise
                self.change(entry, f"Check: {error.args[0]}", **error.fix)
                guess = " and ".join(map(setting, error.fix, error.fix.values()))
                log.warning("Guessed %s for %s. Check it.", guess, error.path)
        return action()

    def inspect(self) -> None:
        for entry in self.blocks.values():
            if is_mtx(Path(entry.settings["path"])):
                self._name_mtx(entry)
        self.mending(self.cohort)
        for table in self.tables:
            self._attach(table)
        for name, entry in self.blocks.items():
            self._flag_decoys(entry, self.cohort().plans[name])
        for name in self.blocks:
            self.mending(partial(self._describe, name))
        sheet = self.cohort().sheet
        if self.sheet and sheet:
            self.sheet.found = [
                f"{counted(len(sheet.ids), 'sample')}, with {some(sheet.columns, 12) or 'no other column'}."
            ]
            if sheet.likely_subject(sheet.ids):  # last, since a stop here needs the user's decision
                self._design, self._cohort = {}, None
                sheet = self.cohort().sheet or sheet
            self.sheet.found += sheet.notes

    def _name_mtx(self, entry: BlockDraft) -> None:
        """Find, by their lengths, the lists of names that a Matrix Market file lacks."""
        with concerning(path := Path(entry.settings["path"])):
            sizes = mtx_shape(path)
        sheets = [Path(self.sheet.settings["path"])] if self.sheet else []
        for key, candidates in (("sample_ids", sheets), ("features", [item.path for item in self.tables])):
            for table in candidates:
                if any(len(listed_rows(table)) - size in (0, 1) for size in sizes):
                    entry.set("Check that its rows are in the matrix's order.", **{key: str(table)})
                    break
        if sheets and "barcodes" in sheets[0].name:
            self.sheet = None  # a bare list, not a sample sheet

    def _attach(self, table: Item) -> None:
        """Give a table of feature annotation to the blocks whose features it lists."""
        settings = table.settings("features", "features_sheet")
        if any(settings.items() <= entry.settings.items() for entry in self.blocks.values()):
            return
        names: set[str] = set()
        with suppress(ReadError):
            names = names.union(
                *Table(table.path, TableOptions(table.path, sheet=table.sheet)).read_columns()
            )
        plans = self.cohort().plans
        listed = [
            name for name, plan in plans.items() if 2 * len(names & set(plan.features)) > len(plan.features)
        ]
        for name in listed:
            self.change(self.blocks[name], "", **settings)
        if not listed:
            self.unused.append(table)

    def _flag_decoys(self, entry: BlockDraft, plan: BlockPlan) -> None:
        columns = [*plan.annotation, *(dropped.name for dropped in plan.dropped)]
        if flags := [name for name in columns if name.replace(".", " ") in MAXQUANT_FLAGS]:
            self.change(
                entry, "MaxQuant marks decoys and contaminants here.", drop_flagged=list(dict.fromkeys(flags))
            )

    def _describe(self, name: str) -> None:
        entry, plan = self.blocks[name], self.cohort().plans[name]
        with concerning(plan.options.path, name):
            values, _ = read_values(plan)
            summary = Summary.of(values)
            settings, reason = suggest_transform(summary, plan.features)
            if "missing_values" in settings:
                settings["missing_values"] = [*entry.settings.get("missing_values", ()), 0]
            check_values(
                values, summary, replace(plan.options, transform="none"), plan.samples, plan.features
            )
        if not is_oriented(plan.layouts[0].path):
            entry.settings.setdefault("samples_in", plan.layouts[0].samples_in)
        entry.set(f"Seems to hold {reason}.", **settings)
        missing = summary.missing.sum() / summary.cells
        entry.found = [
            f"{counted(len(plan.samples), 'sample')} ({some(plan.samples, 2)}) × "
            f"{counted(len(plan.features), 'feature')} ({some(plan.features, 2)}); "
            f"{missing:.1%} missing, {summary.zeros / summary.cells:.1%} zeros.",
            *plan.notes,
        ]

    def about_unused(self) -> str:
        return (
            f"Not used: {some(list(map(str, self.unused)), 20)}. A block must be a matrix of numbers; "
            "if one of these is, add it under `blocks`."
        )

    def text(self) -> str:
        lines = _comment(
            "Written by `sparsomics init`. Check each setting; config/README.md lists the others."
        )
        lines += _comment(f"`transform` is {CHOICES}.")
        if self.problem:
            lines += ["#", *_comment(f"TO MEND FIRST: {self.problem}")]
        if self.unused:
            lines += _comment(self.about_unused())
        lines += ["", "blocks:"]
        for name, entry in self.blocks.items():
            lines += [*entry.lines(name, "  "), ""]
        if self.sheet:
            lines += [*self.sheet.lines("samples", ""), "", *_DESIGN]
        return "\n".join([*lines, *_ANALYSES, ""])


_DESIGN = [
    "# Columns of the sample sheet.",
    "# design:",
    "#   subject: patient     # several samples come from each; they are then held out together",
    "#   covariates: [batch]  # adjusted for within each fit",
    "#   outcome: group",
    "",
]
_ANALYSES = [
    "results: results",
    f"# preprocess: {{center: true, scale: true, top_variance: {defaults.WORKFLOW_TOP_VARIANCE}}}",
    f"# spls: {{components: {defaults.COMPONENTS}}}",
    f"# spca: {{components: {defaults.COMPONENTS}}}",
]


def _comment(text: str, indent: str = "") -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    start = f"{indent}# "
    return textwrap.wrap(
        printable,
        WIDTH,
        initial_indent=start,
        subsequent_indent=start,
        break_long_words=False,
        break_on_hyphens=False,
    )


def draft_config(files: list[Path], samples: Path | None = None) -> str:
    """The text of a config for `files`. What only the user can mend is written at its top, and logged."""
    inventory = take_inventory(files, samples)
    if not inventory.blocks:
        raise InputError(
            f"None of {some(list(map(str, files)))} looks like a matrix of measurements. "
            "Give `sparsomics init` at least one table of numbers."
        )
    draft = Draft(inventory)
    try:
        draft.inspect()
    except ReadError as error:
        draft.problem = str(error)
        log.warning("The config needs an edit before it can run. %s", error)
    if draft.unused:
        log.warning("%s", draft.about_unused())
    return draft.text()
