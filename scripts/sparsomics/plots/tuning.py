"""What sparsity costs and gains along the grid."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sparsomics.plots import text
from sparsomics.plots.matrix import draw_cells
from sparsomics.plots.plate import WIDTH, Entry, Key, Plate, Ramp, fixed_ticks
from sparsomics.plots.style import INK, MUTED, ORANGE, RED, SEQUENTIAL, SMALL, Style, styled
from sparsomics.plots.view import HEADING, PENALTIES, PanelGrid, Tables, View

_CELL, _PANEL = 146, 92
_MEASURE = "Held-out correlation"
_SEARCHES = {
    "plain": Entry("plain search", INK, line="-"),
    "flattened": Entry("search of the flattened blocks", INK, line="--"),
    "structured": Entry("with structure", INK, "s"),
}
_CHOSEN = Entry("chosen", RED, "o", hollow=True)


@styled
def tuning_figure(tables: Tables) -> Plate:
    """The cross-validated score at each grid point: a surface where two grids were crossed, else a curve."""
    view = View.of(tables)
    table, penalty = view.part("tuning"), view["blocks"]["penalty"].iloc[0]
    view.require(table.groupby("component").size().max() > 1, "The penalty was fixed, so nothing was tuned.")
    table = table.assign(search=table.get("search", "plain"))  # format 1 has one search
    if "structure" in view:
        strengths = table.filter(regex=f"^({'|'.join(view['structure']['setting'].unique())})_")
        table["search"] = table["search"].mask(strengths.notna().any(axis=1), "structured")
    in_use = table.merge(table[table["chosen"]][["component", "search"]].drop_duplicates())
    if view.is_pca:
        return _variance_tuning(view, table)
    varied = [block for block in view.blocks if table[f"{penalty}_{block}"].nunique(dropna=False) > 1]
    columns, labels = (
        [f"{penalty}_{block}" for block in varied],
        [f"{block}: {PENALTIES[penalty]}" for block in varied],
    )
    crossed = {
        k: points
        for k, points in in_use.groupby("component")
        if points[columns].nunique(dropna=False).prod() == len(points)
    }
    grid, limits = PanelGrid(len(view.components), _CELL - 8), (in_use["score"].min(), in_use["score"].max())
    if is_surface := "structure" not in view and len(varied) == 2 and len(crossed) == len(view.components):
        key: Key = [Ramp(_MEASURE, SEQUENTIAL, *map(text.decimal, limits)), _CHOSEN._replace(marker="s")]
    else:
        searches = [_SEARCHES[name] for name in table["search"].unique()]
        key = [Entry("Mean ± standard error over the folds:"), *searches, _CHOSEN]
    plate = Plate(table, grid.height, key)
    for k, (x, y) in zip(view.components, grid.corners, strict=True):
        view.heading(plate, k, x + 36, y, grid.cell_width - 36)
        box = x + 36, y + HEADING, grid.cell_width - 46, _PANEL
        if is_surface:
            _surface(plate, box, crossed[k], columns, labels, limits, k in view.holding)
        else:
            _curves(
                plate.panel(*box, ["Features selected", _MEASURE]), view, k, table[table["component"] == k]
            )
    return plate


def _curves(axes: Axes, view: View, component: int, points: pd.DataFrame) -> None:
    """A line for each search, against the features of all blocks together."""
    sizes = points[[f"n_selected_{block}" for block in view.blocks]].sum(axis=1)
    points, colour = points.assign(place=count_axis(axes, sizes)).sort_values("place"), view.colour(component)
    error = points["standard_error"]
    axes.vlines(points["place"], points["score"] - error, points["score"] + error, colour, linewidth=0.5)
    for search, line in points.groupby("search"):
        style = {"color": colour, "linestyle": _SEARCHES[search].line}
        axes.plot(line["place"], line["score"], marker=_SEARCHES[search].marker or "o", markersize=3, **style)
    _ring(axes, points["place"][points["chosen"]], points["score"][points["chosen"]])
    view.shade(axes, component)


def _variance_tuning(view: View, table: pd.DataFrame) -> Plate:
    """Later components explain less, so their curves can share a panel."""
    structured = [_SEARCHES["structured"]] * int((table["search"] == "structured").any())
    plate = Plate(table, _CELL - 16, [*map(view.line, view.components), *structured, _CHOSEN])
    axes = plate.panel(36, 4, WIDTH - 46, _PANEL + 6, ["Features selected", "Held-out variance"])
    table = table.assign(place=count_axis(axes, table[f"n_selected_{view.blocks[0]}"])).sort_values("place")
    for k, points in table.groupby("component"):
        line, error = view.line(k), points["standard_error"]
        axes.vlines(
            points["place"], points["score"] - error, points["score"] + error, line.colour, linewidth=0.7
        )
        for search, alike in points.groupby("search"):
            style = (
                {"marker": "s", "ls": "none"} if search == "structured" else {"marker": "o", "ls": line.line}
            )
            axes.plot(alike["place"], alike["score"], color=line.colour, markersize=3, **style)
    _ring(axes, table["place"][table["chosen"]], table["score"][table["chosen"]])
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(lambda share, _: text.percent(share))
    return plate


@styled
def sparsity_figure(tables: Tables) -> Plate:
    """Sparse PCA's variance against the number of features, beside dense PCA's and the upper bound."""
    view = View.of(tables)
    table, grid = view.part("variance_path"), PanelGrid(len(view.components), _CELL - 8)
    key = [Entry("sparse component", INK, "o"), _CHOSEN, Entry("dense PCA", ORANGE, line="--")]
    plate = Plate(table, grid.height, [*key, Entry("upper bound for this many features", MUTED, line=":")])
    for k, (x, y) in zip(view.components, grid.corners, strict=True):
        points = table[table["component"] == k].sort_values("n_selected")
        view.heading(plate, k, x + 36, y, grid.cell_width - 36)
        labels = "Features selected", "Variance explained"
        axes = plate.panel(x + 36, y + HEADING, grid.cell_width - 46, _PANEL, labels)
        places, chosen = count_axis(axes, points["n_selected"]), points["chosen"].to_numpy(bool)
        axes.axhline(points["dense_variance"].max(), color=ORANGE, linestyle="--")
        axes.plot(places, points["upper_bound"], ":", color=MUTED)
        axes.plot(places, points["variance_explained"], "o-", color=view.colour(k), markersize=3)
        _ring(axes, places[chosen], points["variance_explained"][chosen])
        axes.set_ylim(0, 1.08 * points[["dense_variance", "variance_explained"]].max(axis=None) or 1)
        axes.yaxis.set_major_formatter(lambda share, _: text.percent(share))
        view.shade(axes, k)
    return plate


def setting(value: float) -> str:
    """A grid value. NaN is no penalty."""
    return "all" if np.isnan(value) else text.number(value)


def count_axis(axes: Axes, counts: pd.Series) -> np.ndarray:
    """Where counts lie on a logarithmic x axis. Matplotlib's own is slow, with its many ticks."""
    places = np.log10(np.maximum(counts.to_numpy(float), 1))
    low, high = (places.min() - 0.15, places.max() + 0.15) if len(places) else (0, 1)
    for steps in ([1, 2, 5], [1, 3], [1]):
        ticks = np.log10(np.outer(10.0 ** np.arange(8), steps).ravel())
        ticks = ticks[(ticks >= low) & (ticks <= high)]
        if len(ticks) <= 5:
            break
    ticks = ticks if len(ticks) > 1 else np.unique(places[[places.argmin(), places.argmax()]])
    fixed_ticks(axes.xaxis, list(ticks), [text.number(10**tick) for tick in ticks])
    axes.set_xlim(low, high)
    return places


def _ring(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    axes.plot(x, y, "o", color=RED, markerfacecolor="none", markersize=8, markeredgewidth=1.1, clip_on=False)


def _surface(
    plate: Plate,
    box: tuple[float, float, float, float],
    table: pd.DataFrame,
    columns: Sequence[str],
    labels: Sequence[str],
    limits: tuple[float, float],
    passed: bool,
) -> None:
    (across, column), (up, row) = (np.unique(table[name], return_inverse=True) for name in columns)
    row, scores = len(up) - 1 - row, np.full((len(up), len(across)), np.nan)
    scores[row, column] = table["score"]
    x, y, width, height = box[0], box[1], box[2] / len(across), box[3] / len(up)
    draw_cells(plate, (x, y, width, height), scores, SEQUENTIAL, limits, passed=passed)
    chosen = table["chosen"].to_numpy(bool)
    corner = x + column[chosen] * width, y + row[chosen] * height
    plate.boxes(*corner, width - 0.7, height - 0.7, facecolors="none", edgecolors=RED, linewidths=1.3)
    style: Style = {"size": SMALL, "color": MUTED}
    for place in range(0, len(across), -(-len(across) // 6)):
        plate.write(x + (place + 0.5) * width, y + box[3] + 6, setting(across[place]), ha="center", **style)
    for place in range(0, len(up), -(-len(up) // 10)):
        plate.write(x - 3, y + box[3] - (place + 0.5) * height, setting(up[place]), ha="right", **style)
    plate.write(x + box[2] / 2, y + box[3] + 18, labels[0], box[2], ha="center")
    plate.write(x - 29, y + box[3] / 2, labels[1], box[3] + 10, ha="center", rotation=90)
