"""Whether the fit depends on where the optimiser starts, or on the settings."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from sparsomics.plots import text
from sparsomics.plots.plate import WIDTH, Entry, Plate, whole_numbers
from sparsomics.plots.style import FAINT, INK, MUTED, SMALL, TITLE_SIZE, Style, styled
from sparsomics.plots.tuning import setting
from sparsomics.plots.view import HEADING, PanelGrid, Tables, View

_MOST_TRACES, _MOST_PENALTIES, _ROW = 6, 10, 10


@styled
def starts_figure(tables: Tables) -> Plate:
    """The families of solutions that the starts reached, their paths, and the saturation curves."""
    view = View.of(tables)
    starts = view.part("starts")
    view.require(starts["start"].max() > 1, "There was only one start.")
    lines = {k: view.line(k) for k in view.components}
    plate = Plate(starts, 250, list(lines.values()))
    share = "Objective, % of the best"
    titles = {
        "Families (area: share of starts)": ("Distance of the weights from the best", share),
        "Paths of the leading families": ("Iteration", share),
        "Best so far": ("Starts tried", share),
        "Families found": ("Starts tried", "Families"),
    }
    panels = []
    for (title, labels), (x, y) in zip(titles.items(), PanelGrid(4, 125).corners, strict=True):
        plate.write(x + 36, y + 6, title, size=TITLE_SIZE, weight="bold")
        panels.append(plate.panel(x + 36, y + HEADING, WIDTH / 2 - 46, 78, labels))
    bubbles, paths, best, found = panels
    families, traces = view["families"], view["traces"]
    for place, (k, line) in enumerate(lines.items()):
        tried, groups = starts[starts["component"] == k], families[families["component"] == k]
        unit = abs(groups["objective"].iloc[0]) / 100 or 1
        # Every component's best family is at (0, 100), so they are set a little apart.
        apart = 0.04 * (place - (len(lines) - 1) / 2) * (groups["distance"] == 0)
        area = 6 + 130 * groups["frequency"]
        style: Style = {"facecolors": "none", "edgecolors": line.colour, "clip_on": False}
        bubbles.scatter(groups["distance"] + apart, groups["objective"] / unit, area, **style)
        founders = tried.drop_duplicates("family").nsmallest(_MOST_TRACES, "family")["start"]
        steps = traces[traces["component"] == k][["start", "iteration", "objective"]].to_numpy(float)
        curves = [steps[steps[:, 0] == start, 1:] / [1, unit] for start in founders]
        paths.add_collection(
            LineCollection(curves, colors=line.colour, linestyles=[line.line], linewidths=0.7)
        )
        curve = {"where": "post", "color": line.colour, "linestyle": line.line}
        best.step(tried["start"], (tried["best_objective_so_far"] / unit).round(2), **curve)
        found.step(tried["start"], tried["families_so_far"], **curve)
    paths.autoscale_view()
    for axes in (bubbles, paths, best):
        low, high = min(axes.get_ylim()[0], 95), max(axes.get_ylim()[1], 100)
        axes.set_ylim(low - 0.06 * (high - low), high + 0.08 * (high - low))
    bubbles.set_xlim(-0.2, 1.5)
    found.set_ylim(0, starts["families_so_far"].max() * 1.1)
    for axis in (paths.xaxis, best.xaxis, found.xaxis, found.yaxis):
        whole_numbers(axis)
    return plate


@styled
def sensitivity_figure(tables: Tables) -> Plate:
    """How each component's scores, features and objective change under other settings."""
    view = View.of(tables)
    table, penalty = view.part("sensitivity"), view["blocks"]["penalty"].iloc[0]
    parts = {k: _variations(table[table["component"] == k], penalty) for k in view.components}
    n_rows = max(map(len, parts.values()))
    grid = PanelGrid(len(parts), HEADING + _ROW * n_rows + 30)
    key = [Entry("correlation with the reported scores", INK, "o")]
    key += [Entry("overlap with the reported features (Jaccard)", MUTED, "s", hollow=True)]
    plate = Plate(table, grid.height, key)
    for (k, refits), (x, y) in zip(parts.items(), grid.corners, strict=True):
        view.heading(plate, k, x + 2, y, grid.cell_width)
        top, right = y + HEADING + 8, x + grid.cell_width - 10
        style: Style = {"size": SMALL, "ha": "right"}
        plate.write(right, top - 5, "objective", color=MUTED, **style)
        for row, (label, objective) in enumerate(zip(refits["label"], refits["objective"], strict=True)):
            plate.write(x + 62, top + (row + 0.5) * _ROW, label, 62, **style)
            plate.write(right, top + (row + 0.5) * _ROW, text.number(objective), color=MUTED, **style)
        left, span, rows = x + 67, grid.cell_width - 105, top + _ROW * (np.arange(len(refits)) + 0.5)
        plate.strokes([[(left, row), (left + span, row)] for row in rows], FAINT, 0.6)
        plate.marks(left + span * refits["jaccard"], rows, MUTED, "s", markerfacecolor="white")
        plate.marks(left + span * refits["score_correlation"], rows, view.colour(k), markersize=3.4)
        plate.scale(left, top + _ROW * n_rows, span, ["0", "0.5", "1"])
    return plate


def _variations(table: pd.DataFrame, penalty: str) -> pd.DataFrame:
    """A row a variation, with the overlap averaged over the blocks."""
    rows = table.drop_duplicates("variation")
    jaccard, values, sizes = (
        table[name].to_numpy(float).reshape(len(rows), -1) for name in ("jaccard", "value", "n_selected")
    )
    points = [
        f"{penalty} {', '.join(map(setting, point))}" if len(point) <= 2 else f"{size:,.0f} features"
        for point, size in zip(values, sizes.sum(axis=1), strict=True)
    ]
    on_grid = (rows["setting"] == "penalty").to_numpy()
    rows = rows.assign(label=np.where(on_grid, points, rows["setting"]), jaccard=jaccard.mean(axis=1))
    return pd.concat([rows[on_grid][:: -(-on_grid.sum() // _MOST_PENALTIES) or 1], rows[~on_grid]])
