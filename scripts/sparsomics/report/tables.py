"""Result tables as the page shows them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sparsomics.plots import text

Format = Callable[[Any], str]
Columns = Mapping[str, tuple[str, Format]]  # by the column's name: its heading and its format
_DIGITS = 4


class Column(NamedTuple):
    """Each distinct value stands once, which keeps a long table small, and quick to search."""

    name: str
    heading: str
    is_numeric: bool
    values: list[Any]  # as a spreadsheet gets them
    texts: list[str] | None  # as they are shown, if that differs
    codes: list[int]  # a row's place in both, or -1 for an empty cell

    def cell(self, row: int) -> str:
        return "" if self.codes[row] < 0 else (self.texts or self.values)[self.codes[row]]


class PageTable(NamedTuple):
    title: str
    note: str
    omitted: str  # what is left out for size
    columns: list[Column]
    failed: list[int]  # for each row, 1 if it did not pass validation


def table(
    title: str,
    note: str,
    frame: pd.DataFrame,
    columns: Columns,
    *,
    failed: Iterable[bool] | None = None,
    most_rows: int = 2000,
    omitted: str = "",
) -> PageTable:
    """Columns that the frame lacks, or has no value in, are left out."""
    shown = frame.head(most_rows)
    if len(shown) < len(frame):
        omitted = f"To keep this page small, it has only the first {most_rows:,} of {len(frame):,} rows."
    encoded = [
        _column(name, heading, form, shown[name])
        for name, (heading, form) in columns.items()
        if name in shown and shown[name].notna().any()
    ]
    flags = np.zeros(len(shown)) if failed is None else np.array(list(failed))[:most_rows]
    return PageTable(title, note, omitted, encoded, flags.astype(int).tolist())


def _column(name: str, heading: str, form: Format, cells: pd.Series) -> Column:
    if form in (str, yes_or_no):
        codes, distinct = pd.factorize(cells)
        return Column(name, heading, False, [form(value) for value in distinct], None, codes.tolist())
    numbers = cells.to_numpy(float, na_value=np.nan)
    numbers = np.where(np.isfinite(numbers), numbers, np.nan)
    codes, distinct = pd.factorize(significant(numbers, _DIGITS), sort=True)
    values = [int(value) if value.is_integer() else float(f"{value:.12g}") for value in distinct.tolist()]
    # A value's text comes from a cell as it was, so that it is not rounded twice.
    unrounded = np.zeros(len(distinct))
    unrounded[codes[codes >= 0]] = numbers[codes >= 0]
    return Column(name, heading, True, values, [form(value) for value in unrounded.tolist()], codes.tolist())


def significant(values: np.ndarray, digits: int) -> np.ndarray:
    """Rounded to so many significant digits, but never to the left of the decimal point."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scale = 10 ** np.clip(np.nan_to_num(digits - 1 - np.floor(np.log10(np.abs(values)))), 0, 305)
    return np.round(values * scale) / scale


def rounded(frame: pd.DataFrame, digits: int) -> pd.DataFrame:
    floats = frame.select_dtypes("floating")
    short = pd.DataFrame(significant(floats.to_numpy(float), digits), frame.index, floats.columns)
    return pd.concat([frame.drop(columns=floats.columns), short], axis=1)[frame.columns]


def yes_or_no(value: Any) -> str:
    return "yes" if value else "no"


def count(value: float) -> str:
    return f"{value:,.0f}"


def weight(value: float) -> str:
    return text.decimal(value, 3)


COMPONENT: Columns = {"component": ("Component", count)}
BLOCK: Columns = {"block": ("Block", str)}
