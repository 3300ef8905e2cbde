"""The same components under other settings, or in a second cohort."""

import numpy as np
import pandas as pd

from sparsomics.plots import forest, text
from sparsomics.plots.plate import Entry, Plate
from sparsomics.plots.strength import estimate, measured
from sparsomics.plots.style import BLUE, FAILED, INK, styled
from sparsomics.plots.view import Tables, View
from sparsomics.results.folder import Results
from sparsomics.results.variants import compare_variants

_MOST_ROWS = 24


@styled
def replication_figure(tables: Tables) -> Plate:
    """Each component's strength in the second cohort, beside its held-out strength in the first."""
    view = View.of(tables)
    table, rows = view.part("replication"), []
    for row in table.itertuples():
        if np.isnan(row.p_value):
            rows.append(forest.Estimate(f"Component {row.component}", "not tested", False, np.nan))
            continue
        if view.is_pca:
            values, words = (row.variance_ratio, np.nan, np.nan), f"ratio {text.decimal(row.variance_ratio)}"
        else:
            values = row.correlation, row.correlation_low, row.correlation_high
            words = f"r = {forest.with_interval(*values)}"
        status = "replicates" if row.replicates else "does not replicate"
        figures = words, forest.adjusted(text.p_value(row.p_adjusted))
        rows.append(forest.Estimate(view.name(row.component), status, row.replicates, *values, figures))
    estimates = forest.ranges(rows)
    view.require(bool(np.isfinite(estimates).any()), "The second cohort could not test this analysis.")
    if view.is_pca:
        label = "Variance of the score, over what unrelated features would give"
        plate, axes = forest.forest(table, rows, label, [Entry("second cohort", BLUE, "o")])
        axes.axvline(1, color=FAILED, linewidth=0.6, zorder=0)
        axes.set_xlim(0, 1.1 * np.nanmax(estimates, initial=1))
        return plate
    table = table.assign(heldout_correlation=[view.rows[k].heldout_correlation for k in table["component"]])
    key = [
        Entry("second cohort, with 95% interval", BLUE, "o"),
        Entry("first cohort, held out", INK, "o", True),
    ]
    plate, axes = forest.forest(table, rows, measured(view), key)
    forest.hollow(axes, table["heldout_correlation"], -0.27, INK)
    forest.correlation_axis(axes, np.append(estimates, table["heldout_correlation"]))
    return plate


@styled
def variants_figure(results: Results, analysis: str, table: pd.DataFrame | None = None) -> Plate:
    """Each component of a main `analysis`, then its nearest match in each variant."""
    view = View.of(results.analyses[analysis])
    table = compare_variants(results, analysis) if table is None else table
    view.require(view.is_validated and len(table) > 0, "This analysis has no validated variant.")
    rows = []
    for k, matches in table[table["component"].isin(view.leading)].groupby("component"):
        rows.append(estimate(view, k)._replace(status=f"main settings: {view.status(k)}"))
        for match in matches.itertuples():
            own = estimate(View(results.analyses[match.analysis]), match.matched_component)
            status = f"its component {match.matched_component} {own.status}"
            figures = own.figures[0], f"scores match at {text.decimal(match.score_correlation)}"
            rows.append(own._replace(name=f"↳ {match.variant}", status=status, figures=figures))
    rows = rows[:_MOST_ROWS]
    plate, axes = forest.forest(table, rows, f"{measured(view)}, held out", [])
    (forest.share_axis if view.is_pca else forest.correlation_axis)(axes, forest.ranges(rows))
    return plate
