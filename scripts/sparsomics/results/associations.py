"""Relate every component to every sample-sheet column and to the sample totals, to expose batch effects."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from sparsomics.results.schema import stacked


def associate(
    scores: pd.DataFrame, variables: pd.DataFrame, subjects: pd.Series | None = None
) -> pd.DataFrame:
    """The share of the variance of each score's ranks that each variable explains beyond chance.

    `variables` and `subjects` are indexed by sample. The F test counts subjects, and is not adjusted.
    """
    # A block at a time, as each has its own samples.
    frames = [
        frame
        for _, rows in scores.groupby("block", sort=False)
        for frame in _of_block(rows, variables, subjects)
    ]
    return stacked("associations", frames)


def _of_block(
    scores: pd.DataFrame, variables: pd.DataFrame, subjects: pd.Series | None
) -> Iterator[pd.DataFrame]:
    wide = scores.pivot(index="sample", columns=["block", "component"], values="score")
    for name, column in variables.reindex(wide.index).items():
        column, is_number = column.dropna(), column.dtype.kind in "fiu"
        n_units = len(column) if subjects is None else subjects[column.index].nunique()
        terms = min(1, column.nunique() - 1) if is_number else column.nunique() - 1
        # A column of ids, or one as fine as the subjects, would explain everything.
        if not 0 < terms <= n_units / 2 or n_units - terms < 3:
            continue
        ranks = wide.loc[column.index].rank()
        ranks -= ranks.mean()
        if is_number:
            regressor = column.rank() - column.rank().mean()
            explained = (regressor @ ranks) ** 2 / (regressor @ regressor)
        else:
            explained = (ranks.groupby(column).transform("mean") ** 2).sum()
        share, freedom = (explained / (ranks**2).sum()).fillna(0).clip(0, 1), n_units - terms - 1
        columns = {
            "variable": name,
            "kind": "number" if is_number else "category",
            "n_samples": len(column),
            "r_squared": np.maximum(0, 1 - (1 - share) * (n_units - 1) / freedom),
            "p_value": special.betainc(freedom / 2, terms / 2, 1 - share),
        }
        yield pd.DataFrame(columns).reset_index()
