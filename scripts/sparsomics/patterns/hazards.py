"""Relate the patterns that were found without the outcome to survival."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sparsomics.results.hazards import hazard_table


def pattern_hazards(
    patterns: Mapping[str, pd.DataFrame], sheet: pd.DataFrame, design: Mapping[str, Any], alpha: float
) -> pd.DataFrame:
    """Of the measured scores, since no predicted value may enter a test."""
    unsupervised = patterns["summary"].query("kind != 'outcome'")["pattern"]
    scores = patterns["scores"][patterns["scores"]["pattern"].isin(unsupervised)]
    scores = scores.assign(score=scores["measured_score"])
    subjects = sheet[design["subject"]] if design["subject"] else None
    return hazard_table(scores, ["pattern"], sheet, design, subjects, alpha)
