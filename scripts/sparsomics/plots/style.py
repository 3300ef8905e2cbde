"""The one look of every figure, in Okabe and Ito's colours, which colour-blind readers can tell apart."""

from collections.abc import Callable, Sequence
from functools import wraps
from itertools import cycle
from typing import Any, ParamSpec, TypeVar

import matplotlib
from cycler import cycler
from matplotlib.colors import to_hex, to_rgb

BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#f0e442",
)
INK, MUTED, FAILED, FAINT, SHADE = "#1f2933", "#5f6b76", "#9aa3ab", "#e3e7ea", "#f1f2f4"
# The last three are Paul Tol's wine, olive and indigo.
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, INK, YELLOW, "#882255", "#999933", "#332288")
# Blocks have Tol's muted colours, so that they are not taken for groups of samples.
BLOCK_PALETTE = (
    "#4a3c9a",
    "#2a9a88",
    "#cc6677",
    "#999933",
    "#aa4499",
    "#5aa9d6",
    "#882255",
    "#117733",
    "#c9a227",
    INK,
)
SIGNED, SEQUENTIAL, QUANTITY = "RdBu_r", "Blues", "viridis"
TEXT_SIZE, SMALL, TITLE_SIZE = 7.0, 6.2, 8.0

Style = dict[str, Any]  # an artist's properties

RC: dict[Any, Any] = {
    "font.size": TEXT_SIZE,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a user's name is a dollar sign
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # a fixed place saves measuring every label
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.8,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {
            "color": MUTED,
            "labelsize": SMALL,
            "major.size": 2,
            "major.width": 0.6,
            "major.pad": 2,
        }.items()
    },
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "pdf.fonttype": 42,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sparsomics",
}

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def styled(draw: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Run a function under the style, and leave the caller's own settings as they were."""

    @wraps(draw)
    def in_style(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        with matplotlib.rc_context(RC):
            return draw(*args, **kwargs)

    return in_style


def tint(colour: str, strength: float = 0.35) -> str:
    """The colour thinned with white. Unlike transparency, this survives every journal's converter."""
    red, green, blue = (1 - strength * (1 - channel) for channel in to_rgb(colour))
    return to_hex((red, green, blue))


def block_colours(blocks: Sequence[str]) -> dict[str, str]:
    return dict(zip(blocks, cycle(BLOCK_PALETTE)))


def emphasis(is_named: bool) -> Style:
    """The font of a feature's name."""
    return {"weight": "bold", "color": INK} if is_named else {"color": MUTED}
