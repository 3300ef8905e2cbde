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
from sparsomics.cohort.gaps import gaps_are_low_values
from sparsomics.cohort.inventory import Inventory, Item, take_inventory
from sparsomics.cohort.reading import Cohort, read_cohort
from sparsomics.cohort.suspects import check_classes, check_nested
from sparsomics.cohort.transforms import BY_TOTAL, CHOICES, check_values, suggest_transform
from sparsomics.errors import InputError
from sparsomics.io.formats.matrix_market import is_mtx, listed_rows, mtx_shape
from sparsomics.io.formats.proteomics import decoy_flags
from sparsomics.io.matrix import Summary
from sparsomics.io.problems import ReadError, SeveralModalitiesError, as_yaml, concerning, setting, some
from sparsomics.wording import counted

MAX_ATTEMPTS = 60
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
        self.refused = inventory.refused
        self.about_samples: list[str] = []
        self.problem = ""
        self._design: dict[str, Any] = {"subject": False}
        self._cohort: Cohort | None = None

    def cohort(self) -> Cohort:
        if self._cohort is None:
            sheet = self.sheet.settings if self.sheet else None
            self._cohort = read_cohort(self._block_settings(), sheet, self._design)
        return self._cohort

    def _block_settings(self) -> dict[str, dict[str, Any]]:
        return {name: entry.settings for name, entry in self.blocks.items()}

    def change(self, entry: BlockDraft, reason: str, **settings: Any) -> None:
        entry.set(reason, **settings)
        self._cohort = None

    def mending(self, action: Callable[[], Result]) -> Result:
        """Run `action`, taking the reader's suggestions until it passes or has no new one."""
        for _ in range(MAX_ATTEMPTS):
            try:
                return action()
            except SeveralModalitiesError as error:
                if error.block is None:
                    raise
                container = self.blocks.pop(error.block)
                for modality in error.names:
                    name = f"{error.block} {modality}" if modality in self.blocks else modality
                    self.blocks[name] = BlockDraft(
                        container.settings | {"modality": modality}, dict(container.reasons)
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
            plan = self.cohort().plans[name]
            flags = decoy_flags([*plan.annotation, *(dropped.name for dropped in plan.dropped)])
            if flags and not plan.options.drop_flagged:
                self.change(entry, "MaxQuant marks decoys and contaminants here.", drop_flagged=flags)
            self.mending(partial(self._describe, name))
        if self.sheet is None:
            self._find_sheet()
        # Last, since a stop here needs the user's decision.
        self._design, self._cohort = {}, None
        if sheet := self.cohort().sheet:
            columns = some(sheet.columns, 12) or "no other column"
            self.about_samples = [f"{counted(len(sheet.ids), 'sample')}, with {columns}.", *sheet.notes]

    def _find_sheet(self) -> None:
        """Without a sample sheet, use what a block's own file says about the samples."""
        plans = self.cohort().plans
        for name in sorted(plans, key=lambda name: -len(plans[name].samples)):
            plan, settings = plans[name], self.blocks[name].settings
            described = plan.layouts[0].describes_samples or plan.options.exclude_features
            if described and len(plan.layouts) == 1:
                shared = ("path", "sheet", "modality", "id_pattern", "header_line", "separator", "encoding")
                self.sheet = BlockDraft({key: settings[key] for key in shared if key in settings})
                if any(not set(other.samples) <= set(plan.samples) for other in plans.values()):
                    self.sheet.settings["keep_unlisted"] = True
                try:
                    read_cohort(self._block_settings(), self.sheet.settings, self._design)
                except ReadError:
                    self.sheet = None  # it was not asked for, so it must not stop the run
                else:
                    return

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
        settings = {"features": str(table.path)} | ({"features_sheet": table.part} if table.part else {})
        if any(settings.items() <= entry.settings.items() for entry in self.blocks.values()):
            return
        names: set[str] = set()
        with suppress(ReadError):
            names = names.union(*table.open().table.read_columns().cells)
        plans = self.cohort().plans
        listed = [
            name for name, plan in plans.items() if 2 * len(names & set(plan.features)) > len(plan.features)
        ]
        for name in listed:
            self.change(self.blocks[name], "", **settings)
        if not listed:
            self.unused.append(table)

    def _describe(self, name: str) -> None:
        entry, plan = self.blocks[name], self.cohort().plans[name]
        with concerning(plan.options.path, name):
            values, _ = read_values(plan)
            summary = Summary.of(values)
            check_values(
                values, summary, replace(plan.options, transform="none"), plan.samples, plan.features
            )
            check_classes(values, plan)
            settings, reason = suggest_transform(summary, plan.features, plan.assay)
            if settings["transform"] in BY_TOTAL:
                check_nested(values, summary, plan)
        for key, value in plan.layouts[0].settings.items():
            entry.settings.setdefault(key, value)
        if "missing_values" in settings:  # read again, since the gaps are looked at below
            codes = [*entry.settings.get("missing_values", ()), 0]
            self.change(entry, "Zero seems to mean not measured.", missing_values=codes)
            self._describe(name)
            return
        entry.set(f"Seems to hold {reason}.", **settings)
        if gaps_are_low_values(values, plan.assay == "spectra"):
            entry.set(
                "The gaps seem to mean below detection. If they fall at random, use `mean`.", impute="minimum"
            )
        missing = summary.missing.sum() / summary.cells
        entry.found = [
            f"{counted(len(plan.samples), 'sample')} ({some(plan.samples, 2)}) × "
            f"{counted(len(plan.features), 'feature')} ({some(plan.features, 2)}); "
            f"{missing:.1%} missing, {summary.zeros / summary.cells:.1%} zeros.",
            *plan.notes,
        ]

    def about_unused(self) -> list[str]:
        tables = (
            f"Not used: {some(list(map(str, self.unused)), 20)}. These are no matrices of numbers. "
            "To use one, add it under `blocks`: with `encode_text: true` for categories or genotypes, "
            "or with `long` if it has a row for each sample and feature."
        )
        return [f"Not used: {reason}" for reason in self.refused] + [tables] * bool(self.unused)

    def text(self) -> str:
        lines = _comment(
            "Written by `sparsomics init`. Check each setting; config/README.md lists the others."
        )
        lines += _comment(f"`transform` is {CHOICES}.")
        if self.problem:
            lines += ["#", *_comment(f"TO MEND FIRST: {self.problem}")]
        lines += [line for text in self.about_unused() for line in _comment(text)]
        lines += ["", "blocks:"]
        for name, entry in self.blocks.items():
            lines += [*entry.lines(name, "  "), ""]
        lines += [line for text in self.about_samples for line in _comment(text)]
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
    "# spls: {components: auto}",
    "# spca: {components: auto}",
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
    draft = Draft(inventory)
    if not inventory.blocks:
        draft.unused = [*inventory.sheets, *inventory.feature_tables]
        raise InputError(
            "\n".join(["None of the files looks like a matrix of measurements.", *draft.about_unused()])
        )
    try:
        draft.inspect()
    except ReadError as error:
        draft.problem = str(error)
        log.warning("The config needs an edit before it can run. %s", error)
    for text in draft.about_unused():
        log.warning("%s", text)
    return draft.text()
