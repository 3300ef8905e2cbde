"""How strong each component is on samples that it never saw, and how that compares with chance."""

import numpy as np

from sparsomics.plots import text
from sparsomics.plots.plate import WIDTH, Entry, Plate, rectangles, without_y
from sparsomics.plots.style import BLUE, FAILED, FAINT, INK, MUTED, ORANGE, styled, tint
from sparsomics.plots.view import Tables, View

_ROW, _LEFT, _RIGHT = 24, 104, 120


@styled
def strength_figure(tables: Tables) -> Plate:
    """Held-out correlation, or for sparse PCA held-out variance, beside the training and the dense figure."""
    view = View.of(tables)
    measure = "variance" if view.is_pca else "correlation"
    training = "variance_explained" if view.is_pca else "training_correlation"
    held_out, dense = f"heldout_{measure}", f"dense_heldout_{measure}"
    extra = ["score_agreement"] if view.is_pca else [f"{held_out}_low", f"{held_out}_high", "p_adjusted"]
    table = view.part("components").reindex(
        columns=["component", training, held_out, dense, *extra, "verdict"]
    )
    key = [
        Entry("held out" if view.is_pca else "held out, with 95% interval", BLUE, "o"),
        Entry("training (optimistic)", INK, "o", hollow=True),
        Entry("held out, without sparsity", ORANGE, "D", hollow=True),
    ]
    plate = Plate(table, _ROW * len(table) + 28, key if view.is_validated else key[1:2])
    label = "Share of the block's variance" if view.is_pca else "Correlation between the blocks' scores"
    axes = plate.panel(_LEFT, 0, WIDTH - _LEFT - _RIGHT, _ROW * len(table), [label])
    for place, row in enumerate(table.to_dict("records")):
        k, y = row["component"], (place + 0.5) * _ROW
        passed, colour = k in view.holding, view.colour(k)
        plate.write(2, y - 4, f"Component {k}", **({"weight": "bold"} if passed else {"color": MUTED}))
        plate.write(2, y + 5, view.status(k), color=MUTED, style="normal" if passed else "italic")
        if view.is_pca:
            words = text.percent(row[held_out]), f"half-samples agree: {text.decimal(row['score_agreement'])}"
        else:
            low, high = row[f"{held_out}_low"], row[f"{held_out}_high"]
            axes.plot([low, high], [place, place], color=colour, linewidth=1.8)
            words = (
                f"r = {text.decimal(row[held_out])} ({text.decimal(low)} to {text.decimal(high)})",
                f"adjusted p {text.equals(text.p_value(row['p_adjusted']))}",
            )
        axes.plot(row[held_out], place, "o", color=colour, markersize=6)
        if view.is_validated:
            plate.write(WIDTH - _RIGHT + 10, y - 4, words[0], color=INK if passed else MUTED)
            plate.write(WIDTH - _RIGHT + 10, y + 5, words[1], color=MUTED)
    places = np.arange(len(table))
    axes.plot(table[training], places - 0.27, "o", color=INK, markerfacecolor="white", clip_on=False)
    axes.plot(table[dense], places + 0.27, "D", color=ORANGE, markerfacecolor="white", markersize=3.4)
    axes.axvline(0, color=FAILED, linewidth=0.6, zorder=0)
    axes.hlines(places[1:] - 0.5, -1, 9, FAINT, linewidth=0.5)
    shown = table.filter(regex=measure).to_numpy(float)
    if view.is_pca:
        axes.set_xlim(0, 1.08 * np.nanmax(shown) or 1)
        axes.xaxis.set_major_formatter(lambda share, _: text.percent(share))
    else:
        axes.set_xlim(min(np.nanmin(shown), 0) - 0.04, 1)
    without_y(axes, len(table))
    return plate


@styled
def null_figure(tables: Tables) -> Plate:
    """The first component's test statistic among those of the permuted cohorts."""
    view = View.of(tables)
    table = view.part("permutations")
    observed, permuted = table["statistic"].iloc[0], table["statistic"].to_numpy()[1:]
    counts, edges = np.histogram(permuted, 30)
    key = [Entry(f"{len(permuted):,} permutations", tint(MUTED, 0.5), "s")]
    plate = Plate(
        table, 112, [*key, Entry("the real cohort", view.colour(1) if view.holding else INK, line="-")]
    )
    labels = "Test statistic: the largest standardised objective over the grid", "Permutations"
    axes = plate.panel(36, 10, WIDTH - 46, 74, labels)
    axes.add_collection(rectangles(edges[:-1], 0, 0.92 * np.diff(edges), counts, facecolors=tint(MUTED, 0.5)))
    axes.axvline(observed, color=view.colour(1) if view.holding else INK, linewidth=1.6)
    low, high = min(edges[0], observed), max(edges[-1], observed)
    low, high = low - 0.03 * (high - low), high + 0.03 * (high - low)
    axes.set(xlim=(low, high), ylim=(0, 1.05 * counts.max()))
    place = (observed - low) / (high - low)
    words = f"p {text.equals(text.p_value(view.rows[1].p_value))}"
    plate.write(36 + place * (WIDTH - 46), 4, words, ha="right" if place > 0.5 else "left", weight="bold")
    view.shade(axes, 1)
    return plate
