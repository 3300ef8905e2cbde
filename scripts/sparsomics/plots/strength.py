"""How strong each component is on samples that it never saw, and how that compares with chance."""

import numpy as np

from sparsomics.plots import forest, text
from sparsomics.plots.plate import WIDTH, Entry, Plate, rectangles
from sparsomics.plots.style import BLUE, INK, MUTED, ORANGE, styled, tint
from sparsomics.plots.view import Tables, View


@styled
def strength_figure(tables: Tables) -> Plate:
    """Held-out correlation, or for sparse PCA held-out variance, beside the training and the dense figure."""
    view = View.of(tables)
    view.require(view.is_validated, "This cohort is too small to hold samples out.")
    measure = "variance" if view.is_pca else "correlation"
    training = "variance_explained" if view.is_pca else "training_correlation"
    held_out, dense = f"heldout_{measure}", f"dense_heldout_{measure}"
    extra = ["score_agreement"] if view.is_pca else [f"{held_out}_low", f"{held_out}_high", "p_adjusted"]
    table = view.part("components")[["component", training, held_out, dense, *extra, "verdict"]]
    key = [
        Entry("held out" if view.is_pca else "held out, with 95% interval", BLUE, "o"),
        Entry("training", INK, "o", hollow=True),
        Entry("held out, without sparsity", ORANGE, "D", hollow=True),
    ]
    plate, axes = forest.forest(table, [estimate(view, k) for k in table["component"]], measured(view), key)
    forest.hollow(axes, table[training], -0.27, INK)
    forest.hollow(axes, table[dense], 0.27, ORANGE, "D")
    (forest.share_axis if view.is_pca else forest.correlation_axis)(
        axes, table.filter(regex=measure).to_numpy(float)
    )
    return plate


def estimate(view: View, component: int) -> forest.ForestRow:
    """A component's held-out strength."""
    row = view.rows[component]
    start = f"Component {component}", view.status(component), component in view.holding
    if view.is_pca:
        figures = text.percent(row.heldout_variance), f"halves agree: {text.decimal(row.score_agreement)}"
        return forest.ForestRow(*start, row.heldout_variance, figures=figures)
    values = row.heldout_correlation, row.heldout_correlation_low, row.heldout_correlation_high
    return forest.ForestRow(
        *start, *values, (f"r = {forest.with_interval(*values)}", forest.adjusted(view.p_value(component)))
    )


def measured(view: View) -> str:
    if view.is_pca:
        return "Share of the block's variance"
    return "Correlation with the outcome" if view.has_outcome else "Correlation between the blocks' scores"


@styled
def null_figure(tables: Tables) -> Plate:
    """The statistic of the test that the blocks are related, among those of the permuted cohorts."""
    view = View.of(tables)
    table = view.part("permutations")
    observed, permuted = table["statistic"].iloc[0], table["statistic"].to_numpy()[1:]
    counts, edges = np.histogram(permuted, 30)
    key = [Entry(f"{len(permuted):,} permutations", tint(MUTED, 0.5), "s")]
    plate = Plate(
        table, 112, [*key, Entry("the real cohort", view.colour(1) if view.holding else INK, line="-")]
    )
    labels = "Test statistic: how closely the blocks are related, in standard deviations", "Permutations"
    axes = plate.panel(36, 10, WIDTH - 46, 74, labels)
    axes.add_collection(rectangles(edges[:-1], 0, 0.92 * np.diff(edges), counts, facecolors=tint(MUTED, 0.5)))
    axes.axvline(observed, color=view.colour(1) if view.holding else INK, linewidth=1.6)
    low, high = min(edges[0], observed), max(edges[-1], observed)
    low, high = low - 0.03 * (high - low), high + 0.03 * (high - low)
    axes.set(xlim=(low, high), ylim=(0, 1.05 * counts.max()))
    place = (observed - low) / (high - low)
    words = f"p {text.equals(view.p_value(1, 'permutation_p_value'))}"
    words += "" if (permuted >= observed).any() else f": none of {len(permuted):,} came as high"
    plate.write(36 + place * (WIDTH - 46), 4, words, ha="right" if place > 0.5 else "left", weight="bold")
    view.shade(axes, 1)
    return plate
