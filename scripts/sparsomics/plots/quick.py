"""Two short cuts through matplotlib, which between them save a quarter of a report's time."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.font_manager import FontProperties

from sparsomics.plots import text

_HEIGHT, _DESCENT = 0.97, 0.21  # of a line of text, in font sizes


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


class Panel(Axes):
    """Axes whose labels the caller places, with `set_label_coords`."""

    def _init_axis(self) -> None:
        self.xaxis, self.yaxis = _XAxis(self, clear=False), _YAxis(self, clear=False)
        for side, spine in self.spines.items():
            spine.register_axis(self.xaxis if side in ("bottom", "top") else self.yaxis)
