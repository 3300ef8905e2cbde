"""The colours that a sample-sheet column gives the samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex

from sparsomics.plots import text
from sparsomics.plots.plate import Entry, Key, Ramp
from sparsomics.plots.style import BLUE, FAILED, PALETTE, QUANTITY

KEY_LINES = 2  # every column's key fits in these, so that the report can swap one for another
_MISSING = "#d0d5d9"
_MOST_NUMBERED_GROUPS = 5
_SHADES = 32


@dataclass(frozen=True)
class Colouring:
    palette: list[str]  # the last is for samples without a value
    codes: pd.Series  # by sample, into the palette
    values: pd.Series
    key: Key

    @classmethod
    def of(cls, column: "pd.Series | Colouring | None") -> "Colouring":
        """From a column indexed by sample. A number with a few distinct values is drawn as groups."""
        if isinstance(column, Colouring):
            return column
        if column is None or column.isna().all():
            return cls([BLUE], pd.Series(dtype=int), pd.Series(dtype=object), [])
        is_quantity = column.dtype.kind in "fiu" and column.nunique() > _MOST_NUMBERED_GROUPS
        palette, codes, key = _quantity(column) if is_quantity else _groups(column)
        missing = [Entry("missing", _MISSING, "o")] if column.isna().any() else []
        return cls([*palette, _MISSING], codes.dropna().astype(int), column, [*key, *missing])

    def codes_of(self, samples: Sequence[Any]) -> np.ndarray:
        return self.codes.reindex(samples, fill_value=len(self.palette) - 1).to_numpy()

    def colours(self, samples: Sequence[Any]) -> list[str]:
        return [self.palette[code] for code in self.codes_of(samples)]

    def beside(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table with a `sample` column, and each sample's value."""
        return table.assign(colour_by=table["sample"].map(self.values)) if self.key else table


def _quantity(column: pd.Series) -> tuple[list[str], pd.Series, Key]:
    # A few extreme samples would otherwise leave all the others one colour.
    low, high = column.quantile([0.01, 0.99], interpolation="nearest")
    if low == high:
        low, high = column.min(), column.max()
    codes = ((column - low) / (high - low) * (_SHADES - 1)).clip(0, _SHADES - 1).round()
    palette = [to_hex(colour) for colour in colormaps[QUANTITY](np.linspace(0, 1, _SHADES))]
    return palette, codes, [Ramp(str(column.name), QUANTITY, text.number(low), text.number(high))]


def _groups(column: pd.Series) -> tuple[list[str], pd.Series, Key]:
    sizes = column.groupby(column, observed=True).size()
    named = (
        sizes.index if len(sizes) <= len(PALETTE) else sizes.nlargest(len(PALETTE) - 1).index.sort_values()
    )
    palette = list(PALETTE[: len(named)])
    labels = [text.number(level, 6) if isinstance(level, float) else str(level) for level in named]
    if len(named) < len(sizes):
        palette, labels = [*palette, FAILED], [*labels, f"{len(sizes) - len(named)} others"]
    places = dict.fromkeys(sizes.index, len(named)) | {level: code for code, level in enumerate(named)}
    # With the heading and "missing", the entries then fill two lines at most.
    room = min(160, 490 / -(-(len(labels) + 2) // KEY_LINES)) - 14
    entries = [
        Entry(text.shortened(label, room), colour, "o") for label, colour in zip(labels, palette, strict=True)
    ]
    heading = Entry(text.shortened(column.name, room) + ":")
    return palette, column.astype(object).map(places), [heading, *entries]
