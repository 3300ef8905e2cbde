"""Sorting the files that a user hands to `init` into blocks, a sample sheet and feature annotation."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparsomics.io.columns import DESCRIBES_SAMPLES, edge_runs, is_named_like
from sparsomics.io.containers import ANNOTATED, is_container, read_obs
from sparsomics.io.ids import keep_apart
from sparsomics.io.options import BlockOptions
from sparsomics.io.problems import ReadError, concerning
from sparsomics.io.records import GAP, sheet_names
from sparsomics.io.sources import expand, matching_paths
from sparsomics.io.survey import Survey
from sparsomics.io.table import Table

_DOCUMENTS = (".md", ".pdf", ".html", ".docx", ".json", ".yaml", ".yml", ".log", ".summary", ".py", ".r")
_EXTENSIONS = re.compile(r"(\.(gz|bz2|zst))?$", re.IGNORECASE)
_SHEET_NAME = re.compile(r"sample|meta_?data|coldata|pheno|design|clinical|barcodes", re.IGNORECASE)
_FEATURES_NAME = re.compile(
    r"^(features?|genes|peaks?|probes)\b|features_|_features|annot|taxonomy", re.IGNORECASE
)
_FEATURES_HEADING = re.compile(r"feature|gene|probe|otu|asv", re.IGNORECASE)
_PROSE_SHEET = re.compile(r"read ?me|legend|notes|contents|dictionary", re.IGNORECASE)
_SHEET_WIDTH = 100
_FEATURECOUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]


class Item(NamedTuple):
    """A file, or one sheet of a workbook that has several."""

    path: Path
    sheet: str | None = None

    @property
    def name(self) -> str:
        return self.sheet or self.path.name

    def settings(self, path_key: str = "path", sheet_key: str = "sheet") -> dict[str, Any]:
        return {path_key: str(self.path)} | ({sheet_key: self.sheet} if self.sheet else {})

    def __str__(self) -> str:
        return f"{self.path}, sheet {self.sheet}" if self.sheet else str(self.path)


@dataclass
class Inventory:
    """`blocks` are by name, and the likeliest of `sheets` comes first."""

    blocks: dict[str, Item] = field(default_factory=dict)
    sheets: list[Item] = field(default_factory=list)
    feature_tables: list[Item] = field(default_factory=list)


def take_inventory(files: list[Path], samples: Path | None = None) -> Inventory:
    """`samples` is the sample sheet, if the user has named it."""
    found, with_obs = Inventory(), []
    blocks: list[Item] = []
    for given in dict.fromkeys(files):
        path = expand(given)[0]
        if path.suffix.lower() in _DOCUMENTS:
            continue
        with concerning(path):
            sheets = _several_sheets(path)
            if given == samples and not sheets and path.suffix.lower() not in ANNOTATED:
                continue
            for item in [Item(given, sheet) for sheet in sheets] or [Item(given)]:
                role = _role(item._replace(path=path))
                (blocks if role == "block" else getattr(found, role)).append(item)
            if path.suffix.lower() in ANNOTATED and read_obs(path)[1]:
                with_obs.append(Item(path))
    blocks = _gather_samples(blocks)
    found.blocks = dict(
        zip(keep_apart([item.sheet or _stem(item.path) for item in blocks]), blocks, strict=True)
    )
    if samples and samples not in (item.path for item in found.sheets):
        found.sheets.append(Item(samples))
    # cBioPortal has a sheet of patients too; the samples' own matches the blocks as it is.
    found.sheets.sort(key=lambda item: (item.path != samples, "sample" not in item.name.lower()))
    found.sheets = found.sheets or with_obs[:1]
    return found


def _several_sheets(path: Path) -> list[str]:
    with suppress(ReadError):  # the reader will say what is wrong
        if len(names := sheet_names(path)) > 1:
            return [name for name in names if not _PROSE_SHEET.search(name)]
    return []


def _gather_samples(blocks: list[Item]) -> list[Item]:
    """Replace files that hold one sample each, as featureCounts and HTSeq write them, by a path with a *."""
    alike = defaultdict(list)
    for path, sheet in blocks:
        if path.is_file() and sheet is None and not is_container(path):
            with suppress(ReadError):
                table = Table(path, BlockOptions(path))
                if len(table.columns) == 2 or table.columns[:-1] == _FEATURECOUNTS:
                    alike[tuple(record.partition(GAP)[0] for _, record in table.preview[:20])].append(path)
    for paths in alike.values():
        names = list(map(str, paths))
        start = _shared_start(names)
        end = _shared_start([name.removeprefix(start)[::-1] for name in names])[::-1]
        pattern = Path(f"{start}*{end}")
        if len(paths) > 2 and set(matching_paths(pattern)) == set(paths):
            blocks = [*(item for item in blocks if item.path not in paths), Item(pattern)]
    return blocks


def _shared_start(names: list[str]) -> str:
    return commonprefix(names)  # noqa: RUF071 (letters are meant, not folders)


def _stem(path: Path) -> str:
    name = path.resolve().name if path.is_dir() else Path(_EXTENSIONS.sub("", path.name)).stem
    return name.rpartition("*")[2].strip("._- ") or path.resolve().parent.name


def _role(item: Item) -> str:
    """ "block", or the inventory's list that the table belongs in."""
    if is_container(item.path):
        return "block"
    options = BlockOptions(item.path, sheet=item.sheet)
    try:
        table = Table(item.path, options)
        survey = Survey(table, options) if len(table.columns) > 1 else None
    except ReadError:
        return "block"  # the reader will say what is wrong, or mend it
    if len(table.columns) > _SHEET_WIDTH or table.columns[:6] == _FEATURECOUNTS:
        return "block"
    text = np.array([True]) if survey is None else survey.text[1:][~survey.empty[1:]]
    leading, trailing = map(len, edge_runs(text))
    numbers, lists_features = (~text).sum(), bool(_FEATURES_HEADING.search(table.columns[0]))
    # A block's numbers lie side by side, though a lineage or a remark may follow them.
    unbroken = leading + numbers + trailing == len(text)
    matrix = numbers and unbroken and (not trailing or numbers >= (4 if lists_features else 10))
    if _FEATURES_NAME.search(item.name) and text.any() and (numbers < 4 or not matrix):
        return "feature_tables"
    describing = sum(is_named_like(DESCRIBES_SAMPLES, name) for name in table.columns[1:])
    if _SHEET_NAME.search(item.name) and (
        text[leading:].any() or numbers < (10 if leading else 5) or 4 * describing > len(text)
    ):
        return "sheets"
    return "block" if matrix else "feature_tables" if lists_features else "sheets"
