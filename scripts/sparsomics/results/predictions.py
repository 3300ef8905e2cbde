"""Tables of an outcome's predictions and of their performance, for held-out folds or another cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sparsomics.model_selection.prediction import Predictions
from sparsomics.outcomes.outcome import Outcome
from sparsomics.outcomes.performance import measure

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
    samples: Sequence[str], observed: np.ndarray, predicted: np.ndarray, classes: list[str] | None
) -> pd.DataFrame:
    """`predicted` is (samples, outputs)."""
    table = pd.DataFrame({"sample": samples, "observed": observed, "predicted": decided(predicted, classes)})
    return table.assign(**{f"probability_{name}": predicted[:, c] for c, name in enumerate(classes or [])})


def decided(predicted: np.ndarray, classes: list[str] | None) -> np.ndarray:
    """The number or the likeliest class; missing where there is no prediction."""
    if classes is None:
        return predicted[:, 0]
    return np.array([*classes, None], object)[
        np.where(np.isnan(predicted[:, 0]), -1, predicted.argmax(axis=1))
    ]
