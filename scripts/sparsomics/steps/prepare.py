"""Read the blocks and the sample sheet, and write the prepared cohort."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.cohort.prepared import block_folder


def _read(path: str) -> pd.DataFrame:
    separator = "," if ".csv" in path else "\t"
    table = pd.read_csv(path, sep=separator, converters={0: str}, float_precision="round_trip")
    return table.set_index(table.columns[0]).sort_index()


def _write(path: Path, content: Any) -> str:
    path.write_text(json.dumps(content))
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _source(path: str) -> dict[str, str]:
    return {"path": path, "sha256": hashlib.sha256(Path(path).read_bytes()).hexdigest()}


def run(settings: dict[str, Any], output: Path) -> None:
    blocks, ids = {}, set()
    for name, block in sorted(settings["blocks"].items()):
        table = _read(block["path"]).sort_index(axis=1).astype(float)
        home = block_folder(output, name)
        home.mkdir(parents=True, exist_ok=True)
        np.save(home / "values.npy", np.asfortranarray(table))
        samples, features, n = list(table.index), list(table), len(table)
        ids |= set(samples)
        flags = {"sparse": False, "standardised": False}
        about = {"samples": samples, "features": features, "row_offsets": False, "idf": False}
        _write(home / "block.json", about | flags)
        _write(home / "annotation.json", {"label": features})
        _write(home / "dropped.json", {"axis": [], "name": [], "reason": []})
        quality = {"sample": samples, "total": list(table.sum(axis=1))}
        quality["missing_fraction"] = list(table.isna().mean(axis=1))
        _write(home / "quality.json", quality | {"outlier_score": [0.0] * n, "outlier": [False] * n})
        source = _source(block["path"])
        sizes = {"n_samples": n, "n_features": len(features), "n_stored": int(table.size)}
        blocks[name] = {"digest": source["sha256"], "transform": "none", "notes": [], "source": source}
        blocks[name] |= sizes | flags
    path = (settings.get("samples") or {}).get("path")
    sheet = (_read(path) if path else pd.DataFrame()).reindex(sorted(ids))
    columns = {
        name: {"numeric": cells.dtype.kind in "if", "values": [None if pd.isna(x) else x for x in cells]}
        for name, cells in sheet.items()
    }
    design = settings.get("design") or {}
    chosen = {key: columns.get(design.get(key)) for key in ("subject", "outcome")}
    chosen["covariates"] = {name: columns[name] for name in design.get("covariates") or []}
    digest = _write(output / "sheet.json", {"samples": sorted(ids), "columns": columns})
    manifest = {
        "blocks": blocks,
        "samples": {"digest": digest, "source": _source(path) if path else None, "notes": []},
        "design_digest": _write(output / "design.json", {"samples": sorted(ids)} | chosen),
    }
    _write(output / "manifest.json", manifest)
