"""The prepared cohort as fitting jobs read it. Every job loads this module, so it stays free of pandas."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics.cohort.structure import FeatureStructure
from sparsomics.io.matrix import Matrix
from sparsomics.names import path_safe

SPARSE_PARTS = ("data", "indices", "indptr")
# So many features show for nearly every row that it is not blank.
_GLANCE = 8


@dataclass(frozen=True)
class PreparedBlock:
    """A block after its per-sample transform, with samples and features sorted by name.

    `values` is samples × features float64 with NaN where missing: Fortran-ordered, or CSC with NaN stored.
    `row_offsets`, if any, are added to every cell of a row, which keeps a log-ratio sparse.
    `idf` asks each fit to weight features by log(1 + n / samples with the feature), from its training rows.
    `standardised` says that the features came with equal variances, so a variance filter is meaningless.
    `depth` is each sample's total before the transform if the block holds raw counts, and None otherwise.
    `below_detection` says that its gaps seem to be values too low to measure.
    """

    name: str
    samples: Sequence[Any]
    features: Sequence[Any]
    values: Matrix
    row_offsets: np.ndarray | None = None
    idf: bool = False
    standardised: bool = False
    depth: np.ndarray | None = None
    structure: FeatureStructure = field(default_factory=FeatureStructure, kw_only=True)
    below_detection: bool = False


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def block_folder(folder: Path, name: str) -> Path:
    return Path(folder) / "blocks" / path_safe(name)


def load_manifest(folder: Path) -> dict[str, Any]:
    return read_json(Path(folder) / "manifest.json")


def load_block(folder: Path, name: str) -> PreparedBlock:
    home = block_folder(folder, name)
    about = read_json(home / "block.json")
    samples, features = about["samples"], about["features"]
    if about["sparse"]:
        parts = tuple(np.load(home / f"{part}.npy", mmap_mode="c") for part in SPARSE_PARTS)
        values = sparse.csc_array(parts, shape=(len(samples), len(features)))
    else:
        values = np.load(home / "values.npy", mmap_mode="r")
    offsets = np.load(home / "row_offsets.npy") if about["row_offsets"] else None
    depth = np.load(path) if (path := home / "depth.npy").exists() else None
    flags = {key: about[key] for key in ("idf", "standardised", "below_detection")}
    with np.load(home / "structure.npz") as arrays:
        structure = FeatureStructure(**arrays)
    return PreparedBlock(name, samples, features, values, offsets, depth=depth, structure=structure, **flags)


def all_samples(blocks: Sequence[PreparedBlock]) -> tuple[list[Any], np.ndarray]:
    """The ids that any of `blocks` has, and the rows (blocks, samples) that hold them, or −1.

    They are sorted, so that the order of a file or a table changes no fold. A range numbers unnamed rows.
    """
    first = blocks[0].samples
    if isinstance(first, range) and all(block.samples == first for block in blocks):
        names, rows = list(first), np.tile(np.arange(len(first)), (len(blocks), 1))
    else:
        every = {name for block in blocks for name in block.samples}
        names = sorted(every, key=lambda name: (isinstance(name, str), name))
        rows = np.array([positions(block.samples, names) for block in blocks])
    for block, places in zip(blocks, rows, strict=True):
        places[~has_values(block.values)[places]] = -1
    return names, rows


def has_values(matrix: Any) -> np.ndarray:
    """Which samples have the block. A table that was joined from several gives the others a blank row."""
    if sparse.issparse(matrix):
        gaps = np.isnan(matrix.data)
        rows = matrix.tocoo().row[gaps] if gaps.any() else np.empty(0, np.intp)
        return np.bincount(rows, minlength=matrix.shape[0]) < matrix.shape[1]
    found = ~np.isnan(matrix[:, :_GLANCE]).all(axis=1)
    found[~found] = ~np.isnan(matrix[~found]).all(axis=1)
    return found


def positions(names: Sequence[Any], wanted: Sequence[Any]) -> np.ndarray:
    """−1 for a name that is not there."""
    index = {name: position for position, name in enumerate(names)}
    return np.array([index.get(name, -1) for name in wanted], dtype=np.intp)


def load_design(folder: Path, samples: Sequence[str]) -> dict[str, Any]:
    """The subject, covariates and outcome of `samples`: float arrays for quantities, lists for groups.

    `study` names the covariate that holds the studies, if any.
    Only the outcome can be missing (NaN or None): samples without a subject or covariate were dropped.
    """
    design = read_json(Path(folder) / "design.json")
    rows = positions(design["samples"], samples)

    def pick(column: dict[str, Any] | None) -> Any:
        if column is None:
            return None
        values = [column["values"][row] for row in rows]
        return np.array(values, dtype=float) if column["numeric"] else values

    return {
        "subject": pick(design["subject"]),
        "covariates": {name: pick(column) for name, column in design["covariates"].items()},
        "study": design["study"],
        "outcome": pick(design["outcome"]),
        "event": pick(design["event"]),
    }
