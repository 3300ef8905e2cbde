"""Sorting the files that a user hands to `init` into blocks, a sample sheet and feature annotation."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from sparsomics.cohort.containers import ANNOTATED, is_container, modalities, read_obs
from sparsomics.cohort.options import BlockOptions
from sparsomics.cohort.problems import ReadError, concerning
from sparsomics.cohort.sources import expand
from sparsomics.cohort.survey import Survey
from sparsomics.cohort.table import Table

_DOCUMENTS = (".md", ".pdf", ".html", ".docx", ".json", ".yaml", ".yml", ".log", ".summary", ".py", ".r")
_EXTENSIONS = re.compile(r"(\.(gz|bz2|zst))?$", re.IGNORECASE)
_SHEET_NAME = re.compile(r"sample|meta_?data|coldata|pheno|design|clinical|barcodes", re.IGNORECASE)
_FEATURES_NAME = re.compile(
    r"^(features?|genes|peaks|probes)\b|features_|_features|annot|taxonomy", re.IGNORECASE
)
_SHEET_WIDTH = 100


@dataclass
class Inventory:
    """`blocks` maps a name to a path and, for an h5mu file, a modality."""

    blocks: dict[str, dict[str, str]] = field(default_factory=dict)
    sheets: list[Path] = field(default_factory=list)
    feature_tables: list[Path] = field(default_factory=list)
    documents: list[Path] = field(default_factory=list)

    def add_block(self, name: str, **settings: str) -> None:
        unique, count = name, 1
        while unique in self.blocks:
            unique = f"{name}_{(count := count + 1)}"
        self.blocks[unique] = settings


def take_inventory(files: list[Path]) -> Inventory:
    found, with_obs = Inventory(), []
    for given in dict.fromkeys(files):
        path = expand(given)[0]
        with concerning(path):
            role = _role(path)
            if role != "block":
                getattr(found, role).append(given)
            elif path.suffix.lower() == ".h5mu":
                for modality in modalities(path):
                    found.add_block(modality, path=str(given), modality=modality)
            else:
                found.add_block(_stem(given), path=str(given))
            if path.suffix.lower() in ANNOTATED and read_obs(path)[1]:
                with_obs.append(path)
    # cBioPortal has a sheet of patients too; the samples' own matches the blocks as it is.
    found.sheets.sort(key=lambda path: "sample" not in path.name.lower())
    if not found.sheets and len({block["path"] for block in found.blocks.values()}) == 1:
        found.sheets = with_obs
    return found


def _stem(path: Path) -> str:
    name = path.resolve().name if path.is_dir() else Path(_EXTENSIONS.sub("", path.name)).stem
    return name.replace("*", "").strip("._- ") or path.resolve().parent.name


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
    if table.columns[:2] == ["Geneid", "Chr"]:
        return "block"
    if _FEATURES_NAME.search(path.name) and (text[-1:].any() or 2 * text.sum() > len(text)):
        return "feature_tables"
    if _SHEET_NAME.search(path.name) and (text[leading:].any() or (~text).sum() < (10 if leading else 5)):
        return "sheets"
    if mostly_text or text[leading:].any():
        return "feature_tables" if re.search("(?i)feature|gene|probe", table.columns[0]) else "sheets"
    return "block"
