"""Result tables as the page shows them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from sparsomics.plots import text

Format = Callable[[Any], str]
Columns = Mapping[str, tuple[str, Format]]  # by the column's name: its heading and its format


class PageTable(NamedTuple):
    title: str
    note: str
    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[bool, tuple[str, ...]]]  # whether it failed validation, and its cells
    n_rows: int  # before any were cut
    file: str | None


def table(
    title: str,
    note: str,
    frame: pd.DataFrame,
    columns: Columns,
    *,
    failed: Iterable[bool] | None = None,
    file: str | None = None,
    most_rows: int = 200,
) -> PageTable:
    """Columns that the frame lacks, or has no value in, are left out."""
    shown = frame.head(most_rows)
    columns = {name: own for name, own in columns.items() if name in shown and shown[name].notna().any()}
    cells = [
        ["" if pd.isna(value) else form(value) for value in shown[name]]
        for name, (_, form) in columns.items()
    ]
    flags = [False] * len(shown) if failed is None else failed
    return PageTable(
        title,
        note,
        [heading for heading, _ in columns.values()],
        [form not in (str, yes_or_no) for _, form in columns.values()],
        list(zip(flags, zip(*cells, strict=True), strict=False)),
        len(frame),
        file,
    )


def yes_or_no(value: Any) -> str:
    return "yes" if value else "no"


def count(value: float) -> str:
    return f"{value:,.0f}"


def weight(value: float) -> str:
    return text.decimal(value, 3)


COMPONENT: Columns = {"component": ("Component", count)}
BLOCK: Columns = {"block": ("Block", str)}
