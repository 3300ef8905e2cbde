"""The tables of one analysis's section, and of its diagnostics."""

import pandas as pd

from sparsomics.plots import text
from sparsomics.report.extensions import extension_tables
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.tables import BLOCK, COMPONENT, Columns, PageTable, count, table, weight, yes_or_no


def result_tables(analysis: ReportedAnalysis) -> list[PageTable]:
    variance = [_variance(analysis)] if analysis.view.is_pca else []
    return [*variance, *extension_tables(analysis)]


def diagnostic_tables(analysis: ReportedAnalysis) -> list[PageTable]:
    view = analysis.view
    blocks = view["blocks"].sort_values("component", kind="stable")
    penalty = blocks["penalty"].iloc[0]
    return [
        _selected(analysis),
        _by_component(
            analysis,
            "Penalties and stability",
            "Nogueira's index is 1 if every half-sample selects the same features, and about 0 for random "
            "sets. The bound is on the expected number of false stable features in a block, over all its "
            "components.",
            blocks,
            {
                **BLOCK,
                "value": (f"Chosen {penalty}", text.number),
                "at_grid_edge": ("At grid edge", yes_or_no),
                "n_selected": ("Selected", count),
                "n_stable": ("Stable", count),
                "nogueira": ("Nogueira", text.decimal),
                "false_selection_bound": ("Bound", text.decimal),
                "variance_reconstructed": ("Block variance", text.percent),
            },
        ),
        _by_component(
            analysis,
            "Optimiser and resampling",
            "Starts and families concern the optimiser on all samples. The agreements are between "
            "complementary halves of the cohort, and concern sampling.",
            view["components"],
            {
                "objective": ("Objective", text.number),
                "stopping_reason": ("Stopped by", str),
                "iterations": ("Iterations", count),
                "n_starts": ("Starts", count),
                "n_families": ("Families", count),
                "best_family_frequency": ("Reached the best", text.percent),
                "score_agreement": ("Score agreement", text.decimal),
                "subspace_agreement": ("Subspace agreement", text.decimal),
                "span_agreement": ("Span agreement", text.decimal),
            },
        ),
        table(
            "Preprocessing of the reported fit",
            "Every resample learns these again from its own training samples.",
            view["preprocessing"],
            {
                **BLOCK,
                "center": ("Centred", yes_or_no),
                "scale": ("Scaled", yes_or_no),
                "n_features": ("Features", count),
                "n_missing": ("Often missing", count),
                "n_constant": ("Constant", count),
                "n_low_variance": ("Low variance", count),
                "n_kept": ("Kept", count),
            },
        ),
    ]


def _selected(analysis: ReportedAnalysis) -> PageTable:
    view = analysis.view
    rows = view["weights"].query("weight != 0")
    rows = rows.sort_values(["stable", "component"], ascending=[False, True], kind="stable")
    groups = [
        None if pd.isna(leader) else f"{view.label(block, leader)} ({text.percent(frequency)})"
        for block, leader, frequency in zip(
            rows["block"], rows["group"], rows["group_frequency"], strict=True
        )
    ]
    has_symbols = (rows["label"] != rows["feature"]).any()
    return _by_component(
        analysis,
        "Selected features and their stability",
        "A stable feature is selected again and again in half-samples, under a bound on false selections. "
        "Features in a group are so correlated that they stand in for each "
        "other; a group is named after its leader, with how often any member is selected.",
        rows.assign(group=groups),
        {
            **BLOCK,
            "label": ("Feature", str),
            **({"feature": ("Id", str)} if has_symbols else {}),
            "weight": ("Weight", weight),
            "selection_frequency": ("Selected", text.percent),
            "stable": ("Stable", yes_or_no),
            "group": ("Group", str),
        },
    )


def _variance(analysis: ReportedAnalysis) -> PageTable:
    return _by_component(
        analysis,
        "Variance explained, by each definition",
        "Shares of the block's variance, on the training samples unless held out. Quote the adjusted "
        "figure: the plain one counts twice what components share. The bound is on any component with as "
        "many features.",
        analysis.view["components"],
        {
            "variance_explained": ("Adjusted", text.percent),
            "heldout_variance": ("Adjusted, held out", text.percent),
            "variance_projected": ("By projection", text.percent),
            "variance_plain": ("Plain", text.percent),
            "dense_variance": ("Dense PCA", text.percent),
            "upper_bound": ("Upper bound", text.percent),
            "violation": ("Constraint violation", text.number),
        },
    )


def _by_component(
    analysis: ReportedAnalysis, title: str, note: str, rows: pd.DataFrame, columns: Columns
) -> PageTable:
    failed = ~rows["component"].isin(analysis.view.holding)
    return table(title, note, rows, {**COMPONENT, **columns}, failed=failed)
