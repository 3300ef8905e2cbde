"""Tables of an outcome's predictions and of their performance, for held-out folds or another cohort."""

from collections.abc import Sequence

import pandas as pd

from sparsomics.outcomes.performance import Bootstrap
from sparsomics.outcomes.predictor import Predictions
from sparsomics.outcomes.protocol import Outcome


def performance_table(bootstrap: Bootstrap, predictions: Predictions, blocks: Sequence[str]) -> pd.DataFrame:
    """Of all the blocks together and then, if there are several, of each alone."""
    rows = [
        (name, metric.name, metric.of_class, *bootstrap.estimate(metric), metric.chance)
        for model, name in enumerate(["all", *blocks] if len(blocks) > 1 else ["all"])
        for metric in bootstrap.measure(predictions, model)
    ]
    return pd.DataFrame(rows, columns=["blocks", "metric", "class", "value", "low", "high", "chance"])


def prediction_table(outcome: Outcome, samples: Sequence[str], predictions: Predictions) -> pd.DataFrame:
    predicted = predictions.values[0]
    decided = {"predicted": outcome.decide(predicted, predictions.baseline)}
    return pd.DataFrame({"sample": samples} | outcome.observed() | decided | outcome.details(predicted))
