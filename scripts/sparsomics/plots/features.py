"""The features that follow each component, with their correlations and q-values."""

import numpy as np
import pandas as pd

from sparsomics.plots import text
from sparsomics.plots.plate import Entry, Plate
from sparsomics.plots.style import FAILED, INK, MUTED, SMALL, styled, tint
from sparsomics.plots.view import HEADING, PanelGrid, Tables, View

_ROWS, _FEWEST_A_BLOCK, _ROW, _Q_ROOM = 24, 3, 8.6, 34
_BARS = 98  # the least room for a row's bar and its q-value


@styled
def features_figure(tables: Tables, most_features: int = _ROWS) -> Plate:
    """Each component's associated features, strongest first, with their correlations and q-values.

    Parameters
    ----------
    tables
        One analysis's tables, or a `View` of them.
    most_features
        How many features a component shows, shared between the blocks.

    Examples
    --------
    >>> features_figure(results.analyses["spls/gene__lipid"]).savefig("features.pdf")  # doctest: +SKIP
    """
    view = View.of(tables)
    associated = view.associated[view.associated["component"].isin(view.components)]
    view.require(len(associated) > 0, "No feature is associated with a component.")
    totals = associated.groupby(["component", "block"]).size()
    table = associated.groupby(["component", "block"]).head(
        max(_FEWEST_A_BLOCK, most_features // len(view.blocks))
    )
    weights = view["weights"].query("weight != 0")[["component", "block", "feature", "weight"]]
    table = table.merge(weights, "left").fillna({"weight": 0})
    panels = dict(list(table.groupby("component")))
    n_rows = max(len(rows) + 1.4 * rows["block"].nunique() for rows in panels.values())
    wanted = text.widest(table["label"], 130, SMALL)
    grid = PanelGrid(len(panels), HEADING + n_rows * _ROW + 26, 3 if wanted <= 170 - _BARS else 2)
    key = [Entry("carries the score", INK, "s"), Entry("follows it, without a weight", tint(INK, 0.45), "s")]
    plate, room = Plate(table, grid.height, key), min(wanted, grid.cell_width - _BARS)
    for (k, rows), (x, y) in zip(panels.items(), grid.corners, strict=True):
        view.heading(plate, k, x + 2, y, grid.cell_width)
        top, left, right = y + HEADING, x + room + 8, x + grid.cell_width - 10
        span = right - _Q_ROOM - left
        for block in view.blocks:
            if len(shown := rows[rows["block"] == block]):
                name = text.shortened(block, grid.cell_width - 90)
                plate.write(x + 2, top + 6, f"{name} ({len(shown)} of {totals[k, block]:,})", color=MUTED)
                _draw_rows(plate, shown, (left, top + 1.4 * _ROW, span), room, view.block_colour(block))
                top += (len(shown) + 1.4) * _ROW
        plate.write(right, y + HEADING + 6, "q", size=SMALL, ha="right", color=MUTED)
        plate.scale(left, top + 2, span, ["−1", "0", "1"], "Correlation")
    return plate


def _draw_rows(
    plate: Plate, rows: pd.DataFrame, place: tuple[float, float, float], room: float, colour: str
) -> None:
    """`place` is the left edge of the bars, their top and their width."""
    left, top, span = place
    middles, zero = top + _ROW * (np.arange(len(rows)) + 0.5), left + span / 2
    colours = np.where(rows["weight"] != 0, colour, tint(colour, 0.45))
    plate.boxes(zero, middles - 0.38 * _ROW, rows["correlation"] * span / 2, 0.76 * _ROW, facecolors=colours)
    plate.strokes([[(zero, top), (zero, top + _ROW * len(rows))]], FAILED, 0.4)
    for middle, label, q_value in zip(middles, rows["label"], rows["q_value"], strict=True):
        plate.write(left - 4, middle, label, room, SMALL, ha="right")
        plate.write(left + span + _Q_ROOM, middle, text.tiny(q_value, 1), size=SMALL, ha="right", color=MUTED)
