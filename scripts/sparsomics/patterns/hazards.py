"""Relate the patterns that were found without the outcome to survival."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sparsomics.results.hazards import hazard_table


def pattern_hazards(
    patterns: Mapping[str, pd.DataFrame], sheet: pd.DataFrame, design: Mapping[str, Any], alpha: float
) -> pd.DataFrame:
    """Over the samples that have any of a pattern's blocks."""
    unsupervised = patterns["summary"].query("kind != 'outcome'")["pattern"]
    scores = patterns["scores"][patterns["scores"]["pattern"].isin(unsupervised)].query("n_blocks > 0")
    subjects = sheet[design["subject"]] if design["subject"] else None
    return hazard_table(scores, ["pattern"], sheet, design, subjects, alpha)
