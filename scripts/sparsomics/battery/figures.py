"""Figures of the recovery battery at one size, from its tables."""

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sparsomics.plots.style import styled

OUTCOME_COLOURS = {
    "recovered": "#9ecae1",
    "converged elsewhere": "#f0f0f0",
    "not converged": "#fee08b",
    "collapsed": "#f4a582",
}
_RUN = ["case", "method", "oblique"]


@styled
def outcomes_figure(recovery: pd.DataFrame, conditioning: pd.DataFrame) -> Figure:
    """Every run's worst congruence, coloured by its outcome."""
    runs = recovery.merge(conditioning, on=_RUN).dropna(subset="outcome")
    runs["code"] = runs["outcome"].map(list(OUTCOME_COLOURS).index)
    order = {"index": runs["method"].unique(), "columns": runs.loc[runs["oblique"], "case"].unique()}
    codes, congruence = (
        runs.pivot(index="method", columns="case", values=column).reindex(**order)
        for column in ("code", "congruence")
    )
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    axes = figure.subplots()
    colours = ListedColormap(list(OUTCOME_COLOURS.values()))
    axes.imshow(codes, cmap=colours, vmin=0, vmax=colours.N - 1, aspect="auto")
    for (row, column), value in np.ndenumerate(congruence.to_numpy()):
        if np.isfinite(value):
            axes.text(column, row, f"{value:.4f}", ha="center", va="center", fontsize="small")
    axes.set_xticks(range(codes.shape[1]), codes.columns, fontsize="small")
    axes.set_yticks(range(len(codes)), codes.index)
    axes.set_title("Tucker congruence of the worst component")
    patches = [Patch(color=colour, label=outcome) for outcome, colour in OUTCOME_COLOURS.items()]
    figure.legend(handles=patches, loc="outside lower center", ncols=len(patches))
    return figure


@styled
def dense_control_figure(recovery: pd.DataFrame, simplicity: pd.DataFrame) -> Figure:
    """B3: what each method gains in simplicity, and loses in recovery, where the truth is dense."""
    runs = recovery.merge(simplicity, on=_RUN).query("case == 'B3' and method != 'unrotated'")
    runs = runs.drop_duplicates("method")
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    titles = {"hofmann": "Hofmann complexity (lower is simpler)", "mean_congruence": "Mean congruence"}
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        axes.barh(runs["method"], runs[column])
        axes.set_xlabel(title)
    panels[0].invert_yaxis()
    return figure


@styled
def ladder_figure(traces: pd.DataFrame, conditioning: pd.DataFrame, method: str = "quartimin") -> Figure:
    """B4: the criterion and conditioning along every start's path, with the whitened start marked."""
    steps = conditioning.query("method == 'truth' and case.str.startswith('B4')")
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    panels = figure.subplots(2, len(steps), sharex="col", sharey="row")
    for (top, bottom), step in zip(panels.T, steps.itertuples(), strict=True):
        paths = traces[(traces["case"] == step.case) & (traces["method"] == method)]
        for (_, kind), path in paths.groupby(["start", "kind"]):
            style = "oC1-" if kind == "whitened" else "C0-"
            top.semilogy(path["iteration"], path["criterion"].clip(lower=1e-12), style, linewidth=0.7)
            bottom.semilogy(path["iteration"], path["inflation"], style, linewidth=0.7)
        top.set_title(f"{step.case}\ntrue condition number {step.condition_number:.0f}", fontsize="medium")
        bottom.set_xlabel("Iteration")
    panels[0, 0].set_ylabel("Criterion (at least 1e-12)")
    panels[1, 0].set_ylabel("Inflation")
    figure.suptitle(f"Every start of {method}; dots mark the whitened one")
    return figure


@styled
def sampling_figure(recovery: pd.DataFrame, conditioning: pd.DataFrame) -> Figure:
    """B6: the error of each method that did not collapse, against the number of samples."""
    runs = recovery.merge(conditioning, on=_RUN).dropna(subset="outcome")
    runs = runs.query("case.str.startswith('B6') and outcome != 'collapsed'")
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for method, rows in runs.groupby("method", sort=False):
        samples = rows["case"].str.removeprefix("B6-").astype(int)
        axes.loglog(samples, rows["rmse"], "o-" if rows["oblique"].all() else "s--", label=method)
        axes.set_xticks(samples, samples)
    axes.set_xticks([], minor=True)
    axes.set(xlabel="Samples", ylabel="RMSE of the aligned pattern")
    figure.legend(loc="outside right center")
    return figure
