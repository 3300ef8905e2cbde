"""The prepared cohort's annotation and quality-control tables, as data frames."""

from pathlib import Path

import pandas as pd

from sparsomics.cohort.prepared import block_folder, load_manifest, read_json


def load_sheet(folder: Path) -> pd.DataFrame:
    """The sample sheet, with a row for every sample of any block: quantities as floats, groups as text."""
    sheet = read_json(Path(folder) / "sheet.json")
    index = pd.Index(sheet["samples"], name="sample")
    columns = {
        name: pd.Series(column["values"], index=index, dtype=float if column["numeric"] else object)
        for name, column in sheet["columns"].items()
    }
    return pd.DataFrame(columns, index=index)


def load_features(folder: Path, name: str) -> pd.DataFrame:
    """A block's features: `label` (the id where there is no better name), then its annotation as text."""
    home = block_folder(folder, name)
    index = pd.Index(read_json(home / "block.json")["features"], name="feature")
    return pd.DataFrame(read_json(home / "annotation.json"), index=index)


def load_quality(folder: Path) -> pd.DataFrame:
    """Columns block, sample, total (before the transform), missing_fraction, outlier_score and outlier."""
    return _stack(folder, "quality.json")


def load_dropped(folder: Path) -> pd.DataFrame:
    """Columns block, axis ("sample" or "feature"), name and reason."""
    return _stack(folder, "dropped.json")


def _stack(folder: Path, file: str) -> pd.DataFrame:
    columns: dict[str, list] = {"block": []}
    for name in load_manifest(folder)["blocks"]:
        table = read_json(block_folder(folder, name) / file)
        columns["block"] += [name] * len(next(iter(table.values())))
        for column, values in table.items():
            columns.setdefault(column, []).extend(values)
    return pd.DataFrame(columns)
