"""The columns that can colour the samples, and what the page needs to switch between them."""

from typing import Any

import pandas as pd

from sparsomics.plots.colouring import KEY_LINES, Colouring
from sparsomics.plots.plate import Plate, to_svg
from sparsomics.plots.style import styled
from sparsomics.report.svg import inline
from sparsomics.results.folder import Results
from sparsomics.wording import TOTAL_OF

_MOST_COLUMNS, _MOST_TOTALS = 40, 10


def colourings(results: Results, first: list[str]) -> list[Colouring]:
    """The sheet's columns, with those named `first` at the head, and then the blocks' totals."""
    sheet = results.cohort["samples"].set_index("sample")
    names = dict.fromkeys(name for name in (*first, *sheet) if name in sheet)
    columns = [sheet[name] for name in names if sheet[name].nunique() > 1][:_MOST_COLUMNS]
    totals = [
        rows.set_index("sample")["total"].rename(f"{TOTAL_OF}{block}")
        for block, rows in list(results.cohort["quality"].groupby("block"))[:_MOST_TOTALS]
        if rows["total"].nunique() > 1
    ]
    return [Colouring.of(column) for column in (*(columns or [None]), *totals)]


@styled
def for_the_page(colouring: Colouring, samples: list[Any]) -> dict[str, Any]:
    """A column's colours for these samples, and its key."""
    name = colouring.values.name or "nothing"
    key = inline(to_svg(Plate(pd.DataFrame(), 0, colouring.key, KEY_LINES)), f"key of {name}")
    codes = colouring.codes_of(samples).tolist()
    return {"name": name, "palette": colouring.palette, "codes": codes, "key": key.markup}
