"""A saved model's signature as a table."""

from typing import Any

import numpy as np
import pandas as pd

from sparsomics.models.saved import Model


def signature_table(model: Model) -> pd.DataFrame:
    """A row for each block, feature and class, the heaviest features of a block first.

    A `coefficient` is the change in the number, or in the log of the odds or the hazard, for a standard
    deviation of the feature. A block on `standby` is used only for samples that lack another.
    """
    assert model.predictor is not None
    weighing, parts = model.predictor.weighing, []
    for b, (block, panel) in enumerate(zip(model.measured, model.predictor.panels, strict=True)):
        weights = weighing.weights[:, b]
        coefficients = panel.coefficients.T * weights[np.argmax(weights > 0)]
        order = np.argsort(-np.linalg.norm(coefficients, axis=1).round(9), kind="stable")
        classes: list[Any] = model.classes or [None]
        if len(classes) == 2:  # as in logistic regression, the second class against the first
            coefficients, classes = np.diff(coefficients), classes[1:]
        features = np.array(block.features, object)[panel.features[order]]
        columns = {"feature": np.repeat(features, len(classes)), "class": np.tile(classes, len(order))}
        columns |= {"coefficient": coefficients[order].ravel(), "standby": weights[0] == 0}
        parts.append(pd.DataFrame({"block": block.name} | columns))
    return pd.concat(parts, ignore_index=True)
