"""How well predictions for unseen samples agree with an outcome."""

from typing import NamedTuple

import numpy as np
from scipy import special

from sparsomics.outcomes.protocol import Outcome

_DRAWS = 200


class Measure(NamedTuple):
    metric: str
    of_class: str | None  # None for the outcome as a whole
    value: float
    low: float  # of a 95% interval, from bootstrap samples of the subjects
    high: float
    chance: float


def measure(
    outcome: Outcome, predicted: np.ndarray, baseline: np.ndarray | None, units: np.ndarray, overlap: float
) -> list[Measure]:
    """`predicted` is (samples, outputs), and NaN for a sample that was not scored.

    R² is the share of the squared error of `baseline`, the prediction without any block, that is removed.
    `overlap` multiplies the variance: see nested.FOLD_OVERLAP.
    """
    scored = ~np.isnan(predicted[:, 0])
    if not scored.any():
        return []
    units = np.unique(units[scored], return_inverse=True)[1]
    n_units = units.max() + 1
    draws = np.random.default_rng(0).multinomial(n_units, np.full(n_units, 1 / n_units), _DRAWS)
    # How often each sample counts: first once, then in each bootstrap sample.
    counts = np.vstack([np.ones(n_units), draws])[:, units]
    with np.errstate(invalid="ignore", divide="ignore"):
        plain = None if baseline is None else baseline[scored]
        metrics = list(outcome.take(scored).metrics(predicted[scored], plain, counts))

    measures = []
    for metric in metrics:
        margin = special.ndtri(0.975) * np.sqrt(overlap) * _spread(metric.values[1:])
        if metric.trials is not None:
            # Without any error the bootstrap has no spread, yet a rate of 3 in n could have been missed.
            margin = max(margin, 3 / len(np.unique(units[metric.trials])))
        low, high = np.clip(metric.values[0] + np.array([-margin, margin]), *metric.limits)
        measures.append(Measure(metric.name, metric.of_class, metric.values[0], low, high, metric.chance))
    return measures


def _spread(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(known.std()) if len(known) else np.nan
