"""Survival of the predicted risk groups, and the hazard ratios of scores that never saw the outcome."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator, NullLocator

from sparsomics.outcomes.survival import Survival
from sparsomics.plots import forest, text
from sparsomics.plots.plate import WIDTH, Entry, Plate
from sparsomics.plots.style import BLUE, FAILED, INK, MUTED, ORANGE, SMALL, styled
from sparsomics.plots.view import Tables, View
from sparsomics.wording import counted

_LEFT, _HEIGHT, _MOST_STEPS, _MOST_ROWS = 64, 150, 400, 20


@styled
def survival_figure(tables: Tables, replication: bool = False) -> Plate:
    """Kaplan–Meier curves of the samples predicted to be above and below the median risk."""
    view = View.of(tables)
    table = view.part("replication_predictions" if replication else "predictions")
    view.require("risk_group" in table, "This figure is for survival.")
    table = table.dropna(subset=["observed", "event", "risk_group"])
    table = table[~table["in_training"].astype(bool)] if replication else table
    view.require(len(table) > 0, "No sample has both an outcome and a prediction.")
    curves = {str(group): kaplan_meier(rows) for group, rows in table.groupby("risk_group")}
    colours = {"high": ORANGE, "low": BLUE} if view.holding else {"high": MUTED, "low": FAILED}
    key = [
        Entry(f"{group} predicted risk: {counted(curve['events'].sum(), 'event')}", colours[group], line="-")
        for group, curve in curves.items()
    ]
    shown = pd.concat(curves, names=["risk_group", None]).reset_index(level=0).reset_index(drop=True)
    plate, width = Plate(shown, _HEIGHT + 72, [*key, Entry("censored", INK, "|")]), WIDTH - _LEFT - 16
    plate.n_samples, longest = len(table), table["observed"].max() or 1
    ticks = [tick for tick in MaxNLocator(6).tick_values(0, longest) if 0 <= tick <= longest]
    axes = plate.panel(
        _LEFT, 4, width, _HEIGHT, [view["summary"]["outcome"].iloc[0], "Share without the event"]
    )
    plate.write(2, _HEIGHT + 40, "At risk", weight="bold")
    for row, (group, curve) in enumerate(curves.items()):
        steps = curve.iloc[np.unique(np.linspace(0, len(curve) - 1, _MOST_STEPS).round().astype(int))]
        axes.step([0, *steps["time"]], [1, *steps["survival"]], where="post", color=colours[group])
        axes.fill_between(
            steps["time"], steps["low"], steps["high"], step="post", color=colours[group], alpha=0.12, lw=0
        )
        censored = steps[steps["censored"] > 0]
        axes.plot(censored["time"], censored["survival"], "|", color=colours[group], markersize=4, mew=0.6)
        y, remaining = _HEIGHT + 51 + 11 * row, [*curve["at_risk"], 0]
        plate.write(2, y, f"{group} risk", color=colours[group])
        for tick, step in zip(ticks, np.searchsorted(curve["time"], ticks), strict=True):
            plate.write(_LEFT + width * tick / longest, y, f"{remaining[step]:,}", size=SMALL, ha="center")
    axes.set(xlim=(0, longest), ylim=(0, 1.02), xticks=ticks)
    return plate


def kaplan_meier(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row for each distinct time, with Greenwood's 95% interval on the log scale."""
    times, at_risk, events = Survival("", predictions[["observed", "event"]].to_numpy(float)).risk_sets()
    survival = np.cumprod(1 - events / at_risk)
    factor = np.exp(1.96 * np.sqrt(np.cumsum(events / at_risk / np.maximum(at_risk - events, 1))))
    counts = {
        "at_risk": at_risk,
        "events": events.astype(int),
        "censored": -np.diff(at_risk, append=0) - events,
    }
    limits = {"low": survival / factor, "high": np.minimum(survival * factor, 1)}
    return pd.DataFrame({"time": times, **counts, "survival": survival, **limits})


@styled
def hazards_figure(tables: Tables) -> Plate:
    """The hazard ratio of each block's score, in the components that hold."""
    view = View.of(tables)
    table = view.part("hazards")
    names = "Component " + table["component"].astype(str)
    return _hazard_forest(table, names, table["block"])


@styled
def pattern_hazards_figure(patterns: Tables) -> Plate:
    """The hazard ratio of each pattern that was found without the outcome."""
    View.require("hazards" in patterns, "This figure is for survival.")
    table = patterns["hazards"]
    blocks = table["pattern"].map(patterns["summary"].set_index("pattern")["blocks"])
    return _hazard_forest(table, "Pattern " + table["pattern"].astype(str), blocks)


def _hazard_forest(table: pd.DataFrame, names: pd.Series, details: pd.Series) -> Plate:
    table = table.dropna(subset="hazard_ratio").head(_MOST_ROWS)
    View.require(len(table) > 0, "No score has enough events.")
    rows = [
        forest.ForestRow(
            names[row.Index],
            details[row.Index],
            bool(row.significant),
            row.hazard_ratio,
            row.low,
            row.high,
            (
                forest.with_interval(row.hazard_ratio, row.low, row.high),
                forest.adjusted(text.p_value(row.p_adjusted)),
            ),
        )
        for row in table.itertuples()
    ]
    plate, axes = forest.forest(
        table, rows, "Hazard ratio for one standard deviation", [Entry("with 95% interval", BLUE, "o")]
    )
    reach = np.clip(np.abs(np.log2(table[["low", "high"]].to_numpy(float))).max(), 1, 5) * 1.05
    ticks = 2.0 ** (np.arange(-2, 3) * np.ceil(int(reach) / 2))
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:.2g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlim(2**-reach, 2**reach)
    axes.axvline(1, color=FAILED, linewidth=0.6, zorder=0)
    plate.n_samples = table["n_samples"].max()
    return plate
