"""How strong each component is in each study, which shows a pattern that one study carries alone."""

from typing import Any

import numpy as np

from sparsomics.plots import forest, text
from sparsomics.plots.plate import Entry, Plate
from sparsomics.plots.strength import measured
from sparsomics.plots.style import BLUE, INK, styled
from sparsomics.plots.view import Tables, View

_MOST_ROWS = 30


@styled
def studies_figure(tables: Tables) -> Plate:
    """Each study's held-out correlation, or for sparse PCA variance, from the fit that left it out."""
    view = View.of(tables)
    table, measure = view.part("studies"), "variance" if view.is_pca else "correlation"
    view.require(view.is_validated, "This cohort is too small to hold samples out.")
    shown = view.leading[: max(1, _MOST_ROWS // table["study"].nunique())]
    table = table[table["component"].isin(shown)].dropna(subset=f"heldout_{measure}")
    key = [
        Entry("left out of the fit" + ", with 95% interval" * (not view.is_pca), BLUE, "o"),
        Entry("training", INK, "o", hollow=True),
    ]
    plate, axes = forest.forest(
        table, [_estimate(view, row) for row in table.itertuples()], measured(view), key
    )
    forest.hollow(axes, table[f"training_{measure}"], -0.27, INK)
    (forest.share_axis if view.is_pca else forest.correlation_axis)(
        axes, table.filter(regex=measure).to_numpy(float)
    )
    return plate


def _estimate(view: View, row: Any) -> forest.ForestRow:
    name, holds = (str(row.study), view.name(row.component)), row.component in view.holding
    size = f"n = {row.n_samples:,}" + f", {text.percent(max(row.share, 0))} of the pattern" * bool(
        np.isfinite(row.share)
    )
    if view.is_pca:
        return forest.ForestRow(
            *name, holds, row.heldout_variance, figures=(text.percent(row.heldout_variance), size)
        )
    values = row.heldout_correlation, row.heldout_correlation_low, row.heldout_correlation_high
    return forest.ForestRow(
        *name, holds and values[1] > 0, *values, (f"r = {forest.with_interval(*values)}", size)
    )
