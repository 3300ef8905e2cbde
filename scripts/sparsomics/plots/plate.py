"""A figure laid out by hand, in points from its top left corner.

Matplotlib's layout engines draw a figure several times over to measure it. Here each is drawn once.
"""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from sparsomics.plots import text
from sparsomics.plots.quick import Label, QuickAxes, TextRenderer
from sparsomics.plots.style import INK, MUTED, SMALL, TEXT_SIZE, styled

WIDTH = 510.0  # 180 mm, a journal's two columns
KEY_LINE = 11.0
KEY_ID, SAMPLES_ID = "key", "samples"
_RAMP_WIDTH, _RAMP_STEPS, _LONGEST_ENTRY = 64, 16, 240


class NothingToDraw(ValueError):
    """The results do not have what this figure shows."""


class Entry(NamedTuple):
    """One item of a key. With no marker and no line it is a heading."""

    label: str
    colour: str = INK
    marker: str = ""
    hollow: bool = False
    line: Any = "none"


class Ramp(NamedTuple):
    """A colour scale in a key."""

    label: str
    colours: str
    low: str
    high: str


Key = Sequence[Entry | Ramp]


class Plate(Figure):
    """A matplotlib Figure with the `table` behind it. It keeps its style when it is saved or displayed."""

    def __init__(self, table: pd.DataFrame, height: float, key: Key = (), key_lines: int = 0) -> None:
        """The key goes above the `height`, in at least `key_lines` lines."""
        places = _flow(key)
        self._top = KEY_LINE * max(key_lines, places[-1][1] + 1 if places else 0) + 5
        self._height = height + self._top
        super().__init__(figsize=(WIDTH / 72, self._height / 72))
        self.table = table
        self.samples: Sequence[Any] = []  # in the order of the marks that a sheet's column colours
        self.n_samples: int | str | None = None  # if it shows fewer than the analysis has, or another cohort
        flipped = Affine2D().translate(0, self._top).scale(1 / WIDTH, -1 / self._height).translate(0, 1)
        self.points = flipped + self.transFigure
        self.draw_key(key, -self._top)
        self.artists[:] = [_Group(self.artists[:], KEY_ID)]

    def draw_key(self, key: Key, y: float) -> None:
        for entry, (x, line) in zip(key, _flow(key), strict=True):
            self._draw_entry(entry, x, y + KEY_LINE * (line + 0.6))

    def panel(self, x: float, y: float, width: float, height: float, labels: Sequence[str] = ()) -> Axes:
        """Axes with few ticks. `labels` are the x and the y axis's, and need 24 and 34 points beside them."""
        bottom = 1 - (y + self._top + height) / self._height
        axes = self.add_axes((x / WIDTH, bottom, width / WIDTH, height / self._height), axes_class=QuickAxes)
        for axis, length in ((axes.xaxis, width), (axes.yaxis, height)):
            axis.set_major_locator(MaxNLocator(int(np.clip(length / 30, 3, 6)), steps=[1, 2, 5, 10]))
            axis.set_major_formatter(lambda value, _: text.number(value, 4))
        axes.xaxis.set_label_coords(0.5, -14 / height)
        axes.yaxis.set_label_coords(-25 / width, 0.5)
        for name, label, room in zip(("xlabel", "ylabel"), labels, (width, height), strict=False):
            axes.set(**{name: text.shortened(label, room + 14)})
        return axes

    def write(
        self, x: float, y: float, words: object, room: float = math.inf, size: float = TEXT_SIZE, **style: Any
    ) -> None:
        """One line of text, shortened to `room`, and by default centred on `y`."""
        widening = text.BOLD if style.get("weight") == "bold" else 1
        words = text.shortened(words, room / widening, size)
        label = Label(x, y, words, size, **style)
        label.set_transform(self.points)
        self.add_artist(label)

    def boxes(self, x: ArrayLike, y: ArrayLike, width: ArrayLike, height: ArrayLike, **style: Any) -> None:
        self.add_artist(rectangles(x, y, width, height, transform=self.points, **style))

    def strokes(self, paths: Any, colours: Any = MUTED, widths: Any = 0.5) -> None:
        self.add_artist(LineCollection(paths, colors=colours, linewidths=widths, transform=self.points))

    def marks(self, x: ArrayLike, y: ArrayLike, colour: str, marker: str = "o", **style: Any) -> None:
        style = {"linestyle": "none"} | style
        self.add_artist(Line2D(x, y, color=colour, marker=marker, transform=self.points, **style))

    def scale(self, x: float, y: float, length: float, ticks: Sequence[str], label: str = "") -> None:
        """An x axis with evenly spaced ticks, for marks that are not worth the cost of Axes."""
        places = np.linspace(x, x + length, len(ticks))
        self.strokes([[(x, y), (x + length, y)], *([(at, y), (at, y + 2)] for at in places)], MUTED, 0.6)
        for place, tick in zip(places, ticks, strict=True):
            self.write(place, y + 7, tick, size=SMALL, ha="center", color=MUTED)
        self.write(x + length / 2, y + 17.2, label, ha="center")

    @styled
    def savefig(self, *args: Any, **options: Any) -> None:
        super().savefig(*args, **options)

    def _repr_svg_(self) -> str:
        return to_svg(self)

    def _draw_entry(self, entry: Entry | Ramp, x: float, y: float) -> None:
        if isinstance(entry, Ramp):
            self.write(x, y, entry.label, _LONGEST_ENTRY)
            x += text.widest([entry.label], _LONGEST_ENTRY) + 8 + text.width(entry.low)
            steps, step = np.arange(_RAMP_STEPS), _RAMP_WIDTH / _RAMP_STEPS
            colours = colormaps[entry.colours](steps / (_RAMP_STEPS - 1))
            self.boxes(x + steps * step, y - 3, step + 0.2, 6, facecolors=colours)
            self.write(x - 3, y, entry.low, ha="right", color=MUTED)
            self.write(x + _RAMP_WIDTH + 3, y, entry.high, color=MUTED)
            return
        if entry.line != "none":
            self.marks([x, x + 14], [y, y], entry.colour, "", linestyle=entry.line)
        elif entry.marker:
            face = "white" if entry.hollow else entry.colour
            self.marks([x + 3], [y], entry.colour, entry.marker, markerfacecolor=face, markersize=4.6)
        self.write(x + _indent(entry), y, entry.label, _LONGEST_ENTRY)


@styled
def to_svg(figure: Figure) -> str:
    """The same text for the same results: it has no date."""
    buffer = io.StringIO()
    if isinstance(figure, Plate):
        shown_dpi, figure.dpi = figure.dpi, 72
        renderer = TextRenderer(*figure.bbox.size, buffer, metadata={"Date": None})
        figure.draw(renderer)
        renderer.finalize()
        figure.dpi = shown_dpi
        return buffer.getvalue()
    # Text stays text, so the reader's fonts supply the glyphs that matplotlib's lack.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def rectangles(
    x: ArrayLike, y: ArrayLike, width: ArrayLike, height: ArrayLike, **style: Any
) -> PolyCollection:
    """Many bars or cells as one artist."""
    x, y, width, height = np.broadcast_arrays(*map(np.atleast_1d, (x, y, width, height)))
    corners = np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]], float)
    style = {"linewidths": 0, "clip_on": False} | style
    return PolyCollection(list(corners.transpose(2, 0, 1)), **style)


def without_y(axes: Axes, n_rows: float) -> None:
    """Make the axes a stack of rows, with row 0 at the top, whose labels the caller writes."""
    axes.set_ylim(n_rows - 0.5, -0.5)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)


def fixed_ticks(axis: Axis, places: Sequence[float], labels: Sequence[str] = ()) -> None:
    """As `set_ticks`, without making a tick for each."""
    axis.set_major_locator(FixedLocator(places))
    if labels:
        axis.set_major_formatter(FixedFormatter(labels))


def whole_numbers(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


class _Group(Artist):
    """Artists that SVG keeps together under one id."""

    def __init__(self, members: list[Artist], name: str) -> None:
        super().__init__()
        self._members, self._name = members, name

    def get_children(self) -> list[Artist]:
        return self._members

    def draw(self, renderer: RendererBase) -> None:
        renderer.open_group(self._name, self._name)
        for member in self._members:
            member.draw(renderer)
        renderer.close_group(self._name)


def _indent(entry: Entry) -> float:
    return 17 if entry.line != "none" else 9 if entry.marker else 0


def _flow(key: Key) -> list[tuple[float, int]]:
    """Each entry's x and line."""
    places, x, line = [], 2.0, 0
    for entry in key:
        length = text.widest([entry.label], _LONGEST_ENTRY)
        if isinstance(entry, Ramp):
            length += text.width(entry.low + entry.high) + _RAMP_WIDTH + 11
        else:
            length += _indent(entry)
        if x + length > WIDTH:
            x, line = 2.0, line + 1
        places.append((x, line))
        x += length + 8
    return places
