"""How well predictions for unseen samples agree with an outcome."""

from typing import NamedTuple

import numpy as np
from scipy import special

from sparsomics.outcomes.predictor import Predictions
from sparsomics.outcomes.protocol import Metric, Outcome

_DRAWS = 200


class Estimate(NamedTuple):
    value: float
    low: float  # of a 95% interval
    high: float


class Bootstrap:
    """Draws of the subjects. Every model is measured on the same draws, so that differences are paired.

    `overlap` multiplies the variance of predictions that come from folds of one cohort: see novelty.py.
    """

    def __init__(self, outcome: Outcome, units: np.ndarray, overlap: float = 1) -> None:
        self.outcome, self.overlap = outcome, overlap
        self.units = np.unique(units, return_inverse=True)[1]
        n_units = self.units.max() + 1
        draws = np.random.default_rng(0).multinomial(n_units, np.full(n_units, 1 / n_units), _DRAWS)
        # How often each sample counts: first once, then in each draw.
        self.counts = np.vstack([np.ones(n_units), draws])[:, self.units]

    def measure(self, predictions: Predictions, model: int = 0) -> list[Metric]:
        """Over the samples whose prediction is not NaN."""
        predicted = predictions.values[model]
        if not len(scored := np.flatnonzero(~np.isnan(predicted[:, 0]))):
            return []
        with np.errstate(invalid="ignore", divide="ignore"):
            given = predicted[scored], predictions.baseline[scored], self.counts[:, scored]
            metrics = list(self.outcome.take(scored).metrics(*given))
        return [
            each if each.trials is None else each._replace(trials=scored[each.trials]) for each in metrics
        ]

    def estimate(self, metric: Metric) -> Estimate:
        value, margin = metric.values[0], self._margin(metric.values)
        if metric.trials is not None:
            # Without any error the bootstrap has no spread, yet a rate of 3 in n could have been missed.
            margin = max(margin, 3 / len(np.unique(self.units[metric.trials])))
        return Estimate(value, *np.clip([value - margin, value + margin], *metric.limits))

    def difference(self, first: Metric, second: Metric) -> Estimate:
        values = first.values - second.values
        return Estimate(values[0], values[0] - self._margin(values), values[0] + self._margin(values))

    def _margin(self, values: np.ndarray) -> float:
        drawn = values[1:][np.isfinite(values[1:])]
        return float(special.ndtri(0.975) * np.sqrt(self.overlap * drawn.var())) if len(drawn) else np.nan
