"""The one look of every figure. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import matplotlib
from cycler import cycler

BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#f0e442",
)
INK, MUTED, FAILED, FAINT = "#1f2933", "#5f6b76", "#9aa3ab", "#e3e7ea"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, INK, YELLOW)

RC: dict[Any, Any] = {
    "font.size": 8,
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a user's name is a dollar sign
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "sparsomics",
}

_Arguments, _Result = ParamSpec("_Arguments"), TypeVar("_Result")


def styled(draw: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Run a function under the style, and leave the caller's own settings as they were."""

    @wraps(draw)
    def in_style(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        with matplotlib.rc_context(RC):
            return draw(*args, **kwargs)

    return in_style
