"""Writing a prepared block, as `prepared.py` and `frames.py` read it."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from sparsomics.cohort.block import FinishedBlock
from sparsomics.cohort.prepared import SPARSE_PARTS
from sparsomics.files import atomic
from sparsomics.io.layout import Dropped


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()


def write_json(path: Path, content: Any) -> None:
    with atomic(path) as fresh:
        fresh.write_text(json.dumps(content))


def write_block(block: FinishedBlock, folder: Path) -> dict[str, Any]:
    """Fill a new folder, and return what the manifest says of the content."""
    values, structure = block.values, block.structure
    if isinstance(values, np.ndarray):
        arrays = {"values": values}
    else:
        values.sort_indices()
        arrays = {part: getattr(values, part) for part in SPARSE_PARTS}
        arrays |= {part: arrays[part].astype(np.int32, copy=False) for part in ("indices", "indptr")}
    if block.row_offsets is not None:
        arrays["row_offsets"] = block.row_offsets
    if block.depth is not None:
        arrays["depth"] = block.depth
    flags = {
        "sparse": "values" not in arrays,
        "standardised": block.standardised,
        "below_detection": block.below_detection,
    }
    about = {"samples": block.samples, "features": block.features, "idf": block.idf, **flags}
    about["row_offsets"] = block.row_offsets is not None

    folder.mkdir()
    content = hashlib.sha256(digest(about).encode())
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
        content.update(array.ravel(order="F").data)
    np.savez(folder / "structure.npz", **vars(structure))
    content.update(b"".join(array.tobytes() for array in vars(structure).values()))
    dropped = {column: [getattr(entry, column) for entry in block.dropped] for column in Dropped._fields}
    tables = {"block": about, "annotation": block.annotation, "quality": block.quality, "dropped": dropped}
    for name, table in tables.items():
        write_json(folder / f"{name}.json", table)
    return {
        "digest": content.hexdigest(),
        "n_samples": len(block.samples),
        "n_features": len(block.features),
        "n_stored": int(values.size),
        **flags,
        "notes": block.notes + structure.notes(),
        "transform_parameters": block.transform_parameters,
    }
