"""The prepared cohort as fitting jobs read it. Every job loads this module, so it stays free of pandas."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics.io.matrix import Matrix
from sparsomics.names import path_safe

SPARSE_PARTS = ("data", "indices", "indptr")


@dataclass(frozen=True)
class PreparedBlock:
    """A block after its per-sample transform, with samples and features sorted by name.

    `values` is samples × features float64 with NaN where missing: Fortran-ordered, or CSC with NaN stored.
    `row_offsets`, if any, are added to every cell of a row, which keeps a log-ratio sparse.
    `idf` asks each fit to weight features by log(1 + n / samples with the feature), from its training rows.
    `standardised` says that the features came with equal variances, so a variance filter is meaningless.
    `depth` is each sample's total before the transform if the block holds raw counts, and None otherwise.
    """

    name: str
    samples: Sequence[Any]
    features: Sequence[Any]
    values: Matrix
    row_offsets: np.ndarray | None = None
    idf: bool = False
    standardised: bool = False
    depth: np.ndarray | None = None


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
    return PreparedBlock(name, samples, features, values, offsets, about["idf"], about["standardised"], depth)


def shared_samples(blocks: Sequence[PreparedBlock]) -> tuple[list[Any], list[np.ndarray]]:
    """The ids that all of `blocks` have, and the rows that hold them in each block.

    They are sorted, so that the order of a file or a table changes no fold. A range numbers unnamed rows.
    """
    first = blocks[0].samples
    if isinstance(first, range) and all(block.samples == first for block in blocks):
        return list(first), [np.arange(len(first))] * len(blocks)
    shared = set.intersection(*(set(block.samples) for block in blocks))
    names = sorted(shared, key=lambda name: (isinstance(name, str), name))
    return names, [positions(block.samples, names) for block in blocks]


def positions(names: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    index = {name: position for position, name in enumerate(names)}
    return np.array([index[name] for name in wanted], dtype=np.intp)


def load_design(folder: Path, samples: Sequence[str]) -> dict[str, Any]:
    """The subject, covariates and outcome of `samples`: float arrays for quantities, lists for groups.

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
        "outcome": pick(design["outcome"]),
    }
