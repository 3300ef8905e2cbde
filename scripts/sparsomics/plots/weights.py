"""Which features a component selects, and how reliably."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from sparsomics.plots import text
from sparsomics.plots.plate import WIDTH, Entry, Plate, fixed_ticks, rectangles, without_y
from sparsomics.plots.style import FAILED, INK, MUTED, SMALL, emphasis, styled, tint
from sparsomics.plots.view import HEADING, PENALTIES, PanelGrid, Tables, View

_ROWS, _FEWEST_A_BLOCK, _ROW, _BAR = 24, 3, 8.6, 28
_BARS = 90  # the least room for a row's two bars
_MOST_PATH_PANELS, _MOST_PATHS = 12, 40


@styled
def weights_figure(tables: Tables, most_features: int = _ROWS) -> Plate:
    """Each component's weights beside how often half-samples select them: the stable, then the heaviest."""
    view = View.of(tables)
    selected = view.part("weights").query("weight != 0")
    view.require(len(selected) > 0, "No feature was selected.")
    counts = selected.groupby(["component", "block"]).size()
    quota = max(_FEWEST_A_BLOCK, most_features // len(view.blocks))
    # The table has the heaviest first.
    shown = selected.sort_values("stable", ascending=False, kind="stable").groupby(["component", "block"])
    table = shown.head(quota).sort_index()
    table = table.assign(
        label=[view.label(*cell) for cell in zip(table["block"], table["feature"], strict=True)]
    )
    n_rows = max(table.groupby("component").size(), default=0) + 1.4 * len(view.blocks)
    wanted = text.widest(table["label"], 130, SMALL) * text.BOLD
    grid = PanelGrid(
        len(view.components), HEADING + n_rows * _ROW + 32, 3 if wanted <= WIDTH / 3 - _BARS else 2
    )
    room = min(wanted, grid.cell_width - _BARS)
    key = [Entry("stable", INK, "s"), Entry("selected, but not stable", tint(INK), "s")]
    plate = Plate(table, grid.height, key if view.is_validated else [])
    for k, (x, y) in zip(view.components, grid.corners, strict=True):
        view.heading(plate, k, x + 2, y, grid.cell_width)
        bars, top, row = table[table["component"] == k], y + HEADING, 0.4
        places, colours, order = [], [], []
        for block in view.blocks:
            rows, colour = bars[bars["block"] == block], view.colour(k, block)
            total = counts.get((k, block), 0)
            count = f"{len(rows)} of {total}" if len(rows) < total else str(total)
            name = text.shortened(block, grid.cell_width - 70)
            plate.write(x + 2, top + (row + 0.3) * _ROW, f"{name} ({count})", color=MUTED)
            for feature in rows.itertuples():
                row += 1
                style = emphasis(feature.stable)
                plate.write(
                    x + room, top + (row + 0.5) * _ROW, feature.label, room, SMALL, ha="right", **style
                )
                places.append(row)
                colours.append(colour if feature.stable else tint(colour, 0.45))
                order.append(feature.Index)
            row += 1.4
        bars, span = bars.loc[order], grid.cell_width - room - 54
        axes = plate.panel(x + room + 4, top, span, n_rows * _ROW, ["Weight"])
        axes.add_collection(rectangles(0, np.array(places) - 0.38, bars["weight"], 0.76, facecolors=colours))
        reach = 1.05 * max(bars["weight"].abs(), default=1)
        tick = float(f"{0.65 * reach:.1g}")
        axes.set_xlim(-reach, reach)
        fixed_ticks(axes.xaxis, [-tick, 0, tick] if span > 60 else [-tick, tick])
        without_y(axes, n_rows)
        axes.patch.set_visible(False)
        if view.is_validated:
            left, edges = x + room + span + 11, top + (np.array(places) + 0.12) * _ROW
            plate.boxes(left, edges, _BAR * bars["selection_frequency"], 0.76 * _ROW, facecolors=colours)
            plate.boxes(left, edges, _BAR, 0.76 * _ROW, facecolors="none", edgecolors=FAILED, linewidths=0.3)
            plate.scale(left, top + n_rows * _ROW, _BAR, ["0", "100%"], "Selected")
    return plate


@styled
def paths_figure(tables: Tables) -> Plate:
    """How often the tuning folds select each leading feature, along the block's grid."""
    view = View.of(tables)
    paths = view.part("paths")
    cells = {
        cell: rows for cell, rows in paths.groupby(["block", "component"]) if rows["value"].nunique() > 1
    }
    kept = sorted(sorted(cells, key=lambda cell: cell[1])[:_MOST_PATH_PANELS])
    view.require(bool(kept), "Stability paths need a grid of several values.")
    grid = PanelGrid(len(kept), 122)
    key = [
        Entry("stable feature", INK, line="-"),
        Entry("other selected feature", tint(FAILED, 0.7), line="-"),
    ]
    plate = Plate(pd.concat([cells[cell] for cell in kept]), grid.height, [*key, Entry("chosen", INK, "^")])
    settings = view["blocks"].set_index(["block", "component"])
    for (block, k), (x, y) in zip(kept, grid.corners, strict=True):
        rows, setting = cells[block, k], settings.loc[block, k]
        values = rows["value"].unique()
        frequency = rows["frequency"].to_numpy().reshape(len(values), -1).T
        stable = np.array([(k, block, name) in view.stable for name in rows["feature"][: len(frequency)]])
        order = np.argsort(~stable, kind="stable")[:_MOST_PATHS][::-1]
        view.heading(plate, k, x + 36, y, grid.cell_width - 36)
        labels = f"{block}: {PENALTIES[setting['penalty']]}", "Share of folds"
        axes = plate.panel(x + 36, y + HEADING, grid.cell_width - 46, 74, labels)
        lines = [np.column_stack([np.arange(len(values)), row]) for row in frequency[order]]
        colours = np.where(stable[order], view.colour(k, block), tint(FAILED, 0.7))
        axes.add_collection(
            LineCollection(lines, colors=colours, linewidths=np.where(stable[order], 0.9, 0.5))
        )
        chosen = np.flatnonzero(values == setting["value"])
        axes.plot(chosen, np.full(len(chosen), -0.06), "^", color=INK)
        ticks = range(0, len(values), -(-len(values) // 6))
        fixed_ticks(axes.xaxis, ticks, [text.number(values[tick]) for tick in ticks])
        axes.set(xlim=(-0.2, len(values) - 0.8), ylim=(-0.1, 1.04))
        fixed_ticks(axes.yaxis, [0, 0.5, 1])
        view.shade(axes, k)
    return plate
