"""The tables that only some analyses have: an outcome's, a design's, enrichment, rotation, replication."""

from collections.abc import Callable, Iterator

from sparsomics.plots import text
from sparsomics.plots.enrichment import FDR
from sparsomics.plots.outcome import blocks_named
from sparsomics.report import outcomes, prose, structure
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.tables import BLOCK, COMPONENT, Columns, PageTable, count, table
from sparsomics.wording import METRICS, counted

_INTERVAL: Columns = {"low": ("95% from", text.decimal), "high": ("to", text.decimal)}
_MOST_SETS = 500


def extension_tables(analysis: ReportedAnalysis) -> list[PageTable]:
    return [make(analysis, name) for name, make in TABLES.items() if name in analysis.view]


def enrichment_remarks(analysis: ReportedAnalysis) -> Iterator[str]:
    """What a missing figure or table of enrichment means."""
    view = analysis.view
    if "enrichment_background" not in view or not view.holding:
        return
    background = view["enrichment_background"]
    if len(unknown := background["block"][background["n_sets"] == 0]):
        yield f"No set has enough features of {prose.listed(unknown)}. Names must match, case included."
    if len(unknown) < len(background) and not (view["enrichment"]["fdr"] < FDR).any():
        yield f"No set is enriched in any component, at a false discovery rate of {FDR}."


def _performance(analysis: ReportedAnalysis, name: str) -> PageTable:
    rows = analysis.view[name]
    return table(
        "Prediction of held-out samples" if name == "performance" else "Prediction in the second cohort",
        "A row with a class is for that class against the rest. Intervals come from resampling the subjects.",
        rows.assign(metric=rows["metric"].replace(METRICS), blocks=blocks_named(analysis.view, name)),
        {
            "blocks": ("Blocks", str),
            "metric": ("Measure", str),
            "class": ("Class", str),
            "value": ("Value", text.short_of_one),
            **_INTERVAL,
            "chance": ("Chance", text.decimal),
        },
        failed=[name == "performance" and not analysis.view.holding] * len(rows),
    )


def _studies(analysis: ReportedAnalysis, name: str) -> PageTable:
    rows = analysis.view[name]
    return table(
        "Strength in each study",
        "The held-out figure is from the fit that left the study out. The share is the study's part of the "
        "component's training covariance, or for sparse PCA its variance.",
        rows,
        {
            **COMPONENT,
            "study": ("Study", str),
            "n_samples": ("Samples", count),
            "share": ("Share", text.percent),
            "training_correlation": ("Training r", text.decimal),
            "heldout_correlation": ("Held-out r", text.short_of_one),
            **{f"heldout_correlation_{end}": column for end, column in _INTERVAL.items()},
            "training_variance": ("Training variance", text.percent),
            "heldout_variance": ("Held-out variance", text.percent),
        },
        failed=~rows["component"].isin(analysis.view.holding),
    )


def _repeats(analysis: ReportedAnalysis, name: str) -> PageTable:
    return table(
        "Samples entered more than once",
        "The samples of a group have nearly the same values in the block named, and count as one subject.",
        analysis.view[name],
        {"group": ("Group", count), "sample": ("Sample", str), **BLOCK},
    )


def _enrichment(analysis: ReportedAnalysis, name: str) -> PageTable:
    rows = analysis.view[name].sort_values("p_value", kind="stable")
    sizes = [
        f"{row.block}: {counted(row.n_sets, 'set')} in {row.n_background:,} features"
        for row in analysis.view["enrichment_background"].itertuples()
        if row.n_sets
    ]
    return table(
        "Enriched sets",
        "A set is enriched if its members' correlations with the component lean up or down, or are large "
        f"in both directions, among all the features tested ({'; '.join(sizes)}).",
        rows.assign(features=[text.shortened(names, 400) for names in rows["features"]]),
        {
            **COMPONENT,
            **BLOCK,
            "set": ("Set", str),
            "n_in_set": ("Size", count),
            "direction": ("Direction", str),
            "n_overlap": (analysis.view.named_as.capitalize(), count),
            "fdr": ("FDR", text.tiny),
            "features": ("Features", str),
        },
        failed=rows["fdr"] >= FDR,
        most_rows=_MOST_SETS,
    )


def _rotation(analysis: ReportedAnalysis, name: str) -> PageTable:
    rotation = analysis.view["rotation_summary"].iloc[0]
    return table(
        "Rotated components",
        f"An {'oblique' if rotation['oblique'] else 'orthogonal'} {rotation['criterion']} rotation of the "
        f"dense components, from {counted(rotation['starts'], 'start')}. Every feature keeps a loading, and "
        "none of this is validated.",
        analysis.view[name],
        {
            **COMPONENT,
            "variance_explained": ("Variance", text.percent),
            "sparse_component": ("Nearest sparse component", count),
            "sparse_correlation": ("Correlation of their scores", text.decimal),
            "collapse": ("Collapse", str),
        },
    )


def _simplicity(analysis: ReportedAnalysis, name: str) -> PageTable:
    rows = analysis.view[name]
    measures = {
        column: (column.replace("_", " ").capitalize(), text.number)
        for column in rows.columns.drop("solution")
    }
    return table(
        "Simplicity of the loadings",
        "Simple loadings have high hyperplane counts, a high Gini index, and a Hofmann complexity near 1. "
        "Simpler is not always nearer the truth.",
        rows,
        {"solution": ("Solution", str), **measures},
    )


def _coverage(analysis: ReportedAnalysis, name: str) -> PageTable:
    rows = analysis.view[name].query("n_missing > 0")
    return table(
        "Selected features that the second cohort lacks",
        "A component that misses much of its weight is not given a fair test.",
        rows,
        {
            **COMPONENT,
            **BLOCK,
            "n_selected": ("Selected", count),
            "n_missing": ("Missing", count),
            "missing_weight": ("Weight missing", text.percent),
        },
        failed=~rows["component"].isin(analysis.view.holding),
    )


# By the result table that an analysis must have for it.
TABLES: dict[str, Callable[[ReportedAnalysis, str], PageTable]] = {
    "performance": _performance,
    "studies": _studies,
    "repeats": _repeats,
    "baselines": outcomes.baselines,
    "signature": outcomes.signature,
    "groups": structure.groups_table,
    "structure": structure.settings_table,
    "structure_coverage": structure.coverage_table,
    "enrichment": _enrichment,
    "rotation_components": _rotation,
    "rotation_simplicity": _simplicity,
    "replication_coverage": _coverage,
    "replication_performance": _performance,
}
