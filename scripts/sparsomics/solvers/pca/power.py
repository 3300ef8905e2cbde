"""Sparse components one after another, on a covariance matrix: the engine's iteration in its other form."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from sparsomics.solvers.alternating.fits import TRACED_SWEEPS, Fits
from sparsomics.solvers.alternating.sweep import CONVERGED, EMPTY, ITERATION_LIMIT
from sparsomics.solvers.compiled import kernel, larger
from sparsomics.solvers.method import Method
from sparsomics.solvers.operators.explicit import strongest
from sparsomics.solvers.penalties import thresholds
from sparsomics.solvers.penalties.magnitudes import largest

_DENSE_STEPS = 6
_TIED_SEEDS = 3
# A search in float32 only ranks starts, and the error of a variance is about the square of this.
_SEARCH_TOLERANCE = 1e-4


class Step(NamedTuple):
    code: int
    level: float
    nonnegative: bool
    floor: float  # a gradient below this is rounding error
    tolerance: float
    max_sweeps: int


class OneByOne(NamedTuple):
    weights: np.ndarray  # (components, features), on the deflated covariance
    rotations: np.ndarray  # the same scores from the undeflated features
    tried: list[Fits]  # every start of each component; they hold no scores
    best: list[int]


def one_by_one(
    covariance: np.ndarray,
    method: Method,
    levels: np.ndarray,
    given: np.ndarray | None,
    n_drawn: int,
    rng: np.random.Generator,
) -> OneByOne:
    """Each starts from its `given` weights or the leading axis, and from `n_drawn` single features."""
    current, size, scale = covariance.copy(), len(covariance), float(covariance.diagonal().max())
    weights, removed, rotations = np.zeros((3, len(levels), size), covariance.dtype)
    result = OneByOne(weights, rotations, [], [])
    lengths = np.ones(len(levels))
    for k, level in enumerate(levels):
        starts = np.zeros((1 + min(n_drawn, size), size), covariance.dtype)
        starts[0] = given[k] if given is not None and given[k].any() else _leading_axis(current)
        starts[np.arange(1, len(starts)), _seeds(current, scale, n_drawn, rng)] = 1
        fits = iterate(current, method, level, starts, scale)
        result.tried.append(fits)
        result.best.append(fits.best())
        weights[k] = starts[result.best[k]]
        if len(support := np.flatnonzero(weights[k])):
            image = weights[k, support] @ current[support]
            lengths[k] = np.sqrt(max(image @ weights[k], np.finfo(image.dtype).tiny))
            removed[k] = image / lengths[k]
            rotations[k] = weights[k] - (removed[:k] @ weights[k] / lengths[:k]) @ rotations[:k]
            subtract = linalg.get_blas_funcs("ger", [current])
            current = subtract(-1, removed[k], removed[k], a=current.T, overwrite_a=True).T
    return result


def iterate(covariance: np.ndarray, method: Method, level: float, weights: np.ndarray, scale: float) -> Fits:
    """Run each row of `weights` to its end, in place. `scale` is the largest undeflated variance."""
    n_starts, precision = len(weights), float(np.finfo(covariance.dtype).eps)
    step = Step(
        thresholds.code_of(method.penalty),
        float(level),
        bool(method.penalty.nonnegative),
        64 * precision * scale,
        max(float(method.tol), _SEARCH_TOLERANCE if covariance.dtype == np.float32 else 64 * precision),
        int(method.max_iter),
    )
    status, sweeps = np.zeros((2, n_starts), np.int64)
    objective, trace = np.zeros(n_starts), np.full((n_starts, TRACED_SWEEPS), np.nan)
    _iterate(
        covariance,
        step,
        weights,
        objective,
        status,
        sweeps,
        trace,
        np.empty((2, len(covariance)), weights.dtype),
    )
    empty = (status == EMPTY) | (objective <= 0)
    status[empty], objective[empty], weights[empty] = EMPTY, 0, 0
    return Fits((weights,), np.empty((n_starts, 1, 0)), objective, status, sweeps, trace)


def _seeds(covariance: np.ndarray, scale: float, count: int, rng: np.random.Generator) -> np.ndarray:
    """The few features with the strongest ties to others, then random ones."""
    order = rng.permutation(len(covariance))
    if count:
        squares = covariance * covariance.dtype.type(1 / (scale or 1))
        squares *= squares
        tied = strongest(np.vecdot(squares, squares) - squares.diagonal() ** 2, _TIED_SEEDS)
        order = np.concatenate([np.sort(tied), order[~np.isin(order, tied)]])
    return order[:count]


def _leading_axis(covariance: np.ndarray) -> np.ndarray:
    axis = np.sin(np.arange(1, len(covariance) + 1, dtype=covariance.dtype) ** 2)
    for _ in range(_DENSE_STEPS):
        axis = covariance @ axis
        axis /= np.abs(axis).max() or 1
    return (axis if axis @ np.abs(axis) >= 0 else -axis) / (np.linalg.norm(axis) or 1)


@kernel
def _iterate(
    covariance: np.ndarray,
    step: Step,
    all_weights: np.ndarray,
    objective: np.ndarray,
    status: np.ndarray,
    sweeps: np.ndarray,
    trace: np.ndarray,
    spare: np.ndarray,
) -> None:
    gradient, magnitudes, size = spare[0], spare[1], len(covariance)
    mirror = spare.dtype.type(0 if step.nonnegative else -1)
    for start in range(len(all_weights)):
        weights, change = all_weights[start], spare.dtype.type(2)
        for sweep in range(step.max_sweeps + 1):
            for j in range(size):
                gradient[j] = 0
            for i in range(size):
                if weights[i] != 0:
                    weight, row = weights[i], covariance[i]
                    for j in range(size):
                        gradient[j] += weight * row[j]
            variance = l1_norm = 0.0
            for j in range(size):
                variance += gradient[j] * weights[j]
                l1_norm += abs(weights[j])
                magnitudes[j] = larger(gradient[j], mirror * gradient[j])
            objective[start], sweeps[start] = (
                variance - 2 * thresholds.cost(step.code, step.level, l1_norm),
                sweep,
            )
            if 0 < sweep <= trace.shape[1]:
                trace[start, sweep - 1] = objective[start]
            if change <= step.tolerance or sweep == step.max_sweeps:
                status[start] = CONVERGED if change <= step.tolerance else ITERATION_LIMIT
                break
            exhausted = largest(magnitudes) <= step.floor
            thresholds.threshold(step.code, step.level, magnitudes)
            squares = 0.0
            for j in range(size):
                squares += np.float64(magnitudes[j]) ** 2
            if exhausted or squares == 0:
                status[start] = EMPTY
                break
            to_unit, change = spare.dtype.type(1 / np.sqrt(squares)), spare.dtype.type(0)
            for j in range(size):
                weight = np.copysign(magnitudes[j] * to_unit, gradient[j])
                change, weights[j] = larger(change, abs(weight - weights[j])), weight
