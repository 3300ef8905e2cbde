"""Short cuts through matplotlib, which between them save a third of a report's time."""

from functools import cached_property
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from sparsomics.plots import text
from sparsomics.plots.style import INK, RC, Style

_HEIGHT, _DESCENT = 0.97, 0.21  # of a line of text, in font sizes
_PLAIN = {"size", "color", "ha", "rotation", "weight", "style"}
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_FAMILY = ", ".join([*map(repr, RC["font.sans-serif"]), "sans-serif"])


class TextRenderer(RendererSVG):
    """SVG whose text is not typeset to be measured: the viewer aligns it, in a font of its own."""

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        size = prop.get_size_in_points()
        return text.width(s, size), _HEIGHT * size, _DESCENT * size


class _OneTick(Axis):
    """A tick is five artists, so one is drawn at every place, unless a caller has asked for more."""

    def draw(self, renderer: RendererBase) -> None:
        if len(self.majorTicks) > 1 or len(self.get_minorticklocs()) or not self.get_visible():
            super().draw(renderer)
            return
        tick, places, (low, high) = (
            self.majorTicks[0],
            self.get_majorticklocs(),
            sorted(self.get_view_interval()),
        )
        margin = 1e-9 * (high - low)
        for place, label in zip(places, self.get_major_formatter().format_ticks(list(places)), strict=True):
            if low - margin <= place <= high + margin:
                tick.update_position(place)
                tick.label1.set_text(label)
                tick.draw(renderer)
        self.label.draw(renderer)


class _XAxis(_OneTick, XAxis):
    pass


class _YAxis(_OneTick, YAxis):
    pass


class QuickAxes(Axes):
    """Axes whose labels the caller places, with `set_label_coords`."""

    def _init_axis(self) -> None:
        self.xaxis, self.yaxis = _XAxis(self, clear=False), _YAxis(self, clear=False)
        for side, spine in self.spines.items():
            spine.register_axis(self.xaxis if side in ("bottom", "top") else self.yaxis)


class Label(Artist):
    """One line of text, centred on `y`. It becomes matplotlib's own Text only for other renderers."""

    zorder = 3

    def __init__(self, x: float, y: float, words: str, size: float, **style: Any) -> None:
        super().__init__()
        self._place, self._words = (x, y), words
        self._style: Style = {"size": size, "color": INK, "ha": "left", "rotation": 0} | style

    @cached_property
    def _text(self) -> Text:
        fixed: Style = {"va": "center_baseline", "rotation_mode": "anchor", "parse_math": False}
        return Text(
            *self._place,
            self._words,
            figure=self.figure,
            transform=self.get_transform(),
            **fixed | self._style,
        )

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        return self._text.get_window_extent(renderer)

    def draw(self, renderer: RendererBase) -> None:
        if not isinstance(renderer, TextRenderer) or not self._style.keys() <= _PLAIN:
            self._text.draw(renderer)
        elif self._words:
            style, (x, y) = self._style, self.get_transform().transform(self._place)
            y = renderer.height - y
            css = {
                "font-size": f"{style['size']:g}px",
                "font-family": _FAMILY,
                "font-weight": style.get("weight"),
                "font-style": style.get("style"),
                "text-anchor": _ANCHORS[style["ha"]],
                "fill": to_hex(style["color"]),
            }
            renderer.writer.element(
                "text",
                self._words,
                style="; ".join(f"{name}: {value}" for name, value in css.items() if value),
                x=f"{x:.2f}",
                y=f"{y + (_HEIGHT - _DESCENT) / 2 * style['size']:.2f}",
                transform=f"rotate({-style['rotation']:.1f} {x:.2f} {y:.2f})" if style["rotation"] else "",
            )
