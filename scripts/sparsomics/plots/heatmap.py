"""The clustered heatmap of the selected features."""

import numpy as np
import pandas as pd

from sparsomics.plots import text
from sparsomics.plots.colouring import KEY_LINES, Colouring
from sparsomics.plots.plate import SAMPLES_ID, WIDTH, Entry, Key, Plate, Ramp
from sparsomics.plots.style import SIGNED, SMALL, emphasis, styled
from sparsomics.plots.view import Tables, View

_ROW, _TREE, _STRIP, _LIMIT = 7.4, 26, 7, 2.5


@styled
def heatmap_figure(
    tables: Tables, colour_by: pd.Series | Colouring | None = None, most_features: int = 40
) -> Plate:
    """The leading features of the components that hold (of all, if none does), clustered by Ward's method."""
    view, colouring = View.of(tables), Colouring.of(colour_by)
    values = leading_values(view, most_features)
    filled = values.fillna(0).to_numpy()  # a sample that lacks a block is blank there
    (rows, row_tree), (columns, column_tree) = _cluster(filled), _cluster(filled.T)
    values = values.iloc[rows, columns]

    labels = [view.label(*cell) for cell in values.index]
    room = text.widest(labels, 120, SMALL) * text.BOLD
    left, top, height = _TREE + _STRIP + 5, _TREE + _STRIP + 3, _ROW * len(values)
    width = WIDTH - left - room - 6
    step = width / values.shape[1]
    table = values.rename(columns=lambda name: f"{name} (sample)" if name in values.index.names else name)
    plate = Plate(table.reset_index(), top + height + 34, colouring.key, KEY_LINES)
    plate.samples = list(values.columns)
    axes = plate.panel(left, top, width, height)
    axes.imshow(values, cmap=SIGNED, vmin=-_LIMIT, vmax=_LIMIT, aspect="auto", interpolation="none")
    axes.set_axis_off()
    plate.strokes(column_tree * [step, -_TREE] + [left, _TREE])
    plate.strokes(row_tree[..., ::-1] * [-_TREE, _ROW] + [_TREE + 2, top])
    if colouring.key:
        places, colours = left + step * np.arange(values.shape[1]), colouring.colours(plate.samples)
        plate.boxes(places, _TREE + 1, step, _STRIP, facecolors=colours, gid=SAMPLES_ID)
    colours = [view.block_colour(block) for block, _ in values.index]
    plate.boxes(_TREE + 3, top + _ROW * np.arange(len(values)), _STRIP, _ROW, facecolors=colours)
    for row, (cell, label) in enumerate(zip(values.index, labels, strict=True)):
        font = emphasis(any((k, *cell) in view.named for k in view.leading))
        plate.write(left + width + 3, top + (row + 0.5) * _ROW, label, room, SMALL, **font)
    plate.draw_key(_key(view), top + height + 4)
    return plate


def leading_values(view: View, most_features: int) -> pd.DataFrame:
    """Standardised values, a row a feature and a column a sample. Each block and component takes its turn."""
    values = view.part("feature_values").pivot(index=["block", "feature"], columns="sample", values="value")
    weights = view["weights"]
    weights = weights[(weights["weight"] != 0) & weights["component"].isin(view.leading)]
    ranks = weights.groupby(["block", "component"]).cumcount().sort_values(kind="stable")
    leading = pd.MultiIndex.from_frame(weights.loc[ranks.index, ["block", "feature"]]).unique()
    values = values.loc[leading[leading.isin(values.index)][:most_features]]
    view.require(len(values) > 1, "This figure needs two features.")
    return values


def _key(view: View) -> Key:
    blocks = [Entry(text.shortened(block, 50), view.block_colour(block), "s") for block in view.blocks[:11]]
    return [Ramp("Standard deviations", SIGNED, text.number(-_LIMIT), text.number(_LIMIT)), *blocks]


def _cluster(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of the rows, and the tree's (branches, 4 corners, place and height from 0 to 1)."""
    from scipy.cluster import hierarchy  # slow to import, and no other figure needs SciPy

    tree = hierarchy.dendrogram(hierarchy.linkage(rows, "ward"), no_plot=True)
    places, heights = np.array(tree["icoord"]) / 10, np.array(tree["dcoord"])
    return np.array(tree["leaves"]), np.stack([places, heights / (heights.max() or 1)], axis=-1)
