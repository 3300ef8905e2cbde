"""Kernels that refine several sparse components together, on the covariance S of a pool of features.

They maximise Σ wₜᵀSwₜ for unit weights with given counts and wₛᵀMwₜ = 0, where M is I or S, by an augmented
Lagrangian. With the others fixed, a component is the leading sparse eigenvector of A = S − leftᵀ·right. One
Cholesky factor of σI − A on its support gives the weights, and says exactly which swap would gain.
"""

from typing import NamedTuple

import numpy as np

from sparsomics.solvers.compiled import kernel
from sparsomics.solvers.operators.operand import dot

_ENTERING, _LEAVING = 12, 6  # candidates for a swap
_GAIN = 1e-7  # the least relative gain for which a swap is made
_GROWTH, _STIFFEST = 1.2, 1e3
_NEAR = 1e-3  # Newton's method takes over from here


class SwapState(NamedTuple):
    weights: np.ndarray  # (components, pool)
    images: np.ndarray  # M times the weights
    variances: np.ndarray
    multipliers: np.ndarray  # (components, components)
    counts: np.ndarray
    uncorrelated: bool
    nonnegative: bool


class SwapBuffers(NamedTuple):
    """Room for the work on one component."""

    left: np.ndarray  # (pool, components + 1)
    right: np.ndarray
    support: np.ndarray  # (2, largest count): the present one, and one to go back to
    vector: np.ndarray  # (3, largest count): likewise, and a spare
    matrix: np.ndarray  # A on the support
    factor: np.ndarray
    solved: np.ndarray  # (leaving + 1, largest count)
    leaving: np.ndarray
    promise: np.ndarray  # (pool,)
    along: np.ndarray  # (components + 1,)

    @classmethod
    def of(cls, n_components: int, pool: int, count: int) -> "SwapBuffers":
        left, right = np.zeros((2, pool, n_components + 1))
        matrix, factor = np.zeros((2, count, count))
        return cls(
            left,
            right,
            np.zeros((2, count), np.int64),
            np.zeros((3, count)),
            matrix,
            factor,
            np.zeros((_LEAVING + 1, count)),
            np.zeros(_LEAVING, np.int64),
            np.zeros(pool),
            np.zeros(n_components + 1),
        )


@kernel
def refine(
    covariance: np.ndarray,
    state: SwapState,
    buffers: SwapBuffers,
    stiffness: float,
    swapping: int,
    limit: int,
) -> tuple[int, float]:
    """Sweep until the weights rest and nearly meet the constraint. Returns the sweeps and the violation.

    The penalty's `stiffness` grows while the violation fails to fall. At 1 it is as strong as a deflation.
    Swaps can dodge the multipliers for ever, so the supports are fixed after `swapping` sweeps.
    """
    n_components = len(state.weights)
    for t in range(n_components):
        _measure(covariance, state, t)
    least = violation = 2.0
    for sweep in range(1, limit + 1):
        change = violation = 0.0
        for t in range(n_components):
            change = max(change, _update(covariance, state, buffers, t, stiffness, sweep <= swapping))
        for t in range(n_components):
            for s in range(t):
                overlap = dot(state.images[s], state.weights[t])
                state.multipliers[s, t] += stiffness * _pair_scale(state, s, t) * overlap
                state.multipliers[t, s] = state.multipliers[s, t]
                size = np.sqrt(state.variances[s] * state.variances[t]) if state.uncorrelated else 1.0
                violation = max(violation, abs(overlap) / max(size, 1e-12))
        if change <= _NEAR and violation <= _NEAR:
            return sweep, violation
        if violation > 0.9 * least and violation > 0.2 * change:
            stiffness = min(stiffness * _GROWTH, _STIFFEST)
        least = min(1.1 * least, violation)
    return limit, violation


@kernel
def _pair_scale(state: SwapState, s: int, t: int) -> float:
    larger = max(state.variances[s], state.variances[t], 1e-12)
    return 1 / larger if state.uncorrelated else larger


@kernel
def _measure(covariance: np.ndarray, state: SwapState, t: int) -> None:
    weights, image = state.weights[t], state.images[t]
    for j in range(len(image)):
        image[j] = 0
    for i in range(len(weights)):
        if weights[i] != 0:
            weight, row = weights[i], covariance[i]
            for j in range(len(image)):
                image[j] += weight * row[j]
    state.variances[t] = dot(image, weights)
    if not state.uncorrelated:
        for j in range(len(image)):
            image[j] = weights[j]


@kernel
def _update(
    covariance: np.ndarray, state: SwapState, buffers: SwapBuffers, t: int, stiffness: float, swap: bool
) -> float:
    """Solve for one component, with swaps. Returns the largest change in its weights."""
    weights, last = state.weights[t], len(state.weights)
    support, vector = buffers.support[0], buffers.vector[0]
    # The multipliers' term 2bᵀw becomes the quadratic 2(bᵀw)(w₀ᵀw), which has the same gradient at w₀.
    size = 0
    for j in range(len(weights)):
        pull = 0.0
        for s in range(last):
            image = state.images[s, j] * (s != t)
            buffers.left[j, s], buffers.right[j, s] = image * stiffness * _pair_scale(state, s, t), image
            pull += state.multipliers[s, t] * image
        buffers.left[j, t], buffers.right[j, t] = pull, weights[j]
        buffers.left[j, last], buffers.right[j, last] = weights[j], pull
        if weights[j] != 0:
            support[size], vector[size] = j, weights[j]
            size += 1
    unit = max(state.variances[t], 1e-9 * stiffness)
    size, value = _solve_support(covariance, buffers, size, unit, state.nonnegative)
    # Each swap costs a factorisation, so a large component makes few in a sweep.
    for _ in range(min(2 * state.counts[t], 4 + 1500 // state.counts[t]) * swap):
        entering, place = _best_move(covariance, state, buffers, size, value, unit, size < state.counts[t])
        if entering < 0:
            break
        for i in range(size):
            buffers.support[1, i], buffers.vector[1, i] = support[i], vector[i]
        support[place], vector[place] = entering, 1e-3
        new_size, new_value = _solve_support(
            covariance, buffers, max(size, place + 1), unit, state.nonnegative
        )
        if new_value <= value + _GAIN * unit / 2:
            for i in range(size):
                support[i], vector[i] = buffers.support[1, i], buffers.vector[1, i]
            break
        size, value = new_size, new_value

    agreement = change = 0.0
    for i in range(size):
        agreement += vector[i] * weights[support[i]]
    for j in range(len(weights)):
        weights[j] = 0
    for i in range(size):
        weights[support[i]] = -vector[i] if agreement < 0 else vector[i]
    for j in range(len(weights)):
        change = max(change, abs(weights[j] - buffers.left[j, last]))
    _measure(covariance, state, t)
    return change


@kernel
def _entry(covariance: np.ndarray, buffers: SwapBuffers, i: int, j: int) -> float:
    value = covariance[i, j]
    for term in range(buffers.left.shape[1]):
        value -= buffers.left[i, term] * buffers.right[j, term]
    return value


@kernel
def _solve_support(
    covariance: np.ndarray, buffers: SwapBuffers, size: int, unit: float, nonnegative: bool
) -> tuple[int, float]:
    """The best weights on the support, and their value. Features that would turn negative leave it."""
    support, vector = buffers.support[0], buffers.vector[0]
    while True:
        for i in range(size):
            for j in range(i + 1):
                buffers.matrix[i, j] = buffers.matrix[j, i] = _entry(
                    covariance, buffers, support[i], support[j]
                )
        value = _leading_eigenvector(buffers, size, unit)
        if not nonnegative:
            return size, value
        lean, kept = 0.0, 0
        for i in range(size):
            lean += vector[i] * abs(vector[i])
        for i in range(size):
            if (weight := vector[i] if lean >= 0 else -vector[i]) > 0:
                support[kept], vector[kept] = support[i], weight
                kept += 1
        if kept == size or kept == 0:
            return size, value
        size = kept


@kernel
def _leading_eigenvector(buffers: SwapBuffers, size: int, unit: float) -> float:
    """Inverse iteration. The last factor, at a shift just above the value, proves that the largest."""
    vector, image = buffers.vector[0, :size], buffers.vector[2, :size]
    closest, value, margin = _GAIN * unit, 0.0, 0.0
    for attempt in range(60):
        length = np.sqrt(dot(vector, vector))
        for i in range(size):
            vector[i] /= length
        for i in range(size):
            image[i] = dot(buffers.matrix[i, :size], vector)
        value, residual = dot(image, vector), 0.0
        if margin == closest or attempt == 59:
            break
        for i in range(size):
            residual += (image[i] - value * vector[i]) ** 2
        margin = max(closest, min(4 * residual / unit, np.sqrt(residual)))
        if not _factorise(buffers, size, value + margin):
            # The vector may be blind to the leading one.
            for i in range(size):
                vector[i] += 1e-3 * np.sin(1.0 + i * i)
            for _ in range(60):
                margin *= 8
                if _factorise(buffers, size, value + margin):
                    break
        for _ in range(3):
            _forward(buffers.factor, vector)
            for i in range(size - 1, -1, -1):
                solved = vector[i] * buffers.factor[i, i]
                vector[i] = solved
                for j in range(i):
                    vector[j] -= solved * buffers.factor[i, j]
    return value


@kernel
def _factorise(buffers: SwapBuffers, size: int, shift: float) -> bool:
    """The Cholesky factor of shift·I − A, with its diagonal inverted. False if there is none."""
    factor = buffers.factor
    for i in range(size):
        row = factor[i, :i]
        for j in range(i):
            row[j] = -buffers.matrix[i, j]
        _forward(factor, row)
        pivot = shift - buffers.matrix[i, i] - dot(row, row)
        if pivot <= 0:
            return False
        factor[i, i] = 1 / np.sqrt(pivot)
    return True


@kernel
def _forward(factor: np.ndarray, vector: np.ndarray) -> None:
    for i in range(len(vector)):
        rest = vector[i]
        for j in range(i):
            rest -= factor[i, j] * vector[j]
        vector[i] = rest * factor[i, i]


@kernel
def _best_move(
    covariance: np.ndarray,
    state: SwapState,
    buffers: SwapBuffers,
    size: int,
    value: float,
    unit: float,
    grow: bool,
) -> tuple[int, int]:
    """A feature that gains, or −1, and its place in the support. Its Schur complement is negative."""
    support, vector, promise = buffers.support[0], buffers.vector[0], buffers.promise
    _write_promise(covariance, state, buffers, size, value, unit)
    if grow:
        entering = int(np.argmax(promise))
        return (entering if promise[entering] > 0 else -1), size
    n_leaving, sizes = min(_LEAVING, size), buffers.vector[2, :size]
    for i in range(size):
        sizes[i] = abs(vector[i])
    for rank in range(n_leaving):
        place = buffers.leaving[rank] = np.argmin(sizes)
        sizes[place] = 2
        for i in range(size):
            buffers.solved[rank, i] = i == place
        _forward(buffers.factor, buffers.solved[rank, :size])
    best, move, column = 0.0, (-1, -1), buffers.solved[_LEAVING, :size]
    for _ in range(_ENTERING):
        entering = int(np.argmax(promise))
        if promise[entering] < 0:
            break
        promise[entering] = -1
        for i in range(size):
            column[i] = _entry(covariance, buffers, entering, support[i])
        _forward(buffers.factor, column)
        joined = value + _GAIN * unit - _entry(covariance, buffers, entering, entering) - dot(column, column)
        for rank in range(n_leaving):
            freed = buffers.solved[rank, :size]
            complement = joined + dot(freed, column) ** 2 / dot(freed, freed)
            if complement < best:
                best, move = complement, (entering, buffers.leaving[rank])
    return move


@kernel
def _write_promise(
    covariance: np.ndarray, state: SwapState, buffers: SwapBuffers, size: int, value: float, unit: float
) -> None:
    """About what each feature would add to the support; −1 for those that may not enter."""
    support, vector, promise = buffers.support[0], buffers.vector[0], buffers.promise
    for j in range(len(promise)):
        promise[j] = 0
    for term in range(len(buffers.along)):
        buffers.along[term] = 0
    for i in range(size):
        weight, row = vector[i], covariance[support[i]]
        for j in range(len(promise)):
            promise[j] += weight * row[j]
        for term in range(len(buffers.along)):
            buffers.along[term] += weight * buffers.right[support[i], term]
    for j in range(len(promise)):
        gradient = promise[j] - dot(buffers.left[j], buffers.along)
        # The rest of the support can offset a feature's correlation, but not its overlap.
        diagonal = covariance[j, j] if state.uncorrelated else _entry(covariance, buffers, j, j)
        allowed = gradient > 0 or not state.nonnegative
        promise[j] = gradient**2 / max(value - diagonal, 0.01 * unit) if allowed else -1
    for i in range(size):
        promise[support[i]] = -1
