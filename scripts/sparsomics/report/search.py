"""The tables in which the page's search looks for a feature or a sample.

Each has a budget of rows, so that the page stays small whatever the cohort. It says what it leaves out.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from sparsomics.plots import text
from sparsomics.report.cohort import outlying
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.tables import (
    BLOCK,
    COMPONENT,
    Columns,
    Format,
    PageTable,
    significant,
    table,
    weight,
    yes_or_no,
)
from sparsomics.results.folder import Results

_FEATURE_ROWS, _OTHER_FEATURES, _SAMPLES, _SCORE_ROWS = 100_000, 200_000, 20_000, 50_000
_CELL = ["component", "block", "feature"]
_WHERE: Columns = {"where": ("Found in", str), **COMPONENT, **BLOCK}
_FEATURE: Columns = {"label": ("Feature", str), "feature": ("Id", str)}
_FEATURE_COLUMNS: Columns = {
    **_FEATURE,
    **_WHERE,
    "correlation": ("Correlation", text.decimal),
    "q_value": ("q-value", text.tiny),
    "associated": ("Associated", yes_or_no),
    "weight": ("Weight", weight),
}


def feature_tables(results: Results, analyses: list[ReportedAnalysis]) -> list[PageTable]:
    """Every feature's part in each pattern and component, and then the features that have no row there."""
    parts = [
        *_of_patterns(results.patterns),
        *(_features_of(analysis) for analysis in analyses if analysis.view.rows),
    ]
    rows = pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(
        columns=[*_FEATURE_COLUMNS, "failed"]
    )
    is_associated = rows["associated"].eq(True)
    # The patterns' rows and those with a weight are kept first, then the associated, from the strongest down.
    is_spare = rows["weight"].isna() & rows["component"].notna()
    rank = np.lexsort((-rows["correlation"].abs().fillna(0), ~is_associated, is_spare))
    is_kept = rows.index.isin(rank[:_FEATURE_ROWS])
    omitted = (
        f"To keep this page small, it leaves out the {(~is_kept).sum():,} weakest rows, of which "
        f"{(is_associated & ~is_kept).sum():,} are associated. Each analysis's features.tsv has them all."
    )
    kept = rows[is_kept].round({"correlation": 3})
    features = table(
        "Features",
        "The correlation and the q-value compare a feature with the component's held-out score. "
        "Only features with a weight make up that score.",
        _without_repeats(kept).assign(q_value=significant(kept["q_value"].to_numpy(float), 2)),
        _FEATURE_COLUMNS,
        failed=kept["failed"],
        most_rows=_FEATURE_ROWS,
        omitted="" if is_kept.all() else omitted,
    )
    reasons = np.where(is_associated, "associated, but left out of this page", "tested, and not associated")
    cut = rows.assign(reason=reasons)[~is_kept].sort_values("reason", kind="stable")
    others = pd.concat([kept, cut, _left_out(results, analyses)]).drop_duplicates(["block", "feature"])
    others = _without_repeats(others.dropna(subset="reason"))
    columns: Columns = {**_FEATURE, **BLOCK, "reason": ("What became of it", str)}
    return [features, table("Other features", "", others, columns, most_rows=_OTHER_FEATURES)]


def _of_patterns(patterns: Mapping[str, pd.DataFrame]) -> Iterator[pd.DataFrame]:
    if len(rows := patterns.get("features", ())):
        where, label = rows["pattern"].map("Pattern {}".format), rows["label"].fillna(rows["feature"])
        rows = rows.assign(where=where, label=label, associated=True, failed=False)
        yield rows.sort_values(["pattern", "q_value"], kind="stable")


def _features_of(analysis: ReportedAnalysis) -> pd.DataFrame:
    """Strongest first within a component."""
    view = analysis.view
    rows = view["weights"][view["weights"]["weight"] != 0].filter([*_CELL, "weight", "label"])
    if "features" in view:
        tested = view["features"].filter([*_CELL, "correlation", "q_value", "associated", "label"])
        rows = tested.merge(rows, "outer", _CELL, suffixes=("", "_of_weight"))
        rows = rows.sort_values("correlation", key=abs, ascending=False, kind="stable")
    labels = rows.filter(like="label").assign(id=rows["feature"]).astype(object).to_numpy()
    label = labels[np.arange(len(rows)), pd.notna(labels).argmax(axis=1)]
    rows = rows.assign(where=analysis.label, label=label, failed=~rows["component"].isin(view.holding))
    return rows.sort_values("component", kind="stable")


def _without_repeats(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(feature=rows["feature"].where(rows["feature"] != rows["label"]))


def _left_out(results: Results, analyses: list[ReportedAnalysis]) -> pd.DataFrame:
    parts = [analysis.view["left_out"] for analysis in analyses if "left_out" in analysis.view]
    rows = pd.concat([results.cohort["dropped"], *parts]).query("axis == 'feature'")
    return rows.assign(
        feature=rows["name"], label=rows["name"], reason=rows["reason"].map("left out: {}".format)
    )


def sample_tables(results: Results, analyses: list[ReportedAnalysis], drawn: list[str]) -> list[PageTable]:
    """Each sample's blocks and columns, and its scores. If they are too many, those `drawn` go first."""
    quality = results.cohort["quality"]
    preferred = pd.Index([*outlying(quality)["sample"].head(100), *drawn, *quality["sample"]]).unique()
    return [_samples(results, preferred), _scores(analyses, preferred)]


def _samples(results: Results, preferred: pd.Index) -> PageTable:
    sheet, quality = results.cohort["samples"].set_index("sample"), results.cohort["quality"]
    rows = sheet[sheet.index.isin(preferred[:_SAMPLES])].add_prefix("sheet: ")
    quality = quality[quality["sample"].isin(rows.index)]
    rows = rows.assign(blocks=_blocks_by_sample(quality), outlier=_blocks_by_sample(outlying(quality)))
    columns: dict[str, tuple[str, Format]] = {
        "sample": ("Sample", str),
        "blocks": ("Blocks", str),
        "outlier": ("Outlier in", str),
    } | {
        f"sheet: {name}": (name, text.number if column.dtype.kind in "fiu" else str)
        for name, column in sheet.items()
    }
    if len(scores := results.patterns.get("scores", ())):
        scores = scores[(scores["n_blocks"] > 0) & scores["sample"].isin(rows.index)].round(3)
        by_pattern = scores.pivot(index="sample", columns="pattern", values="score").add_prefix("Pattern ")
        rows, columns = rows.join(by_pattern), columns | {name: (name, text.decimal) for name in by_pattern}
    omitted = _share_note(_SAMPLES, len(preferred))
    return table("Samples", "", rows.reset_index(), columns, most_rows=_SAMPLES, omitted=omitted)


def _scores(analyses: list[ReportedAnalysis], preferred: pd.Index) -> PageTable:
    holding = [analysis for analysis in analyses if analysis.view.holding]
    rows_a_sample = sum(len(analysis.view.holding) * len(analysis.view.blocks) for analysis in holding)
    scored, parts = preferred[: _SCORE_ROWS // max(rows_a_sample, 1)], []
    for analysis in holding:
        scores = analysis.view["scores"].dropna(subset="score")
        is_wanted = scores["sample"].isin(scored) & scores["component"].isin(analysis.view.holding)
        parts.append(scores[is_wanted].assign(where=analysis.label).round(3))
    return table(
        "Scores",
        "Of the components that hold. A held-out score comes from a fit that left the sample out.",
        pd.concat(parts or [pd.DataFrame()]),
        {
            "sample": ("Sample", str),
            **_WHERE,
            "score": ("Score", text.decimal),
            "heldout_score": ("Held out", text.decimal),
        },
        most_rows=_SCORE_ROWS,
        omitted=_share_note(len(scored), len(preferred)),
    )


def _blocks_by_sample(rows: pd.DataFrame) -> pd.Series:
    return (rows["block"] + ", ").groupby(rows["sample"]).sum().astype(str).str.removesuffix(", ")


def _share_note(n_listed: int, n_samples: int) -> str:
    if n_listed >= n_samples:
        return ""
    return f"To keep this page small, it has only {n_listed:,} of the {n_samples:,} samples."
