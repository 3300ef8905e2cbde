"""The columns that can colour the samples, and what the page needs to switch between them."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from sparsomics.errors import InputError
from sparsomics.plots.colouring import KEY_LINES, Colouring
from sparsomics.plots.plate import Plate, to_svg
from sparsomics.plots.style import styled
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.prose import listed
from sparsomics.report.svg import inline
from sparsomics.results.folder import Results
from sparsomics.wording import TOTAL_OF

_MOST_COLUMNS, _MOST_TOTALS = 40, 10


def colourings(results: Results, analyses: list[ReportedAnalysis], wanted: str | None) -> list[Colouring]:
    """The first is `wanted`, or the outcome, or else the column that the components follow most."""
    sheet = results.cohort["samples"].set_index("sample")
    if wanted is not None and wanted not in sheet:
        known = f"Its columns are {listed(sheet.columns, 30)}." if len(sheet.columns) else "Set `samples`."
        raise InputError(f"report.colour_by is {wanted!r}, which is no column of the sample sheet. {known}")
    first = wanted or results.run["settings"]["design"]["outcome"]
    shares: dict[str, float] = {first: float("inf")}
    for analysis in analyses:
        for row in analysis.associations:
            if row.component in analysis.view.holding:
                shares[row.variable] = shares.get(row.variable, 0) + row.r_squared**2 / row.component
    usable = [name for name, column in sheet.items() if name == first or _tells_apart(column)]
    columns = [sheet[name] for name in sorted(usable, key=lambda name: -shares.get(name, 0))[:_MOST_COLUMNS]]
    totals = [
        own.set_index("sample")["total"].rename(f"{TOTAL_OF}{block}")
        for block, own in list(results.cohort["quality"].groupby("block"))[:_MOST_TOTALS]
    ]
    plain = [] if columns else [None]
    return [Colouring.of(column) for column in (*plain, *columns, *filter(_tells_apart, totals))]


def _tells_apart(column: pd.Series) -> bool:
    """A column of ids would give every sample a colour of its own."""
    return 1 < column.nunique() <= (len(column) if column.dtype.kind == "f" else max(2, len(column) / 2))


@styled
def page_data(choices: list[Colouring], shown: Iterable[Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """For the page's script: the samples, and each column's colours and key. Also the keys' styles."""
    samples, columns = list(dict.fromkeys(shown)), []
    styles: dict[str, str] = {}
    for number, colouring in enumerate(choices):
        key = inline(to_svg(Plate(pd.DataFrame(), 0, colouring.key, KEY_LINES)), f"k{number}")
        styles |= key.styles
        columns.append(
            {
                "name": colouring.values.name or "nothing",
                "palette": colouring.palette,
                "codes": colouring.codes_of(samples).tolist(),
                "key": key.markup,
            }
        )
    return {"samples": samples, "columns": columns}, styles
