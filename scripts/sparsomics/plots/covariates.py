"""Components against the sample sheet and sequencing depth."""

import numpy as np
import pandas as pd

from sparsomics.plots import text
from sparsomics.plots.matrix import draw_cells
from sparsomics.plots.plate import WIDTH, Plate, Ramp
from sparsomics.plots.style import MUTED, SEQUENTIAL, SMALL, Style, styled
from sparsomics.plots.view import Tables, View

_MOST_VARIABLES, _MOST_COLUMNS, _ROW = 20, 12, 12
_WRITTEN_BELOW = 0.01


@styled
def covariates_figure(tables: Tables) -> Plate:
    """The share of each score that each column explains. Its number is written where p is below 0.01."""
    view = View.of(tables)
    table = view.part("associations").sort_values("r_squared", ascending=False, kind="stable")
    if "survives_depth" not in view["components"]:  # only a total of counts is technical
        table = table[~table["variable"].isin(view.totals)]
    view.require(len(table) > 0, "There is no column to compare the scores with.")
    variables = table["variable"].unique()[:_MOST_VARIABLES]
    blocks = view.blocks
    if len(blocks) * len(view.components) > _MOST_COLUMNS:
        table, blocks = table.drop_duplicates(["variable", "component"]), ["strongest block"]
    cells = table.assign(block=blocks[0]) if len(blocks) == 1 else table
    wanted = pd.MultiIndex.from_product([view.components, variables, blocks])
    cells = cells.set_index(["component", "variable", "block"]).reindex(wanted)
    shares, p_values = (
        cells[name].to_numpy(float).reshape(len(view.components), -1, len(blocks))
        for name in ("r_squared", "p_value")
    )
    plate = Plate(
        table, 34 + _ROW * len(variables), [Ramp("Share of the score explained (R²)", SEQUENTIAL, "0", "1")]
    )
    left = text.widest(variables, 130) + 8
    span = min((WIDTH - left) / len(view.components), 130)
    width = (span - 5) / len(blocks)
    for row, variable in enumerate(variables):
        plate.write(left - 5, 30 + (row + 0.5) * _ROW, variable, left - 7, ha="right")
    for place, k in enumerate(view.components):
        x, passed = left + place * span, k in view.holding
        style: Style = {"weight": "bold"} if passed else {"color": MUTED, "style": "italic"}
        plate.write(x + span / 2 - 2, 5, f"Component {k}", ha="center", **style)
        plate.write(x + span / 2 - 2, 14, view.status(k), size=SMALL, ha="center", color=MUTED)
        for column, block in enumerate(blocks if len(view.blocks) > 1 else []):
            plate.write(x + (column + 0.5) * width, 24, block, width - 1, SMALL, ha="center")
        written = np.less(p_values[place], _WRITTEN_BELOW)
        draw_cells(plate, (x, 30, width, _ROW), shares[place], SEQUENTIAL, passed=passed, written=written)
    return plate
