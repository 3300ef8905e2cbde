"""Relate every component to every sample-sheet column and to the sample totals, to expose batch effects."""

import numpy as np
import pandas as pd
from scipy import special

COLUMNS = ["block", "component", "variable", "kind", "n_samples", "r_squared", "p_value"]


def associate(
    scores: pd.DataFrame, variables: pd.DataFrame, subjects: pd.Series | None = None
) -> pd.DataFrame:
    """The share of the variance of each score's ranks that each variable explains beyond chance.

    `variables` and `subjects` are indexed by sample. The F test counts subjects, and is not adjusted.
    """
    ranks = scores.pivot(index="sample", columns=["block", "component"], values="score")
    frames = []
    for name, column in variables.reindex(ranks.index).items():
        column, is_number = column.dropna(), column.dtype.kind in "fiu"
        n_units = len(column) if subjects is None else subjects[column.index].nunique()
        terms = min(1, column.nunique() - 1) if is_number else column.nunique() - 1
        # A column of ids, or one as fine as the subjects, would explain everything.
        if not 0 < terms <= n_units / 2 or n_units - terms < 3:
            continue
        own = ranks.loc[column.index].rank()
        own -= own.mean()
        if is_number:
            regressor = column.rank() - column.rank().mean()
            explained = (regressor @ own) ** 2 / (regressor @ regressor)
        else:
            explained = (own.groupby(column).transform("mean") ** 2).sum()
        share, freedom = (explained / (own**2).sum()).fillna(0).clip(0, 1), n_units - terms - 1
        columns = {
            "variable": name,
            "kind": "number" if is_number else "category",
            "n_samples": len(column),
            "r_squared": np.maximum(0, 1 - (1 - share) * (n_units - 1) / freedom),
            "p_value": special.betainc(freedom / 2, terms / 2, 1 - share),
        }
        frames.append(pd.DataFrame(columns).reset_index())
    return pd.concat(frames, ignore_index=True)[COLUMNS] if frames else pd.DataFrame(columns=COLUMNS)
