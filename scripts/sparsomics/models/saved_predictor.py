"""A predictor as it stands in a model's file."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sparsomics.outcomes.predictor import Panel, Predictor, Weighing
from sparsomics.outcomes.protocol import Outcome


def predictor_record(predictor: Predictor) -> dict[str, Any]:
    return {name: part for name, part in vars(predictor).items() if name != "outcome"}


def read_predictor(record: Mapping[str, Any], outcome: Outcome, widths: Sequence[int]) -> Predictor:
    """For blocks with these numbers of features. Raises ValueError if the parts do not fit together."""
    n_outputs, panels = len(outcome.labels), []
    for panel, width in zip(record["panels"], widths, strict=True):
        features = np.array(panel["features"], np.int64)
        if ((features < 0) | (features >= width)).any():
            raise ValueError("features")
        coefficients = np.array(panel["coefficients"], np.float64).reshape(n_outputs, len(features))
        centre, spread = np.array([panel["centre"], panel["spread"]], np.float64).reshape(2, len(features))
        panels.append(Panel(features, coefficients, centre, spread, panel["limit"] and float(panel["limit"])))
    stored = record["weighing"]
    combinations = np.array(stored["combinations"], bool).reshape(len(stored["combinations"]), len(widths))
    weighing = Weighing(
        combinations,
        np.array(stored["weights"], np.float64).reshape(combinations.shape),
        np.array(stored["intercepts"], np.float64).reshape(len(combinations), n_outputs),
    )
    baseline = np.array(record["baseline"], np.float64).reshape(len(record["baseline"]), n_outputs)
    return Predictor(outcome, panels, weighing, baseline)
