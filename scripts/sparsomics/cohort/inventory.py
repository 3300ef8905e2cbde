"""Sorting the files that a user hands to `init` into blocks, a sample sheet and feature annotation."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from os.path import commonprefix
from pathlib import Path

import numpy as np

from sparsomics.cohort.containers import ANNOTATED, is_container, read_obs
from sparsomics.cohort.ids import keep_apart
from sparsomics.cohort.options import BlockOptions
from sparsomics.cohort.problems import ReadError, concerning
from sparsomics.cohort.records import GAP
from sparsomics.cohort.sources import expand, matching_paths
from sparsomics.cohort.survey import Survey
from sparsomics.cohort.table import Table

_DOCUMENTS = (".md", ".pdf", ".html", ".docx", ".json", ".yaml", ".yml", ".log", ".summary", ".py", ".r")
_EXTENSIONS = re.compile(r"(\.(gz|bz2|zst))?$", re.IGNORECASE)
_SHEET_NAME = re.compile(r"sample|meta_?data|coldata|pheno|design|clinical|barcodes", re.IGNORECASE)
_FEATURES_NAME = re.compile(
    r"^(features?|genes|peaks|probes)\b|features_|_features|annot|taxonomy", re.IGNORECASE
)
_SHEET_WIDTH = 100
_FEATURECOUNTS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]


@dataclass
class Inventory:
    """`blocks` maps a name to a path."""

    blocks: dict[str, Path] = field(default_factory=dict)
    sheets: list[Path] = field(default_factory=list)
    feature_tables: list[Path] = field(default_factory=list)
    documents: list[Path] = field(default_factory=list)


def take_inventory(files: list[Path]) -> Inventory:
    found, with_obs = Inventory(), []
    blocks: list[Path] = []
    for given in dict.fromkeys(files):
        path = expand(given)[0]
        with concerning(path):
            role = _role(path)
            (blocks if role == "block" else getattr(found, role)).append(given)
            if path.suffix.lower() in ANNOTATED and read_obs(path)[1]:
                with_obs.append(path)
    blocks = _gather_samples(blocks)
    found.blocks = dict(zip(keep_apart(list(map(_stem, blocks))), blocks, strict=True))
    # cBioPortal has a sheet of patients too; the samples' own matches the blocks as it is.
    found.sheets.sort(key=lambda path: "sample" not in path.name.lower())
    if not found.sheets and len(blocks) == 1:
        found.sheets = with_obs
    return found


def _gather_samples(blocks: list[Path]) -> list[Path]:
    """Replace files that hold one sample each, as featureCounts and HTSeq write them, by a path with a *."""
    alike = defaultdict(list)
    for path in blocks:
        if path.is_file() and not is_container(path):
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
            blocks = [*(path for path in blocks if path not in paths), pattern]
    return blocks


def _shared_start(names: list[str]) -> str:
    return commonprefix(names)  # noqa: RUF071 (letters are meant, not folders)


def _stem(path: Path) -> str:
    name = path.resolve().name if path.is_dir() else Path(_EXTENSIONS.sub("", path.name)).stem
    return name.rpartition("*")[2].strip("._- ") or path.resolve().parent.name


def _role(path: Path) -> str:
    """ "block", or the inventory's list that the file belongs in."""
    if path.suffix.lower() in _DOCUMENTS:
        return "documents"
    if is_container(path):
        return "block"
    options = BlockOptions(path)
    try:
        table = Table(path, options)
        survey = Survey(table, options) if len(table.columns) > 1 else None
    except ReadError:
        return "block"  # the reader will say what is wrong, or mend it
    if survey is not None and len(table.columns) > _SHEET_WIDTH:
        return "block"
    text = np.array([True]) if survey is None else survey.text[1:][~survey.empty[1:]]
    leading = int(np.argmin(np.append(text, False)))
    mostly_text = text.all() or (2 * text.sum() > len(text) and text[leading:].any())
    if table.columns[:6] == _FEATURECOUNTS:
        return "block"
    if _FEATURES_NAME.search(path.name) and (text[-1:].any() or 2 * text.sum() > len(text)):
        return "feature_tables"
    if _SHEET_NAME.search(path.name) and (text[leading:].any() or (~text).sum() < (10 if leading else 5)):
        return "sheets"
    if mostly_text or text[leading:].any():
        return "feature_tables" if re.search("(?i)feature|gene|probe", table.columns[0]) else "sheets"
    return "block"
