"""The sets that follow a component."""

import numpy as np

from sparsomics.plots import text
from sparsomics.plots.plate import WIDTH, Entry, Plate, rectangles, without_y
from sparsomics.plots.style import FAILED, INK, MUTED, SMALL, styled, tint
from sparsomics.plots.view import Tables, View

FDR = 0.05
_MOST_EACH, _MOST_GROUPS, _ROW, _RIGHT = 6, 8, 10, 104


@styled
def enrichment_figure(tables: Tables) -> Plate:
    """The leading sets of each block and component that has one with a false discovery rate below 0.05."""
    view = View.of(tables)
    table = view.part("enrichment")
    groups = [
        sets.head(_MOST_EACH) for _, sets in table.groupby(["component", "block"]) if sets["fdr"].min() < FDR
    ]
    view.require(bool(groups), "No set is enriched.")
    table = table.loc[[row for sets in groups[:_MOST_GROUPS] for row in sets.index]]
    n_rows = len(table) + 1.5 * len(groups[:_MOST_GROUPS])
    key = [Entry(f"FDR below {FDR}", INK, "s"), Entry("not enriched", tint(FAILED, 0.6), "s")]
    plate, left = Plate(table, _ROW * n_rows + 28, key), max(110, text.widest(table["set"], 220, SMALL) + 12)
    places, colours, row = [], [], 0.5
    for (k, block), sets in table.groupby(["component", "block"]):
        plate.write(2, (row + 0.3) * _ROW, f"Component {k}: {block}", left, weight="bold")
        for found in sets.itertuples():
            row += 1
            ink, y = INK if found.fdr < FDR else MUTED, (row + 0.5) * _ROW
            plate.write(left - 4, y, found.set, left - 10, SMALL, ha="right", color=ink)
            words = f"{found.n_overlap} of its {found.n_in_set} {view.named_as}"
            words += f"; {found.direction}" if "direction" in table else ""
            plate.write(WIDTH - _RIGHT + 8, y, words, size=SMALL, color=ink)
            places.append(row)
            colours.append(view.colour(k, block) if found.fdr < FDR else tint(FAILED, 0.6))
        row += 1.5
    lengths = -np.log10(np.maximum(table["fdr"].to_numpy(float), 1e-300))
    axes = plate.panel(left, 0, WIDTH - left - _RIGHT, _ROW * n_rows, ["−log10 of the false discovery rate"])
    axes.add_collection(rectangles(0, np.array(places) - 0.38, lengths, 0.76, facecolors=colours))
    axes.axvline(-np.log10(FDR), color=MUTED, linewidth=0.6, linestyle=":")
    axes.set_xlim(0, 1.04 * lengths.max())
    without_y(axes, n_rows)
    return plate
