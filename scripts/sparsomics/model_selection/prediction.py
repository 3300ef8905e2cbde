"""Predict an outcome from the scores of any of the blocks.

Each block gives its own opinion: a linear discriminant for classes, least squares for a number. A wide block
fits its training samples even if it is noise, so the number of components and the weight of each block's
opinion are learnt from cross-validated opinions.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from sparsomics.design.samples import level_means
from sparsomics.fitting.study import Study
from sparsomics.outcomes.numeric import Numeric
from sparsomics.solvers.operators.preprocessing import learn_adjustment

# Weights stay positive, so that a block which is given alone still ranks the samples.
_LEAST_WEIGHT = 1e-3
# Keeps the discriminant finite where the scores separate the classes perfectly.
_WITHIN_CLASS_RIDGE = 1e-2


@dataclass(frozen=True)
class Predictor:
    """Classes have an output each, and a number has one."""

    slopes: np.ndarray  # (components used, blocks, outputs)
    intercepts: np.ndarray  # (blocks, outputs)
    weights: np.ndarray  # (blocks,) of the opinions
    curvature: np.ndarray  # (blocks, blocks) of the held-out loss in the weights
    baseline: np.ndarray | None  # a number's intercept and slopes on the covariates; None for classes

    def predict(self, scores: np.ndarray, covariates: np.ndarray | None = None) -> np.ndarray:
        """Class probabilities under equal priors, or the number: (samples, outputs).

        `scores` is (components, blocks, samples), with NaN where a sample lacks a block.
        """
        block_predictions = _block_predictions(self.slopes, self.intercepts, scores)
        patterns, pattern = np.unique(~np.isnan(block_predictions[:, :, 0].T), axis=0, return_inverse=True)
        combined = np.full(block_predictions.shape[1:], np.nan)
        for index, present in enumerate(patterns):
            if present.any():
                rows = pattern.ravel() == index
                combined[rows] = np.tensordot(
                    self.weights_among(present), block_predictions[present][:, rows], 1
                )
        if self.baseline is None:
            return special.softmax(combined, axis=1)
        return combined + self.expected(len(combined), covariates)[:, None]

    def expected(self, n_samples: int, covariates: np.ndarray | None) -> np.ndarray:
        """A number as predicted without any block."""
        return _with_intercept(n_samples, covariates) @ self.baseline

    def weights_among(self, present: np.ndarray) -> np.ndarray:
        """The blocks that are present take over the weight of absent ones, as far as they agree with them."""
        rows = self.curvature[present]
        extra = np.linalg.solve(rows[:, present], rows[:, ~present] @ self.weights[~present])
        return np.maximum(self.weights[present] + extra, _LEAST_WEIGHT)


class Predictions(NamedTuple):
    """Of all blocks together and then, if there are several, of each alone."""

    values: np.ndarray  # (1 or 1 + blocks, samples, outputs)
    baseline: np.ndarray | None  # (samples,) see Predictor.expected

    def anchored(self, observed: np.ndarray, within: np.ndarray | None) -> "Predictions":
        """A paired design predicts a number only relative to its subject's own mean."""
        if within is None or self.baseline is None:
            return self
        offsets = level_means(observed - self.baseline, within)
        return Predictions(self.values + offsets[:, None], self.baseline + offsets)


class _Weighing(NamedTuple):
    loss: float
    weights: np.ndarray
    curvature: np.ndarray


def learn_predictor(
    study: Study, values: np.ndarray, scores: np.ndarray, rows: np.ndarray | None = None, label: int = 0
) -> Predictor:
    """For the fit with penalties `values` and `scores` (components, blocks, samples), from `rows` alone."""
    assert study.outcome is not None
    rows, n_blocks = study.all_rows if rows is None else rows, study.n_measured
    used, weighing = study.n_components, _Weighing(0, np.full(n_blocks, 1 / n_blocks), np.eye(n_blocks))
    if len(np.unique(study.design.units[rows])) >= study.plan.folds:
        training, held_out = study.tuning_folds(rows, label)
        folds = study.resample(training)
        fitted = study.refit(folds, values).scores
        held_out = held_out & folds.adjustment.estimable
        by_count = {
            count: _weigh_folds(study, fitted[:, :count], folds.training, held_out)
            for count in range(min(study.outcome.n_directions, used), used + 1)
        }
        used = min(by_count, key=lambda count: by_count[count].loss)
        weighing = by_count[used]
    baseline = _baseline(study, rows) if isinstance(study.outcome, Numeric) else None
    return Predictor(*_learn_block_predictions(study, scores[:used], rows), *weighing[1:], baseline)


def predict_each(predictor: Predictor, scores: np.ndarray, covariates: np.ndarray | None) -> Predictions:
    n_blocks, n_samples = len(predictor.weights), scores.shape[2]
    scores, choices = scores[:, :n_blocks], np.ones((1, n_blocks), bool)
    if n_blocks > 1:
        choices = np.vstack([choices, np.eye(n_blocks, dtype=bool)])
    values = [predictor.predict(np.where(given[:, None], scores, np.nan), covariates) for given in choices]
    baseline = None if predictor.baseline is None else predictor.expected(n_samples, covariates)
    return Predictions(np.array(values), baseline)


def _block_predictions(slopes: np.ndarray, intercepts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(blocks, samples, outputs)."""
    used = scores[: len(slopes), : len(intercepts)]
    return used.transpose(1, 2, 0) @ slopes.swapaxes(0, 1) + intercepts[:, None]


def _learn_block_predictions(
    study: Study, scores: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    assert study.outcome is not None
    seen = scores[:, : study.n_measured, rows].swapaxes(0, 1)
    centres, spreads = seen.mean(axis=2, keepdims=True), seen.std(axis=2, keepdims=True)
    spreads[spreads == 0] = np.inf
    standard = (seen - centres) / spreads
    if isinstance(study.outcome, Numeric):
        slopes = np.linalg.pinv(standard.mT, 1e-6) @ _target(study, rows)[rows]
        intercepts = np.zeros((len(seen), 1))
    else:
        members = study.outcome.response(rows)[rows]
        means = standard @ members / np.maximum(members.sum(axis=0), 1)
        within = standard - means @ members.T
        covariance = within @ within.mT / len(members) + _WITHIN_CLASS_RIDGE * np.eye(len(scores))
        slopes = np.linalg.solve(covariance, means)
        intercepts = -(slopes * means).sum(axis=1) / 2
    slopes = slopes / spreads
    return slopes.swapaxes(0, 1), intercepts - (slopes * centres).sum(axis=1)


def _weigh_folds(study: Study, scores: np.ndarray, training: np.ndarray, held_out: np.ndarray) -> _Weighing:
    block_predictions, targets = [], []
    for own, rows, scored in zip(scores, training, held_out, strict=True):
        block_predictions.append(
            _block_predictions(*_learn_block_predictions(study, own, rows), own[..., scored])
        )
        targets.append(_target(study, rows)[scored])
    n_units = len(np.unique(study.design.units[held_out.any(axis=0)]))
    return _weigh(np.concatenate(block_predictions, axis=1), np.concatenate(targets), n_units)


def _weigh(block_predictions: np.ndarray, targets: np.ndarray, n_units: int) -> _Weighing:
    """Minimise the class-balanced log loss, or the squared error, with a unit prior around equal weights."""
    from scipy.optimize import minimize  # slow to import, and only an outcome needs it

    n_blocks, is_number = len(block_predictions), targets.shape[1] == 1
    if is_number:
        share = np.full(len(targets), n_units / (np.square(targets).sum() or 1))
    else:
        share = targets @ (n_units / targets.shape[1] / np.maximum(targets.sum(axis=0), 1))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        combined, prior = np.tensordot(weights, block_predictions, 1), weights - 1 / n_blocks
        if is_number:
            errors = combined - targets
            losses = errors[:, 0] ** 2 / 2
        else:
            logs = special.log_softmax(combined, axis=1)
            errors, losses = np.exp(logs) - targets, -np.vecdot(logs, targets)
        return share @ losses + prior @ prior / 2, np.vecdot(block_predictions, errors) @ share + prior

    best = minimize(
        loss, np.full(n_blocks, 1 / n_blocks), jac=True, bounds=[(_LEAST_WEIGHT, None)] * n_blocks
    )
    if not is_number:
        chances = special.softmax(np.tensordot(best.x, block_predictions, 1), axis=1)
        block_predictions = (block_predictions - np.vecdot(block_predictions, chances)[:, :, None]) * np.sqrt(
            chances
        )
    spread = (block_predictions * np.sqrt(share)[:, None]).reshape(n_blocks, -1)
    return _Weighing(best.fun, best.x, spread @ spread.T + np.eye(n_blocks))


def _target(study: Study, rows: np.ndarray) -> np.ndarray:
    """The class indicators, or what the covariates leave of the number, as learnt on `rows`."""
    assert study.outcome is not None
    if not isinstance(study.outcome, Numeric):
        return study.outcome.response(rows)
    expected = _with_intercept(study.n_samples, study.design.covariates) @ _baseline(study, rows)
    if study.design.within is not None:
        expected += level_means(study.outcome.values - expected, study.design.within)
    return study.outcome.response(rows) - expected[:, None]


def _baseline(study: Study, rows: np.ndarray) -> np.ndarray:
    assert study.outcome is not None
    adjustment = learn_adjustment(rows[None], study.design.covariates)
    return adjustment.recipe[0].T @ (adjustment.basis[0][:, rows] @ study.outcome.values[rows])


def _with_intercept(n_samples: int, covariates: np.ndarray | None) -> np.ndarray:
    return np.column_stack([np.ones(n_samples), *([] if covariates is None else [covariates])])
