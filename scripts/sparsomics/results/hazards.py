"""Relate scores that were learnt without the outcome to survival, by Cox's model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from sparsomics import defaults
from sparsomics.design.events import read_events
from sparsomics.io.problems import find_column
from sparsomics.outcomes.regression import regress, standardised
from sparsomics.outcomes.survival import Survival
from sparsomics.validation.significance import holm

_COLUMNS = ["n_samples", "n_events", "hazard_ratio", "low", "high", "p_value"]
# On standardised terms. It is too weak to matter, unless a category has no event and so no finite effect.
_PRECISION = 1e-6


def hazard_table(
    scores: pd.DataFrame,
    by: Sequence[str],
    sheet: pd.DataFrame,
    design: Mapping[str, Any],
    subjects: pd.Series | None,
    alpha: float = defaults.ALPHA,
) -> pd.DataFrame:
    """For each group `by` of `scores`, the hazard ratio of a standard deviation, adjusted for the covariates.

    A subject with several samples counts once, with their mean score and the sheet's first row.
    """
    names = [design["outcome"], design["event"], *design["covariates"], *filter(None, [design.get("study")])]
    time, event, *covariates = (sheet.iloc[:, find_column(list(sheet), name, "design")] for name in names)
    terms = [
        pd.get_dummies(column, drop_first=True) if column.dtype.kind != "f" else column
        for column in covariates
    ]
    events = pd.Series(read_events(design["event"], event.tolist()), sheet.index)
    known = pd.concat([time, events, *terms], axis=1, ignore_index=True).astype(float).dropna()
    rows = []
    for key, group in scores.dropna(subset="score").groupby(list(by), sort=False):
        table = known.join(group.set_index("sample")["score"], how="inner")
        if subjects is not None:
            grouped = table.groupby(subjects.reindex(table.index))
            table = grouped.first().assign(score=grouped["score"].mean())
        rows.append((*key, *_hazard_ratio(table.to_numpy())))
    hazards = pd.DataFrame(rows, columns=[*by, *_COLUMNS])
    adjusted = holm(hazards["p_value"].to_numpy(np.float64))
    return hazards.assign(p_adjusted=adjusted, significant=adjusted <= alpha)


def without_time(sheet: pd.DataFrame, design: Mapping[str, Any]) -> pd.DataFrame:
    """Related to a score as a plain number, a censored time would show who was followed for longest."""
    time = design["outcome"].strip().casefold() if design.get("event") else None
    return sheet[[name for name in sheet if str(name).strip().casefold() != time]]


def _hazard_ratio(table: np.ndarray) -> tuple[float, ...]:
    """Of the last column, beside the others. The first two are the time and the event."""
    outcome = Survival("time", table[:, :2])
    counts = len(table), int(outcome.events.sum())
    if counts[1] < defaults.MIN_EVENTS or not np.ptp(table[:, -1]):
        return *counts, *[np.nan] * 4
    terms = standardised(table[:, 2:], outcome.known).T[:, :, None]
    fit = regress(outcome, terms, np.full(len(terms), _PRECISION))
    effect, error = fit.coefficients[-1], fit.standard_errors[-1]
    limits = effect + special.ndtri(0.975) * error * np.array([0, -1, 1])
    return *counts, *np.exp(limits.clip(-50, 50)), 2 * special.ndtr(-abs(effect) / error)
