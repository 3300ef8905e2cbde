"""Elastic nets with a given number of features, for a batch of training sets over one dense matrix.

Soft-thresholding keeps the count, as in sparse PLS, which is the limit of an infinite ridge. A finite ridge
lets correlated features share their weight, and lets a feature enter for what it adds to the others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparsomics.solvers.compiled import kernel

_SWEEPS = 30
_TOLERANCE = 1e-2
_CONJUGATE_STEPS = 8


class PanelFits(NamedTuple):
    features: list[np.ndarray]  # for each fit
    coefficients: list[np.ndarray]  # (outputs, its features)
    predicted: np.ndarray  # (fits, outputs, samples), held-out samples included


@dataclass(frozen=True)
class Regressions:
    """Least squares of each fit's `responses` on the `values`, over its `training` samples. All float32."""

    values: np.ndarray  # (features, samples), standardised
    training: np.ndarray  # (fits, samples)
    responses: np.ndarray  # (fits, outputs, samples), centred, and zero outside training
    allowed: np.ndarray  # (fits, features)
    ridges: np.ndarray  # (fits,)

    def path(self, counts: Sequence[int], *, relief: float = 0, tied: float = 0) -> Iterator[PanelFits]:
        """The fits with at most each of the increasing `counts` of features, which the outputs share.

        The chosen features are refitted with the threshold lowered by the share `relief`. `tied` times the
        threshold is added to the ridge: 1 is glmnet's alpha = 0.5.
        """
        sizes = np.maximum(self.training.sum(axis=1), 1).astype(np.float32)
        coefficients = np.zeros((*self.responses.shape[:2], len(self.values)), np.float32)
        residuals = self.responses.copy()
        for count in counts:
            gradients = self._against_features(residuals / sizes[:, None, None]) + coefficients
            strengths = np.where(self.allowed, np.einsum("fop,fop->fp", gradients, gradients), -1)
            width = min(len(self.values), 3 * count // 2 + 30)
            fits = PanelFits([], [], np.empty_like(residuals))
            for fit, working in enumerate(np.argpartition(strengths, -width)[:, -width:]):
                working = working[self.allowed[fit, working]]
                columns = self.values[working]
                seen = columns[:, self.training[fit]]
                gram = seen @ seen.T / sizes[fit]
                weights = np.ascontiguousarray(coefficients[fit][:, working])
                gradient = self.responses[fit] @ columns.T / sizes[fit] - weights @ gram
                state = gram, gradient, weights, np.arange(len(working)), np.empty(len(working), np.float32)
                threshold = _descend(*state, count, float(self.ridges[fit]), float(tied), -1.0)
                coefficients[fit] = 0
                coefficients[fit][:, working] = weights
                residuals[fit] = self.responses[fit] - weights @ columns * self.training[fit]
                if relief:
                    _descend(*state, count, float(self.ridges[fit]), float(tied), (1 - relief) * threshold)
                chosen = weights.any(axis=0)
                fits.features.append(working[chosen])
                fits.coefficients.append(weights[:, chosen])
                fits.predicted[fit] = weights @ columns
            yield fits

    def dense(self) -> PanelFits:
        """Ridge regression on all that is allowed, by a few conjugate-gradient steps, as PLS takes them."""
        sizes = np.maximum(self.training.sum(axis=1), 1)
        rows = (self.training / sizes[:, None]).astype(np.float32)[:, None]
        # A wide block's eigenvalues grow with its width, and so must a ridge that is to have any effect.
        ridges = (self.ridges * np.maximum(self.allowed.sum(axis=1) / sizes, 1)).astype(np.float32)
        direction = gradient = self._against_features(self.responses * rows) * self.allowed[:, None]
        coefficients, predicted = np.zeros_like(gradient), np.zeros_like(self.responses)
        for _ in range(_CONJUGATE_STEPS):
            scores = (direction.reshape(-1, len(self.values)) @ self.values).reshape(predicted.shape)
            curved = self._against_features(scores * rows) * self.allowed[:, None]
            curved += ridges[:, None, None] * direction
            squares = np.vecdot(gradient, gradient)[..., None]
            step = squares / (np.vecdot(direction, curved)[..., None] + 1e-30)
            coefficients += step * direction
            predicted += step * scores
            gradient = gradient - step * curved
            direction = gradient + np.vecdot(gradient, gradient)[..., None] / (squares + 1e-30) * direction
        features = [np.flatnonzero(allowed) for allowed in self.allowed]
        return PanelFits(features, [c[:, f] for c, f in zip(coefficients, features, strict=True)], predicted)

    def _against_features(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors.reshape(-1, vectors.shape[2]) @ self.values.T).reshape(*vectors.shape[:2], -1)


@kernel
def _descend(
    gram: np.ndarray,
    gradient: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    strengths: np.ndarray,
    count: int,
    ridge: float,
    tied: float,
    fixed: float,
) -> float:
    """Coordinate descent in place. Returns the threshold, which follows the strongest feature left out.

    A `fixed` threshold that is not negative replaces it, and keeps the features that `order` has first.
    """
    width, threshold = len(gram), fixed
    for _ in range(_SWEEPS):
        if fixed < 0:
            # The order changes little from one sweep to the next, which suits an insertion sort.
            for place in range(width):
                feature = order[place]
                strengths[feature] = _strength(gram, gradient, weights, feature)
                slot = place
                while slot > 0 and strengths[order[slot - 1]] < strengths[feature]:
                    order[slot] = order[slot - 1]
                    slot -= 1
                order[slot] = feature
            threshold = strengths[order[count]] if count < width else 0.0
        change = total = 0.0
        for place in range(width):
            j = order[place]
            strength, factor = _strength(gram, gradient, weights, j), 0.0
            if place < count and strength > threshold:
                factor = (1 - threshold / strength) / (gram[j, j] + ridge + tied * threshold)
            for output in range(len(weights)):
                updated = np.float32(factor * (gradient[output, j] + gram[j, j] * weights[output, j]))
                step = updated - weights[output, j]
                total += float(updated * updated)
                if step != 0:
                    weights[output, j] = updated
                    change += step * step
                    for other in range(width):
                        gradient[output, other] -= step * gram[j, other]
        if change <= _TOLERANCE**2 * total:
            break
    return threshold


@kernel
def _strength(gram: np.ndarray, gradient: np.ndarray, weights: np.ndarray, feature: int) -> float:
    """The length of a feature's covariances with what the other features leave of the outputs."""
    squares = 0.0
    for output in range(len(weights)):
        squares += (gradient[output, feature] + gram[feature, feature] * weights[output, feature]) ** 2
    return np.sqrt(squares)
