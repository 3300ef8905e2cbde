"""Samples by their scores, in training and when held out."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sparsomics.plots import text
from sparsomics.plots.colouring import KEY_LINES, Colouring
from sparsomics.plots.plate import SAMPLES_ID, WIDTH, Plate
from sparsomics.plots.style import MUTED, TITLE_SIZE, styled
from sparsomics.plots.view import HEADING, PanelGrid, Tables, View

MOST_POINTS = 2000
_KINDS = {"score": "Training", "heldout_score": "Held out"}


@styled
def scores_figure(
    tables: Tables, colour_by: pd.Series | Colouring | None = None, most_points: int = MOST_POINTS
) -> Plate:
    """The first component against the second (and the third, if it holds), training beside held-out.

    `colour_by` is a column indexed by sample. Several blocks' scores are standardised, and averaged over
    those that a sample has.
    """
    view, colouring = View.of(tables), Colouring.of(colour_by)
    samples, scores = _cubes(view, most_points)
    unit = np.ones(1) if len(view.blocks) == 1 else np.nanstd(scores["score"], axis=-1, keepdims=True)
    means = {kind: np.nanmean(cube / np.where(unit > 0, unit, 1), axis=1) for kind, cube in scores.items()}
    first, *others = view.components[:3]
    others = others[: 2 if set(others) <= set(view.leading) and view.holding else 1]
    table = _table(means, component=view.components, sample=samples)
    table = table[table["component"].isin([first, *others])]
    height = 200 if others else 140
    plate = Plate(colouring.beside(table), height * max(1, len(others)), colouring.key, KEY_LINES)
    plate.samples, colours = samples, colouring.colours(samples)
    across = np.array([cube[0] for cube in means.values()])
    for row, other in enumerate(others or [first]):
        spread = np.random.default_rng(0).random(len(samples))
        up = np.array([cube[row + 1] if others else spread for cube in means.values()])
        for column, kind in enumerate(means):
            x, y = column * WIDTH / 2 + 36, row * height
            labels = view.name(first), view.name(other)
            axes = plate.panel(x, y + HEADING, WIDTH / 2 - 46, height - HEADING - 32, labels)
            plate.write(x, y + 7, _KINDS[kind], size=TITLE_SIZE, weight="bold")
            scatter(axes, across, up, column, colours)
            axes.yaxis.set_visible(bool(others))
            view.shade(axes, first, other)
    return plate


@styled
def agreement_figure(
    tables: Tables, colour_by: pd.Series | Colouring | None = None, most_points: int = MOST_POINTS
) -> Plate:
    """For each component, one block's scores against the other's, in training and when held out."""
    view, colouring = View.of(tables), Colouring.of(colour_by)
    view.require(len(view.blocks) == 2 and not view.has_outcome, "This figure is for a pair of blocks.")
    samples, scores = _cubes(view, most_points)
    table = _table(scores, component=view.components, block=view.blocks, sample=samples)
    step, labels = 146, [f"{block} score" for block in view.blocks]
    grid = PanelGrid(len(view.components), HEADING + step * len(scores))
    plate = Plate(colouring.beside(table), grid.height, colouring.key, KEY_LINES)
    plate.samples, colours = samples, colouring.colours(samples)
    for place, (k, (x, y)) in enumerate(zip(view.components, grid.corners, strict=True)):
        view.heading(plate, k, x + 36, y, grid.cell_width - 36)
        across, up = np.array([cube[place] for cube in scores.values()]).swapaxes(0, 1)
        for row, kind in enumerate(scores):
            top = y + HEADING + row * step
            correlation = getattr(
                view.rows[k], "heldout_correlation" if row else "training_correlation", np.nan
            )
            plate.write(x + 36, top + 3, f"{_KINDS[kind]}: r = {text.decimal(correlation)}", color=MUTED)
            axes = plate.panel(x + 36, top + 10, grid.cell_width - 44, step - 40, labels)
            scatter(axes, across, up, row, colours)
            view.shade(axes, k)
    return plate


def in_drawing_order(samples: np.ndarray, most_points: int) -> np.ndarray:
    """Some samples, in an order that hides no group behind another.

    The order comes from the names, so every figure of a large cohort shows much the same samples.
    """
    return samples[np.argsort(pd.util.hash_array(np.asarray(samples)))[:most_points]]


def _cubes(view: View, most_points: int) -> tuple[list[Any], dict[str, np.ndarray]]:
    """The samples to draw, and their (components, blocks, samples) scores, NaN in an absent block."""
    scores = view.part("scores")
    kinds = [kind for kind in _KINDS if scores[kind].notna().any()]
    names = in_drawing_order(scores["sample"].unique(), most_points)
    scores = scores[scores["sample"].isin(names)]
    wanted = pd.MultiIndex.from_product([view.components, view.blocks, names])
    values = scores.set_index(["component", "block", "sample"])[kinds].reindex(wanted).to_numpy(float)
    values = values.T.reshape(len(kinds), len(view.components), len(view.blocks), -1)
    scored = np.isfinite(values).all(axis=(0, 1)).any(axis=0)
    return list(names[scored]), dict(zip(kinds, values[..., scored], strict=True))


def _table(columns: dict[str, np.ndarray], **levels: list[Any]) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
    return (
        pd.DataFrame({name: cube.ravel() for name, cube in columns.items()}, index).sort_index().reset_index()
    )


def scatter(axes: Axes, across: np.ndarray, up: np.ndarray, which: int, colours: list[str]) -> None:
    """Row `which` of the points, on scales that hold every row, so that panels can be compared."""
    area = float(np.clip(130 / np.sqrt(len(colours) + 1), 3, 20))
    axes.scatter(across[which], up[which], area, colours, linewidths=0, clip_on=False, gid=SAMPLES_ID)
    for values, set_limits in ((across, axes.set_xlim), (up, axes.set_ylim)):
        margin = 0.06 * np.ptp(values) or 1
        set_limits(values.min() - margin, values.max() + margin)
