"""Estimates in rows, each with its interval, its name to the left and its figures to the right."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sparsomics.plots import text
from sparsomics.plots.plate import WIDTH, Key, Plate, without_y
from sparsomics.plots.style import BLUE, FAILED, FAINT, INK, MUTED, Style

_ROW, _RIGHT = 23, 128


class ForestRow(NamedTuple):
    name: str
    status: str
    passed: bool
    value: float
    low: float = np.nan
    high: float = np.nan
    figures: Sequence[str] = ()  # up to two lines


def forest(table: pd.DataFrame, rows: Sequence[ForestRow], label: str, key: Key) -> tuple[Plate, Axes]:
    """Row i is at y = i of the axes. Those that have not `passed` are grey."""
    plate = Plate(table, _ROW * len(rows) + 28, key)
    left = text.BOLD * text.widest((words for row in rows for words in row[:2]), 120) + 16
    axes = plate.panel(left, 0, WIDTH - left - _RIGHT, _ROW * len(rows), [label])
    for place, row in enumerate(rows):
        y, ink = (place + 0.5) * _ROW, INK if row.passed else MUTED
        plate.write(2, y - 4, row.name, left - 12, color=ink, weight="bold" if row.passed else "normal")
        plate.write(2, y + 5, row.status, left - 12, color=MUTED, style="normal" if row.passed else "italic")
        for words, shift, colour in zip(row.figures, (-4, 5), (ink, MUTED), strict=False):
            plate.write(WIDTH - _RIGHT + 10, y + shift, words, _RIGHT - 10, color=colour)
    places, colours = np.arange(len(rows)), [BLUE if row.passed else FAILED for row in rows]
    values, lows, highs = ranges(rows).T
    axes.hlines(places, lows, highs, colours, linewidth=1.8)
    axes.scatter(values, places, 40, colours, linewidths=0, zorder=3, clip_on=False)
    plate.strokes([[(2, y), (WIDTH - 2, y)] for y in places[1:] * _ROW], FAINT)
    axes.patch.set_visible(False)
    without_y(axes, len(rows))
    return plate, axes


def ranges(rows: Sequence[ForestRow]) -> np.ndarray:
    return np.array([(row.value, row.low, row.high) for row in rows], float)


def with_interval(value: float, low: float, high: float) -> str:
    interval = f" ({text.decimal(low)} to {text.decimal(high)})" if np.isfinite(low) else ""
    return text.short_of_one(value) + interval


def adjusted(p_value: str) -> str:
    return "" if p_value == text.NO_VALUE else f"adjusted p {text.equals(p_value)}"


def hollow(axes: Axes, values: pd.Series, shift: float, colour: str, marker: str = "o") -> None:
    """A figure to compare with, in each row."""
    style: Style = {"color": colour, "markerfacecolor": "white", "markersize": 3.6, "clip_on": False}
    axes.plot(values, np.arange(len(values)) + shift, marker, **style)


def correlation_axis(axes: Axes, values: np.ndarray) -> None:
    axes.axvline(0, color=FAILED, linewidth=0.6, zorder=0)
    axes.set_xlim(np.nanmin(values, initial=0) - 0.04, 1)


def share_axis(axes: Axes, values: np.ndarray) -> None:
    axes.set_xlim(0, 1.08 * np.nanmax(values, initial=0) or 1)
    axes.xaxis.set_major_formatter(lambda share, _: text.percent(share))
