"""The columns of the sample sheet that a component follows."""

from typing import NamedTuple

from sparsomics.plots import text
from sparsomics.report.outline import ReportedAnalysis

MOST_COLUMNS = 3
_LEAST_SHARE, _LARGEST_P = 0.25, 0.001


class Followed(NamedTuple):
    variable: str
    share: float  # of the score's ranks that it explains
    block: str  # whose score that is, if there are several
    is_circular: bool = False  # the score is made from it
    unaided: "Followed | None" = None  # its figure in a block whose score is not

    @property
    def figures(self) -> str:
        place = f" in {self.block}" if self.block else ""
        words = f"R² {text.decimal(self.share)}{place}" + ", but it went into the score" * self.is_circular
        return words + (f"; without it, {self.unaided.figures}" if self.unaided else "")


def followed(analysis: ReportedAnalysis, component: int) -> list[Followed]:
    """Those that explain much of a score, the strongest first.

    A block that has the column among its selected features follows it by construction, so another block's
    figure is given where there is one. Totals are left to the test of sequencing depth.
    """
    view, rows = analysis.view, analysis.view["associations"]
    rows = rows[
        (rows["component"] == component)
        & (rows["r_squared"] >= _LEAST_SHARE)
        & (rows["p_value"] < _LARGEST_P)
        & rows["block"].isin(analysis.joined(component) or view.blocks)
    ]
    candidates = [
        Followed(
            row.variable,
            row.r_squared,
            row.block if len(view.blocks) > 1 else "",
            (component, row.block, row.variable.casefold()) in analysis.selected_names,
        )
        for row in rows.itertuples()
        if row.variable not in (*view.totals, *analysis.outcome_columns)
    ]
    best: dict[str, Followed] = {}
    for candidate in sorted(candidates, key=lambda found: (found.is_circular, -found.share)):
        best.setdefault(candidate.variable, candidate)
    return list(best.values())[:MOST_COLUMNS]
