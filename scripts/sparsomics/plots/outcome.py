"""How well the blocks predict the outcome of samples that the model never saw."""

import numpy as np
import pandas as pd

from sparsomics.plots import forest, text
from sparsomics.plots.colouring import Colouring
from sparsomics.plots.matrix import draw_cells
from sparsomics.plots.plate import WIDTH, Entry, Plate
from sparsomics.plots.scores import MOST_POINTS
from sparsomics.plots.style import BLUE, FAILED, INK, MUTED, SEQUENTIAL, SMALL, TITLE_SIZE, styled
from sparsomics.plots.view import HEADING, Tables, View
from sparsomics.wording import METRICS

_SIDE, _MOST_CLASSES, _CURVE_POINTS, _MOST_ROWS = 150, 20, 200, 12


@styled
def performance_figure(tables: Tables, replication: bool = False) -> Plate:
    """Performance against chance: of all blocks together, then of each alone."""
    view = View.of(tables)
    name = "replication_performance" if replication else "performance"
    table = view.part(name)
    names = blocks_named(view, name)
    table = table[table["class"].isna() & ~table["metric"].isin(["rmse", "brier"])]
    # Each block's own row has the first metric only.
    table = table[(table["blocks"] == "all") | (table["metric"] == table["metric"].iloc[0])].head(_MOST_ROWS)
    rows = [
        forest.ForestRow(
            names[row.Index],
            METRICS[row.metric],
            bool(row.low > row.chance and (replication or view.holding)),
            row.value,
            row.low,
            row.high,
            (forest.with_interval(row.value, row.low, row.high), f"chance: {text.decimal(row.chance)}"),
        )
        for row in table.itertuples()
    ]
    where = "second cohort" if replication else "held out"
    key = [Entry(f"{where}, with 95% interval", BLUE, "o"), Entry("chance", INK, "|")]
    plate, axes = forest.forest(table, rows, "Performance (1 is perfect)", key)
    axes.plot(table["chance"], np.arange(len(table)), "|", color=INK, markersize=11)
    axes.set_xlim(np.nanmin(table[["low", "value"]].to_numpy(float), initial=0) - 0.02, 1)
    plate.n_samples = view["replication"]["n_samples"].max() if replication else None
    return plate


def blocks_named(view: View, table: str) -> pd.Series:
    """For each row of a table of performance, the blocks that predict. A second cohort may lack some."""
    blocks = view.replicated_blocks if table.startswith("replication") else view.blocks
    together = "All blocks" if blocks == view.blocks and len(blocks) > 1 else " + ".join(blocks)
    return (view[table]["blocks"] + " alone").where(view[table]["blocks"] != "all", together)


@styled
def predictions_figure(tables: Tables, replication: bool = False) -> Plate:
    """A class's confusion matrix and ROC curves, or a number's predictions against its values."""
    view = View.of(tables)
    table = view.part("replication_predictions" if replication else "predictions")
    view.require("risk_group" not in table, "Survival has a figure of its own.")
    table = table.dropna(subset=["observed", "predicted"])
    view.require(len(table) > 0, "No sample has both an outcome and a prediction.")
    name, passed = view["summary"]["outcome"].iloc[0], bool(view.holding)
    if view["summary"]["outcome_kind"].iloc[0] == "class":
        plate = _classes(table, name, passed)
        plate.n_samples = len(table)
        return plate
    plate, shown = Plate(table, _SIDE + HEADING + 34), table.iloc[:: -(-len(table) // MOST_POINTS)]
    plate.n_samples = len(shown)
    panels = (
        {"Second cohort": "predicted"} if replication else {"Training": "fitted", "Held out": "predicted"}
    )
    values = shown[["observed", *panels.values()]].to_numpy(float)
    margin = 0.04 * np.ptp(values[:, 0])
    limits = np.nanmin(values) - margin, np.nanmax(values) + margin
    for column, (title, predicted) in enumerate(panels.items()):
        x = 36 + column * WIDTH / 2
        plate.write(x, 6, title, size=TITLE_SIZE, weight="bold")
        axes = plate.panel(x, HEADING, WIDTH / 2 - 46, _SIDE, [f"Observed {name}", "Predicted"])
        axes.plot(limits, limits, color=FAILED, linewidth=0.6)
        axes.plot(shown["observed"], shown[predicted], "o", color=BLUE if passed else FAILED, ms=3.2, mew=0)
        axes.set(xlim=limits, ylim=limits)
    return plate


def _classes(table: pd.DataFrame, name: str, passed: bool) -> Plate:
    known = [column.removeprefix("probability_") for column in table if column.startswith("probability_")]
    observed, predicted = table["observed"].astype(str), table["predicted"].astype(str)
    classes = sorted(observed.value_counts().index.union(known, sort=False)[:_MOST_CLASSES])
    counts = pd.crosstab(observed, predicted).reindex(index=classes, columns=classes, fill_value=0).to_numpy()
    colouring, room = Colouring.of(pd.Series(classes, classes, name=name)), text.widest(classes, 62, SMALL)
    step = _SIDE / len(classes)
    is_turned = room > step - 2
    plate = Plate(table, _SIDE + HEADING + 34 + (0.71 * room if is_turned else 0), colouring.key)
    left, bottom = room + 22, HEADING + _SIDE
    plate.write(left, 6, "Confusion", size=TITLE_SIZE, weight="bold")
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    draw_cells(
        plate,
        (left, HEADING, step, step),
        shares,
        SEQUENTIAL,
        passed=passed,
        written=counts > 0,
        labels=counts.astype(str),
    )
    for place, label in enumerate(classes):
        middle = (place + 0.5) * step
        style = {"rotation": 45, "ha": "right"} if is_turned else {"ha": "center"}
        plate.write(left - 4, HEADING + middle, label, room, SMALL, ha="right")
        plate.write(left + middle, bottom + 6, label, room, SMALL, **style)
    plate.write(6, HEADING + _SIDE / 2, "Observed", ha="center", rotation=90, color=MUTED)
    plate.write(
        left + _SIDE / 2,
        bottom + 18 + (0.71 * room if is_turned else 0),
        "Predicted",
        ha="center",
        color=MUTED,
    )

    x = WIDTH / 2 + 44
    plate.write(x, 6, "Each class against the rest", size=TITLE_SIZE, weight="bold")
    axes = plate.panel(x, HEADING, WIDTH - x - 12, _SIDE, ["False positive rate", "True positive rate"])
    axes.plot([0, 1], [0, 1], ":", color=FAILED)
    for label, colour in zip(classes, colouring.colours(classes), strict=True):
        if label in known and 0 < (observed == label).sum() < len(table):
            axes.plot(
                *_roc(table[f"probability_{label}"], observed == label),
                color=colour,
                alpha=1 if passed else 0.45,
            )
    axes.set(xlim=(-0.02, 1), ylim=(0, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return plate


def _roc(score: pd.Series, positive: pd.Series) -> np.ndarray:
    """The false and the true positive rates, as the threshold falls. Tied scores pass it together."""
    passing = pd.DataFrame({"false": ~positive, "true": positive}).groupby(-score).sum().cumsum().to_numpy()
    rates = np.vstack([[0, 0], passing / passing[-1]])
    return rates[np.unique(np.linspace(0, len(rates) - 1, _CURVE_POINTS).round().astype(int))].T
