"""Tables of an outcome's predictions and of their performance, for held-out folds or another cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sparsomics.model_selection.prediction import Predictions
from sparsomics.outcomes.performance import measure
from sparsomics.outcomes.protocol import Outcome

_COLUMNS = ["blocks", "metric", "class", "value", "low", "high", "chance"]


def performance_table(
    outcome: Outcome, predictions: Predictions, blocks: Sequence[str], units: np.ndarray, overlap: float = 1
) -> pd.DataFrame:
    """`overlap` widens the intervals of predictions that come from folds of one cohort."""
    rows = [
        (name, *found)
        for name, values in zip(["all", *blocks], predictions.values, strict=False)
        for found in measure(outcome, values, predictions.baseline, units, overlap)
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def prediction_table(
    outcome: Outcome, samples: Sequence[str], observed: np.ndarray, predicted: np.ndarray
) -> pd.DataFrame:
    """`predicted` is (samples, outputs)."""
    decided = {"sample": samples, "observed": observed, "predicted": outcome.decide(predicted)}
    return pd.DataFrame(decided | outcome.details(predicted))
