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

LEAST_AGREEMENT = 0.7  # scores that correlate less are another pattern
_MOST_ROWS = 24


@styled
def replication_figure(tables: Tables) -> Plate:
    """Each component's strength in the second cohort, beside its held-out strength in the first."""
    view = View.of(tables)
    table, rows = view.part("replication"), []
    for row in table.itertuples():
        if np.isnan(row.p_value):
            rows.append(forest.ForestRow(f"Component {row.component}", "not tested", False, np.nan))
            continue
        if view.is_pca:
            values, words = (row.variance_ratio, np.nan, np.nan), f"ratio {text.decimal(row.variance_ratio)}"
        else:
            values = row.correlation, row.correlation_low, row.correlation_high
            words = f"r = {forest.with_interval(*values)}"
        status = "replicates" if row.replicates else "does not replicate"
        figures = words, forest.adjusted(text.p_value(row.p_adjusted))
        rows.append(forest.ForestRow(view.name(row.component), status, row.replicates, *values, figures))
    estimates = forest.ranges(rows)
    view.require(bool(np.isfinite(estimates).any()), "The second cohort could not test this analysis.")
    if view.is_pca:
        label = "Variance of the score, over what unrelated features would give"
        plate, axes = forest.forest(table, rows, label, [Entry("second cohort", BLUE, "o")])
        axes.axvline(1, color=FAILED, linewidth=0.6, zorder=0)
        axes.set_xlim(0, 1.1 * np.nanmax(estimates, initial=1))
        plate.n_samples = table["n_samples"].max()
        return plate
    table = table.assign(heldout_correlation=[view.rows[k].heldout_correlation for k in table["component"]])
    key = [
        Entry("second cohort, with 95% interval", BLUE, "o"),
        Entry("first cohort, held out", INK, "o", True),
    ]
    plate, axes = forest.forest(table, rows, measured(view), key)
    forest.hollow(axes, table["heldout_correlation"], -0.27, INK)
    forest.correlation_axis(axes, np.append(estimates, table["heldout_correlation"]))
    plate.n_samples = table["n_samples"].max()
    return plate


@styled
def variants_figure(results: Results, analysis: str, table: pd.DataFrame | None = None) -> Plate:
    """Each component of a main `analysis`, then its nearest match in each variant, grey unless it returns."""
    view = View.of(results.analyses[analysis])
    table = judged_variants(results, analysis) if table is None else table
    view.require(view.is_validated and len(table) > 0, "This analysis has no validated variant.")
    rows = []
    for k, matches in table[table["component"].isin(view.leading)].groupby("component"):
        rows.append(estimate(view, k)._replace(status=f"main settings: {view.status(k)}"))
        for match in matches.itertuples():
            nearest = estimate(View(results.analyses[match.analysis]), match.matched_component)
            agreement = f"its component {match.matched_component} agrees at {match.score_correlation:.2f}"
            name, figures = f"↳ {match.variant}", (nearest.figures[0], agreement)
            rows.append(nearest._replace(name=name, status=match.fate, passed=match.returns, figures=figures))
    rows = rows[:_MOST_ROWS]
    plate, axes = forest.forest(table, rows, f"{measured(view)}, held out", [])
    (forest.share_axis if view.is_pca else forest.correlation_axis)(axes, forest.ranges(rows))
    return plate


def judged_variants(results: Results, analysis: str) -> pd.DataFrame:
    """`compare_variants`, with whether each component `returns`, and its `fate` in words.

    It returns if its nearest match has much the same scores, and passes validation.
    """
    table = compare_variants(results, analysis)
    holding = {name: View(results.analyses[name]).holding for name in table["analysis"].unique()}
    holds = np.array([row.matched_component in holding[row.analysis] for row in table.itertuples()], bool)
    is_alike = table["score_correlation"].to_numpy(float) >= LEAST_AGREEMENT
    fate = np.select([~is_alike, ~holds], ["no similar component", "similar, but not validated"], "returns")
    return table.assign(returns=is_alike & holds, fate=fate)
