"""The tables of the cohort's section."""

from pathlib import PurePath
from typing import Any

import pandas as pd

from sparsomics.plots import text
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.prose import listed
from sparsomics.report.tables import BLOCK, Columns, PageTable, count, table, yes_or_no
from sparsomics.results.folder import Results
from sparsomics.wording import counted

MOSTLY_MISSING = 0.5


def blocks_table(results: Results) -> PageTable:
    quality, settings = results.cohort["quality"], results.run["settings"]["blocks"]
    by_block = quality.assign(is_sparse=quality["missing_fraction"] > MOSTLY_MISSING).groupby("block")
    counts = by_block.agg(
        missing=("missing_fraction", "mean"), n_sparse=("is_sparse", "sum"), n_outliers=("outlier", "sum")
    )
    blocks = pd.DataFrame(
        settings[name] | read | {"block": name} for name, read in results.run["inputs"]["blocks"].items()
    ).join(counts.add_prefix("quality_"), "block")
    top = blocks["top_variance"].astype(float)
    blocks["top_variance"] = top.where(~blocks["standardised"] & (top < blocks["n_features"]))
    has_gaps = blocks["quality_missing"].any()
    gaps: Columns = {
        "quality_missing": ("Values missing", text.percent),
        "quality_n_sparse": ("Samples over half missing", count),
    }
    return table(
        "Blocks",
        "Missing values were imputed within each fit, as Methods says."
        if has_gaps
        else "No value is missing.",
        blocks,
        {
            **BLOCK,
            "n_samples": ("Samples", count),
            "n_features": ("Features", count),
            **(gaps if has_gaps else {}),
            "quality_n_outliers": ("Outliers", count),
            "transform": ("Transform", str),
            "center": ("Centred", yes_or_no),
            "scale": ("Scaled", yes_or_no),
            "top_variance": ("Most variable features kept", count),
        },
    )


def quality_tables(results: Results) -> list[PageTable]:
    dropped = results.cohort["dropped"]
    return [
        table(
            "Outlying samples",
            "They are in every analysis. To leave one out, list it in its block's exclude_samples.",
            outlying(results.cohort["quality"]),
            {
                "sample": ("Sample", str),
                **BLOCK,
                "outlier_score": ("Outlier score", text.decimal),
                "total": ("Total", text.number),
                "missing_fraction": ("Missing", text.percent),
            },
        ),
        table(
            "Samples dropped on reading",
            "",
            dropped[dropped["axis"] == "sample"].rename(columns={"name": "sample"}),
            {"sample": ("Sample", str), **BLOCK, "reason": ("Reason", str)},
        ),
        table(
            "How well an absent block can be imputed",
            "R² is the share of a feature's variance that the other blocks predict in held-out samples. "
            "Trust imputed values only where it is high.",
            results.imputed.get("quality", pd.DataFrame(columns=["r_squared"])).sort_values(
                "r_squared", ascending=False
            ),
            {**BLOCK, "feature": ("Feature", str), "r_squared": ("R²", text.decimal)},
            most_rows=10_000,
        ),
    ]


def second_cohort(results: Results, analyses: list[ReportedAnalysis]) -> list[str]:
    """What the second cohort has and lacks, in sentences."""
    parts = [
        analysis.view["replication_scores"] for analysis in analyses if "replication_scores" in analysis.view
    ]
    if not parts:
        return []
    scores = pd.concat(parts).drop_duplicates(["block", "sample"])
    sizes = scores.groupby("block").size()
    blocks = listed((f"{block} ({size:,})" for block, size in sizes.items()), 100)
    sentences = [f"The second cohort has {counted(scores['sample'].nunique(), 'sample')}, with {blocks}."]
    if absent := [block for block in results.run["settings"]["blocks"] if block not in sizes]:
        sentences.append(
            f"It lacks {listed(absent, 100)}, so it tests each component only in the blocks that it has."
        )
    if n_seen := scores["sample"][scores["in_training"]].nunique():
        sentences.append(
            f"{counted(n_seen, 'sample')} that the first cohort had too were left out of its tests."
        )
    doubts = [
        analysis.view["replication_doubts"] for analysis in analyses if "replication_doubts" in analysis.view
    ]
    for doubt in pd.concat(doubts).drop_duplicates("block").itertuples() if doubts else []:
        start = "No predictions were made from" if doubt.withheld else "There is a doubt about"
        sentences.append(f"{start} {doubt.block}: {doubt.reason}.")
    return sentences


def outlying(quality: pd.DataFrame) -> pd.DataFrame:
    """The worst first."""
    return quality[quality["outlier"]].sort_values("outlier_score", ascending=False)


def inputs_table(results: Results) -> PageTable:
    """File names without their folders, which a report that is passed on should not give away."""
    rows = [
        {"role": role, "file": PurePath(path).name or None, "sha256": checksum[:16]}
        for role, read in _sources(results)
        for path, checksum in ((read.get("source") or {}).get("files") or {}).items()
    ]
    columns = {"role": ("Input", str), "file": ("File", str), "sha256": ("SHA-256 begins", str)}
    return table("Input files", "", pd.DataFrame(rows), columns)


def _sources(results: Results) -> list[tuple[str, Any]]:
    inputs = results.run["inputs"]
    return [*inputs["blocks"].items(), ("sample sheet", inputs.get("samples") or {})]


def reading_notes(results: Results) -> list[tuple[str, str]]:
    """What the readers noticed or decided about each file."""
    return [(name, note) for name, read in _sources(results) for note in read.get("notes", [])]
