"""How well predictions for unseen samples agree with an outcome."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from sparsomics.outcomes.outcome import Outcome

_DRAWS = 200
_RANGES = {"r_squared": (-np.inf, 1), "rmse": (0, np.inf)}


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
    observed, predicted = outcome.values[scored], predicted[scored]
    with np.errstate(invalid="ignore", divide="ignore"):
        if outcome.classes is not None:
            found = list(_of_classes(outcome.classes, observed, predicted, counts))
        else:
            assert baseline is not None
            errors, plain = (counts @ (observed - own) ** 2 for own in (predicted[:, 0], baseline[scored]))
            rmse = np.sqrt(np.array([errors, plain]) / counts.sum(axis=1))
            found = [("r_squared", None, 1 - errors / plain, 0.0), ("rmse", None, rmse[0], rmse[1, 0])]

    measures = []
    for metric, name, values, chance in found:
        margin = special.ndtri(0.975) * np.sqrt(overlap) * _spread(values[1:])
        if outcome.classes is not None:
            # Without any error the bootstrap has no spread, yet a rate of 3 in n could have been missed.
            members = units if name is None else units[observed == outcome.classes.index(name)]
            margin = max(margin, 3 / len(np.unique(members)))
        low, high = np.clip(values[0] + np.array([-margin, margin]), *_RANGES.get(metric, (0, 1)))
        measures.append(Measure(metric, name, values[0], low, high, chance))
    return measures


def _of_classes(
    classes: list[str], observed: np.ndarray, probabilities: np.ndarray, counts: np.ndarray
) -> Iterator[tuple[str, str | None, np.ndarray, float]]:
    present, correct = np.unique(observed), probabilities.argmax(axis=1) == observed
    recalls = [counts @ (correct & (observed == code)) / (counts @ (observed == code)) for code in present]
    areas = [_area_under_curve(probabilities[:, code], observed == code, counts) for code in present]
    yield "balanced_accuracy", None, _mean_of_known(recalls), 1 / len(classes)
    yield "auc", None, _mean_of_known(areas), 0.5
    for code, recall, area in zip(present, recalls, areas, strict=True):
        yield "recall", classes[code], recall, 1 / len(classes)
        yield "auc", classes[code], area, 0.5


def _area_under_curve(score: np.ndarray, positive: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The chance that a positive outranks a negative, with ties as half, for each row of `counts`."""
    order = np.flatnonzero(~positive)[np.argsort(score[~positive])]
    running = np.pad(counts[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    below, up_to = (np.searchsorted(score[order], score[positive], side) for side in ("left", "right"))
    wins = np.vecdot(counts[:, positive], running[:, below] + running[:, up_to]) / 2
    return wins / (counts[:, positive].sum(axis=1) * running[:, -1])


def _mean_of_known(by_class: list[np.ndarray]) -> np.ndarray:
    """A bootstrap sample may lack a class."""
    return np.nansum(by_class, axis=0) / np.isfinite(by_class).sum(axis=0)


def _spread(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(known.std()) if len(known) else np.nan
