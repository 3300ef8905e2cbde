"""The tables of the cohort's section."""

from pathlib import PurePath
from typing import Any

import pandas as pd

from sparsomics.plots import text
from sparsomics.report.tables import BLOCK, PageTable, count, table, yes_or_no
from sparsomics.results.folder import Results


def cohort_tables(results: Results) -> list[PageTable]:
    quality, settings = results.cohort["quality"], results.run["settings"]["blocks"]
    missing = quality.groupby("block")["missing_fraction"].mean()
    outliers = outlying(quality)
    blocks = pd.DataFrame(
        settings[name]
        | read
        | {"block": name, "missing": missing[name]}
        | {"n_outliers": (outliers["block"] == name).sum()}
        for name, read in results.run["inputs"]["blocks"].items()
    )
    blocks["top_variance"] = blocks["top_variance"].astype(float)
    blocks["top_variance"] = blocks["top_variance"].where(
        ~blocks["standardised"] & (blocks["top_variance"] < blocks["n_features"])
    )
    return [
        table(
            "Blocks",
            "",
            blocks,
            {
                **BLOCK,
                "n_samples": ("Samples", count),
                "n_features": ("Features", count),
                "missing": ("Missing", text.percent),
                "n_outliers": ("Outliers", count),
                "transform": ("Transform", str),
                "center": ("Centred", yes_or_no),
                "scale": ("Scaled", yes_or_no),
                "top_variance": ("Variance filter", count),
            },
        ),
        table(
            "Outlying samples",
            "They are in every analysis. To leave one out, list it in its block's exclude_samples.",
            outliers,
            {
                "sample": ("Sample", str),
                **BLOCK,
                "outlier_score": ("Outlier score", text.decimal),
                "total": ("Total", text.number),
                "missing_fraction": ("Missing", text.percent),
            },
            file="cohort/quality.tsv",
            most_rows=100,
        ),
        table(
            "Dropped on reading",
            "Samples come first.",
            results.cohort["dropped"].sort_values("axis", ascending=False, kind="stable"),
            {
                **BLOCK,
                "axis": ("What", str),
                "name": ("Name", str),
                "reason": ("Reason", str),
            },
            file="cohort/dropped.tsv",
            most_rows=100,
        ),
    ]


def outlying(quality: pd.DataFrame) -> pd.DataFrame:
    """The worst first."""
    return quality[quality["outlier"]].sort_values("outlier_score", ascending=False)


def inputs_table(results: Results) -> PageTable:
    """File names without their folders, which a report that is passed on should not give away."""
    rows = [
        {"role": role, "file": PurePath(path).name, "sha256": checksum[:16]}
        for role, read in _sources(results)
        for path, checksum in ((read.get("source") or {}).get("files") or {}).items()
    ]
    columns = {"role": ("Input", str), "file": ("File", str), "sha256": ("SHA-256 begins", str)}
    return table("Input files", "", pd.DataFrame(rows), columns, most_rows=100)


def _sources(results: Results) -> list[tuple[str, Any]]:
    inputs = results.run["inputs"]
    return [*inputs["blocks"].items(), ("sample sheet", inputs.get("samples") or {})]


def reading_notes(results: Results) -> list[tuple[str, str]]:
    """What the readers noticed or decided about each file."""
    return [(name, note) for name, read in _sources(results) for note in read.get("notes", [])]
