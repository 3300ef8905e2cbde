"""Figures of a rotation, from its result tables."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from sparsomics.plots.style import SHADE, SIGNED, TITLE_SIZE, styled

MOST_FEATURES = 32
LONGEST_LABEL = 32
FEWEST_A_COMPONENT = 2
MOST_NUMBERED_CELLS = 8 * 8


@styled
def pattern_figure(
    loadings: pd.DataFrame, sparse_weights: pd.DataFrame | None = None, failed: Collection[int] = ()
) -> Figure:
    """The leading features of each rotated and each sparse component. The `failed` sparse ones are veiled."""
    pattern = loadings.pivot(index="feature", columns="component", values="pattern")
    sizes = pattern.abs()
    ranked = pd.DataFrame({"home": sizes.idxmax(axis=1), "size": sizes.max(axis=1)}).sort_values(
        ["home", "size"], ascending=[True, False]
    )
    count = max(FEWEST_A_COMPONENT, MOST_FEATURES // pattern.shape[1])
    leading = ranked.groupby("home").head(count).index
    panels = {("Rotated", "Loading (pattern)"): pattern}
    if sparse_weights is not None:
        selected = sparse_weights[sparse_weights["weight"] != 0].sort_values("weight", key=np.abs)
        # Without rows of its own, a sparse component that matches no rotated one would look empty.
        leading = leading.union(selected.groupby("component").tail(count // 2)["feature"].unique())
        weights = sparse_weights.pivot(index="feature", columns="component", values="weight")
        panels["Sparse PCA", "Weight (blank if not selected)"] = weights.replace(0, np.nan)
    shown = ranked.index[ranked.index.isin(leading)]

    width = 2 + len(panels) * (1.8 + 0.3 * pattern.shape[1])
    figure = Figure(figsize=(width, 0.9 + 0.115 * len(shown)), layout="constrained")
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, ((title, label), table) in zip(grid, panels.items(), strict=True):
        _heatmap(axes, table.reindex(shown), label, limit=table.abs().fillna(0).to_numpy().max() or 1.0)
        axes.set_title(title, fontweight="bold", fontsize=TITLE_SIZE)
    for place in np.flatnonzero(table.columns.isin(failed)):
        axes.axvspan(place - 0.5, place + 0.5, color=SHADE, alpha=0.8, linewidth=0)
    labels = dict(zip(loadings["feature"], loadings.get("label", loadings["feature"]), strict=True))
    names = [_shortened(str(labels[feature])) for feature in shown]
    grid[0].set_yticks(range(len(shown)), names, parse_math=False)
    return figure


@styled
def correlation_figure(correlations: pd.DataFrame) -> Figure:
    """The correlations between the rotated components."""
    table = correlations.pivot(index="other", columns="component", values="correlation")
    side = 1.3 + 0.15 * len(table)
    figure = Figure(figsize=(side + 0.7, side), layout="constrained")
    axes = figure.subplots()
    _heatmap(axes, table, "Correlation", limit=1.0)
    axes.set_yticks(range(len(table)), table.index)
    if table.size <= MOST_NUMBERED_CELLS:
        for (row, column), value in np.ndenumerate(table.to_numpy()):
            colour = "white" if abs(value) > 0.6 else "black"
            axes.text(column, row, f"{value:z.2f}", ha="center", va="center", color=colour, fontsize="small")
    return figure


@styled
def trace_figure(trace: pd.DataFrame) -> Figure:
    """The criterion, gradient norm, step and conditioning along one start's path."""
    titles = {
        "criterion": "Criterion",
        "gradient_norm": "Gradient norm",
        "step": "Step (radians)",
        "inflation": "Inflation (1 if uncorrelated)",
    }
    figure = Figure(figsize=(7, 1.8), layout="constrained")
    for axes, (column, title) in zip(figure.subplots(1, len(titles)), titles.items(), strict=True):
        axes.plot(trace["iteration"], trace[column], marker=".")
        if column in ("gradient_norm", "step") and trace[column].max() > 0:
            axes.set_yscale("log", nonpositive="mask")
            axes.yaxis.set_major_formatter("{x:.0e}")  # the style has no mathematical text
            axes.yaxis.set_minor_locator(NullLocator())
        _label_counts(axes, "Iteration", title)
    return figure


@styled
def starts_figure(starts: pd.DataFrame) -> Figure:
    """The saturation curve: each converged start's criterion, the best so far, and the families found."""
    figure = Figure(figsize=(7, 1.8), layout="constrained")
    best, found = figure.subplots(1, 2)
    converged = starts[starts["stop"] == "converged"]
    # Without rounding, starts that agree to twelve digits would fill the axis with their rounding error.
    ends, lowest = (
        values.map("{:.8g}".format).astype(float)
        for values in (converged["criterion"], starts["best_criterion"])
    )
    best.step(starts["start"], lowest, where="post", label="best so far")
    best.plot(converged["start"], ends, ".", label="converged start")
    best.legend(fontsize="small")
    _label_counts(best, "Starts tried", "Criterion (lower is better)")
    found.step(starts["start"], starts["families_found"], where="post")
    found.set_ylim(0, starts["families_found"].max() + 1)
    found.yaxis.set_major_locator(MaxNLocator(integer=True))
    _label_counts(found, "Starts tried", "Families found")
    return figure


def _shortened(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"


def _heatmap(axes: Axes, table: pd.DataFrame, label: str, limit: float) -> None:
    image = axes.imshow(table, cmap=SIGNED, vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest")
    axes.set_xticks(range(table.shape[1]), table.columns)
    axes.set_xlabel("Component")
    axes.figure.colorbar(image, ax=axes, label=label, aspect=40)


def _label_counts(axes: Axes, xlabel: str, ylabel: str) -> None:
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
