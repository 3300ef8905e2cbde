"""Numbers and users' names as short text whose width is known before anything is drawn."""

import math
import re
from collections.abc import Iterable
from functools import cache
from io import BytesIO
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font

from sparsomics.plots.style import TEXT_SIZE
from sparsomics.wording import LEAST_P

NO_VALUE = "–"
BOLD = 1.13  # how much wider bold text is
# XML allows few of these, and a line break would spoil the layout.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def number(value: float, digits: int = 3) -> str:
    """About `digits` significant digits, with thousands separators and a true minus sign."""
    if not math.isfinite(value):
        return NO_VALUE
    text = f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e7 else f"{value:z.{digits}g}"
    return text.replace("-", "−")


def decimal(value: float, places: int = 2) -> str:
    return f"{value:z.{places}f}".replace("-", "−") if math.isfinite(value) else NO_VALUE


def short_of_one(value: float) -> str:
    """An estimate that is not perfect must not be rounded to look so."""
    return decimal(min(value, 0.999), 3) if 0.995 <= value < 1 - 1e-9 else decimal(value)


def percent(share: float) -> str:
    if not math.isfinite(share):
        return NO_VALUE
    return f"{number(100 * share, 2)}%" if abs(share) < 0.1 else f"{decimal(100 * share, 0)}%"


def p_value(value: float, at_floor: bool = False) -> str:
    """A permutation test `at_floor` gives only a bound."""
    if value < LEAST_P:
        return f"< {LEAST_P}"
    if at_floor:
        step = 10 ** (math.floor(math.log10(value)) - 1)
        return f"≤ {number(math.ceil(round(value / step, 6)) * step, 2)}"
    return number(value, 2)


def tiny(value: float, digits: int = 2) -> str:
    """An exact p-value, down to where floating point ends."""
    return "< 1e−300" if value < 1e-300 else number(value, digits)


def equals(value: str) -> str:
    """What follows the letter in "p = 0.01" and "p < 0.0001"."""
    return value if value.startswith(("<", "≤")) else f"= {value}"


def width(text: str, size: float = TEXT_SIZE) -> float:
    """In points, in DejaVu Sans: the widest of the fonts that a reader's machine may use."""
    return size * sum(map(_advance, text))


def widest(texts: Iterable[object], most: float, size: float = TEXT_SIZE) -> float:
    return min(most, max((width(str(text), size) for text in texts), default=0))


def shortened(name: object, room: float = math.inf, size: float = TEXT_SIZE) -> str:
    """The name, less as much of its middle as does not fit. Ids often differ only at one end."""
    text = _CONTROL.sub(" ", str(name))
    if width(text, size) <= room + 1e-6:
        return text
    for kept in range(min(len(text), 200), 1, -1):
        cut = f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}"
        if width(cut, size) <= room:
            return cut
    return "…"


@cache
def _advance(character: str) -> float:
    if not _font().get_char_index(ord(character)):
        return 1.0
    return _font().load_char(ord(character)).linearHoriAdvance / 65536 / 100


@cache
def _font() -> FT2Font:
    # From memory, as forked workers would share an open file's position.
    font = FT2Font(BytesIO(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf").read_bytes()))
    font.set_size(100, 72)
    return font
