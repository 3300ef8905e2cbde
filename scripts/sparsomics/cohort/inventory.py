"""Sorting the files that a user hands to `init` into blocks, a sample sheet and feature annotation."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from os.path import commonprefix
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sparsomics.io.columns import DESCRIBES_SAMPLES, edge_runs, is_named_like
from sparsomics.io.file import File
from sparsomics.io.formats import registry, sequencing
from sparsomics.io.formats.base import BlockFile
from sparsomics.io.formats.unread import UNREAD
from sparsomics.io.ids import keep_apart
from sparsomics.io.kinds import best_kind, preferred
from sparsomics.io.options import BlockOptions
from sparsomics.io.problems import ReadError, SeveralModalitiesError, concerning
from sparsomics.io.records import GAP, sheet_names
from sparsomics.io.sources import expand, matching_paths
from sparsomics.io.survey import Survey

_DOCUMENTS = (".md", ".pdf", ".html", ".docx", ".json", ".yaml", ".yml", ".log", ".summary", ".py", ".r")
_EXTENSIONS = re.compile(r"(\.(gz|bz2|zst))?$", re.IGNORECASE)
_SHEET_NAME = re.compile(r"sample|meta_?data|coldata|pheno|design|clinical|survival|barcodes", re.IGNORECASE)
_FEATURES_NAME = re.compile(
    r"^(features?|genes|peaks?|probes)\b|features_|_features|annot|taxonomy|\.bed(\.gz)?$", re.IGNORECASE
)
_FEATURES_HEADING = re.compile(r"feature|gene|probe|otu|asv", re.IGNORECASE)
_CLINICAL = re.compile(
    rf"{DESCRIBES_SAMPLES.pattern}|(os|pfs|pfi|dfs|dfi|dss|rfs)(_\w+)?|event|\w*_(status|time)"
)
_PROSE_SHEET = re.compile(r"read ?me|legend|notes|contents|dictionary|explanation|data key", re.IGNORECASE)
_ONE_SAMPLE_EACH = (sequencing.BARE_COUNTS, sequencing.ONE_SAMPLE)
_MAY_HOLD_ONE_SAMPLE = (registry.TABLE, sequencing.FEATURECOUNTS)


class Item(NamedTuple):
    """A file, or one of the several sheets or objects in it."""

    path: Path
    sheet: str | None = None
    modality: str | None = None

    @property
    def part(self) -> str | None:
        return self.sheet or self.modality

    @property
    def name(self) -> str:
        return self.part or self.path.name

    def settings(self) -> dict[str, Any]:
        return {key: str(value) for key, value in self._asdict().items() if value}

    def open(self) -> BlockFile:
        return File(expand(self.path)[0], BlockOptions.of(self.settings()))

    def __str__(self) -> str:
        return f"{self.path} ({self.part})" if self.part else str(self.path)


@dataclass
class Inventory:
    """`blocks` are by name, and the likeliest of `sheets` comes first. `refused` says what is not read."""

    blocks: dict[str, Item] = field(default_factory=dict)
    sheets: list[Item] = field(default_factory=list)
    feature_tables: list[Item] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


def take_inventory(files: list[Path], samples: Path | None = None) -> Inventory:
    """`samples` is the sample sheet, if the user has named it."""
    roles: dict[str, list[Item]] = defaultdict(list)
    refused: list[str] = []
    for given in dict.fromkeys(path for named in files for path in _files_in(named)):
        with concerning(given):
            found = [entry for item in _sheets_of(given) for entry in _sort(item, refused)]
            if (
                given == samples
                and len(found) == 1
                and registry.recognise(found[0][1].open()) is registry.TABLE
            ):
                continue
        for role, item in found:
            roles[role].append(item)
    blocks = _gather_samples(roles["block"])
    # Metabolon sends the same samples raw, scaled and imputed, a sheet each.
    for item in roles["version"]:
        if first := next((other for other in blocks if other.path == item.path), None):
            refused.append(f"{item}: this seems to be another version of {first.name!r}.")
        else:
            blocks.append(item)
    sheets = roles["sheet"]
    if samples and samples not in (item.path for item in sheets):
        sheets.append(Item(samples))
    # cBioPortal has a sheet of patients too; the samples' own matches the blocks as it is.
    sheets.sort(key=lambda item: (item.path != samples, "sample" not in item.name.lower()))
    names = keep_apart([item.part or _stem(item.path) for item in blocks])
    return Inventory(dict(zip(names, blocks, strict=True)), sheets, roles["features"], refused)


def _files_in(path: Path) -> list[Path]:
    """A folder stands for its files, unless it is one block."""
    if path.is_dir() and path.suffix.lower() != ".zarr" and not any(path.glob("matrix.mtx*")):
        return [file for inner in sorted(path.iterdir()) if inner.name[0] != "." for file in _files_in(inner)]
    return [] if path.suffix.lower() in _DOCUMENTS else [path]


def _sheets_of(path: Path) -> list[Item]:
    first = expand(path)[0]
    with suppress(ReadError):  # the reader will say what is wrong
        if len(names := sheet_names(first)) > 1:
            return [Item(path, name) for name in names if not _PROSE_SHEET.search(name)]
    return [Item(path)]


def _sort(item: Item, refused: list[str]) -> Iterator[tuple[str, Item]]:
    """The item, or each object in it, with its role: "block", "version", "sheet" or "features"."""
    file = item.open()
    try:
        known = registry.recognise(file)
        if known is UNREAD:
            known.read(file)
        elif known is registry.TABLE:
            yield _role_of_table(file, item.name), item
        else:
            yield "version" if known.name == "Metabolon" else "block", item
    except SeveralModalitiesError as error:
        for name in error.names:
            yield from _sort(item._replace(modality=name), refused)
    except ReadError as error:
        if error.fix:
            yield "block", item  # the draft will take the setting
        else:
            refused.append(f"{item}: {error.args[0]}")


def _role_of_table(file: BlockFile, name: str) -> str:
    table = file.table
    if not _SHEET_NAME.search(name) and best_kind(table.columns):
        return "block"
    lists_features = bool(_FEATURES_HEADING.search(table.columns[0]))
    if len(table.columns) == 1:
        return "features" if _FEATURES_NAME.search(name) or lists_features else "sheet"
    survey = Survey(table, file.options)
    text = survey.text[1:][~survey.empty[1:]]
    leading, trailing = map(len, edge_runs(text))
    numbers = (~text).sum()
    # A block's numbers lie side by side, though a lineage or a remark may follow them.
    among_numbers = len(text) - leading - numbers - trailing
    matrix = among_numbers <= len(text) // 50 and numbers >= (
        1 if not trailing else 4 if lists_features else 10
    )
    if _FEATURES_NAME.search(name) and text.any() and (numbers < 4 or not matrix):
        return "features"
    row_names = [record.partition(GAP)[0] for _, record in table.preview]
    named = bool(_SHEET_NAME.search(name))
    if _describes(table.columns[1:], text, named) or _describes(row_names, survey.text_rows, named):
        return "sheet"
    if named and numbers < (10 if leading else 5):
        return "sheet"
    return "block" if matrix else "features" if lists_features else "sheet"


def _describes(names: list[str], text: np.ndarray, named_like_sheet: bool) -> bool:
    """Whether these columns, or rows, are a sample sheet's: words among the numbers, or clinical names."""
    clinical = sum(is_named_like(_CLINICAL, name) for name in names[:1000])
    after_numbers = text[len(edge_runs(text)[0]) :].sum()
    if named_like_sheet:
        return 4 * clinical > len(names) or 20 * after_numbers > len(text)
    return 2 * clinical >= len(names) or (5 * after_numbers > len(text) and len(text) < 50 and clinical > 0)


def _gather_samples(blocks: list[Item]) -> list[Item]:
    """Replace files that hold one sample each, as featureCounts and HTSeq write them, by a path with a *."""
    alike = defaultdict(list)
    for item in blocks:
        with suppress(ReadError):
            if item.path.is_file() and not item.part and (features := _lone_sample_features(item.open())):
                alike[features, len(item.path.parts)].append(item.path)
    for paths in alike.values():
        pattern = Path(*map(_wildcard, zip(*(path.parts for path in paths), strict=True)))
        if len(paths) > 2 and set(matching_paths(pattern)) == set(paths):
            blocks = [*(item for item in blocks if item.path not in paths), Item(pattern)]
    return blocks


def _lone_sample_features(file: BlockFile) -> tuple[str, ...]:
    """The first features of a table that holds a single sample."""
    known = registry.recognise(file)
    if known in _ONE_SAMPLE_EACH or (known in _MAY_HOLD_ONE_SAMPLE and _holds_one_sample(file.table.columns)):
        return tuple(record.partition(GAP)[0] for _, record in file.table.preview[:20])
    return ()


def _holds_one_sample(columns: list[str]) -> bool:
    """One column of values, or a few with headings such as `count` in place of samples' ids."""
    measures = len(columns) < 12 and not best_kind(columns) and bool(preferred(columns[1:]))
    return len(columns) == 2 or columns[:-1] == sequencing.FEATURECOUNTS_COLUMNS or measures


def _wildcard(names: tuple[str, ...]) -> str:
    """What the names share, with a * for the rest."""
    if len(set(names)) == 1:
        return names[0]
    start = _shared_start(list(names))
    end = _shared_start([name.removeprefix(start)[::-1] for name in names])[::-1]
    return f"{start}*{end}"


def _shared_start(names: list[str]) -> str:
    return commonprefix(names)  # noqa: RUF071 (letters are meant, not folders)


def _stem(path: Path) -> str:
    folder = path.is_dir() and path.suffix.lower() != ".zarr"
    name = path.resolve().name if folder else Path(_EXTENSIONS.sub("", path.name)).stem
    return name.rpartition("*")[2].strip("._- ") or path.resolve().parent.name.strip("*") or "block"
