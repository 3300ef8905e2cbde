"""Which columns of the sample sheet a pattern follows, and for which of them that is no news."""

import numpy as np
import pandas as pd

from sparsomics.patterns.findings import Analyses
from sparsomics.patterns.merging import Pattern
from sparsomics.results.associations import associate
from sparsomics.validation.significance import holm

# In a large cohort a column can be significant and yet explain next to nothing.
_LEAST_R_SQUARED = 0.1
_FEWEST_TO_COMPARE, _SAME_VALUES = 15, 0.999


def relate_to_sheet(
    pattern: Pattern,
    analyses: Analyses,
    score: pd.Series,
    sheet: pd.DataFrame,
    subject: str | None,
    alpha: float,
) -> pd.DataFrame:
    """A row for each column that can be tested, the closest first."""
    long = score.reset_index().assign(block="", component=1)
    table = associate(long, sheet, None if subject is None else sheet[subject])
    passes = holm(table["p_value"].to_numpy(np.float64)) <= alpha
    table["follows"] = passes & (table["r_squared"] >= _LEAST_R_SQUARED)
    names, values = _ingredients(pattern, analyses)
    table["circular"] = [
        str(name).casefold() in names or _is_among(sheet[name], values) for name in table["variable"]
    ]
    return table.sort_values("r_squared", ascending=False).drop(columns=["block", "component"])


def _ingredients(pattern: Pattern, analyses: Analyses) -> tuple[set[str], pd.DataFrame]:
    """The names of all that went into the score, and the values (samples × features) of the leading ones."""
    names, values = set[str](), []
    for finding in (member.finding for member in pattern.scoring):
        tables = analyses[finding.analysis]
        weights = tables["weights"]
        in_use = (weights["component"] == finding.component) & (weights["weight"] != 0)
        used = weights[in_use & weights["block"].isin(set(finding.blocks) & set(pattern.sources))]
        names.update(used["feature"], used["label"].dropna(), tables["summary"].get("outcome", []))
        values.append(tables["feature_values"].merge(used[["block", "feature"]]))
    long = pd.concat(values).drop_duplicates(["block", "feature", "sample"])
    return {str(name).casefold() for name in names}, long.pivot(
        index="sample", columns=["block", "feature"], values="value"
    )


def _is_among(column: pd.Series, values: pd.DataFrame) -> bool:
    """Whether a feature has this column's values under another name."""
    column = column.reindex(values.index).dropna()
    if len(column) < _FEWEST_TO_COMPARE or column.nunique() < 2:
        return False
    if column.dtype.kind not in "fiu":
        column = pd.Series(pd.factorize(column)[0], column.index)
    with np.errstate(invalid="ignore", divide="ignore"):
        return bool((values.loc[column.index].corrwith(column.astype(float)).abs() >= _SAME_VALUES).any())
