"""A signature beside its baselines and panels of other sizes, and whether its probabilities are risks."""

import numpy as np
import pandas as pd
from matplotlib.ticker import NullLocator

from sparsomics.outcomes.kinds import KINDS
from sparsomics.plots import forest
from sparsomics.plots.colouring import Colouring
from sparsomics.plots.plate import WIDTH, Entry, Plate
from sparsomics.plots.style import BLUE, FAILED, INK, styled
from sparsomics.plots.view import Tables, View
from sparsomics.wording import METRICS, counted

MODELS = {
    "signature": "Signature",
    "clinical": "Clinical variables",
    "clinical_and_omics": "Clinical and omics",
    "elastic_net": "Elastic net",
}
_HEIGHT, _MOST_BINS, _SAMPLES_IN_A_BIN, _MOST_CLASSES = 140, 10, 20, 8


@styled
def baselines_figure(tables: Tables) -> Plate:
    """The signature, the clinical variables with and without it, and an elastic net, on the same folds."""
    view = View.of(tables)
    table, metric = _of_comparison(view, "baselines")
    rows = []
    for row in table.itertuples():
        figures = [forest.with_interval(row.value, row.low, row.high)]
        if row.model in ("clinical", "elastic_net"):
            who = "omics add" if row.model == "clinical" else "our lead"
            figures.append(
                f"{who} {forest.with_interval(row.difference, row.difference_low, row.difference_high)}"
            )
        size = counted(row.n_features, "feature") if row.n_features else "no omics"
        is_better = bool(row.low > row.chance and (view.holding or row.model == "clinical"))
        rows.append(
            forest.ForestRow(MODELS[row.model], size, is_better, row.value, row.low, row.high, figures)
        )
    plate, axes = forest.forest(table, rows, f"Held-out {metric}", [Entry("with 95% interval", BLUE, "o")])
    axes.axvline(table["chance"].iloc[0], color=FAILED, linewidth=0.6, zorder=0)
    axes.set_xlim(np.nanmin(table[["low", "chance"]].to_numpy(float)) - 0.02, 1)
    return plate


@styled
def panel_sizes_figure(tables: Tables) -> Plate:
    """Held-out performance against the number of features."""
    view = View.of(tables)
    table, metric = _of_comparison(view, "panel_sizes")
    table = table[table["n_features"] > 0].sort_values("n_features", kind="stable")
    view.require(len(table) > 1, "There is only one size of panel.")
    colour, size = BLUE if view.holding else FAILED, view["summary"]["signature_size"].iloc[0]
    key = [
        Entry("held out, with 95% interval", colour, "o"),
        Entry("the saved signature's size", INK, line=":"),
    ]
    plate = Plate(table, _HEIGHT + 34, key)
    axes = plate.panel(40, 4, WIDTH - 52, _HEIGHT, ["Features in the signature", f"Held-out {metric}"])
    axes.fill_between(table["n_features"], table["low"], table["high"], color=colour, alpha=0.12, lw=0)
    axes.plot(table["n_features"], table["value"], "o-", color=colour, ms=3.2)
    axes.axvline(max(size, 1), color=INK, linestyle=":", linewidth=0.8)
    axes.set_xscale("log")
    ticks = [n for power in range(7) for n in (10**power, 3 * 10**power) if n <= table["n_features"].max()]
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    return plate


@styled
def calibration_figure(tables: Tables, replication: bool = False) -> Plate:
    """How often each class occurs among samples that were given about the same probability of it."""
    view = View.of(tables)
    table = view.part("replication_predictions" if replication else "predictions")
    classes = [column.removeprefix("probability_") for column in table if column.startswith("probability_")]
    table = table.dropna(subset=["observed", "predicted"])
    table = table[~table["in_training"].astype(bool)] if replication else table
    view.require(
        bool(classes) and len(table) >= 2 * _SAMPLES_IN_A_BIN, "This figure is for 40 samples with classes."
    )
    classes = classes[1:] if len(classes) == 2 else classes[:_MOST_CLASSES]
    curves = {
        name: _binned(table[f"probability_{name}"], table["observed"].astype(str) == name) for name in classes
    }
    colouring = Colouring.of(pd.Series(classes, classes, name=view["summary"]["outcome"].iloc[0]))
    shown = pd.concat(curves, names=["class", None]).reset_index(level=0).reset_index(drop=True)
    plate = Plate(shown, _HEIGHT + 34, colouring.key)
    plate.n_samples = len(table)
    axes = plate.panel(
        40, 4, WIDTH / 2, _HEIGHT, ["Predicted probability", "Observed share, with 95% interval"]
    )
    axes.plot([0, 1], [0, 1], ":", color=FAILED)
    for curve, colour in zip(curves.values(), colouring.colours(classes), strict=True):
        axes.vlines(curve["predicted"], curve["low"], curve["high"], colour, linewidth=0.7, alpha=0.6)
        axes.plot(curve["predicted"], curve["observed"], "o-", color=colour, ms=3.2, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return plate


def _of_comparison(view: View, name: str) -> tuple[pd.DataFrame, str]:
    table, metric = view.part(name), KINDS[view["summary"]["outcome_kind"].iloc[0]].comparison
    return table[table["metric"] == metric], METRICS[metric]


def _binned(probability: pd.Series, occurred: pd.Series) -> pd.DataFrame:
    """Bins of equal size, with Wilson's interval."""
    n_bins = min(len(probability) // _SAMPLES_IN_A_BIN, _MOST_BINS)
    bins = (probability.rank(method="first") - 1) * n_bins // len(probability)
    grouped = pd.DataFrame({"predicted": probability, "observed": occurred}).groupby(bins)
    curve = grouped.mean().assign(n_samples=grouped.size())
    share, prior = curve["observed"], 1.96**2 / curve["n_samples"]
    margin = np.sqrt(prior * share * (1 - share) + prior**2 / 4)
    return curve.assign(
        low=(share + prior / 2 - margin) / (1 + prior), high=(share + prior / 2 + margin) / (1 + prior)
    )
