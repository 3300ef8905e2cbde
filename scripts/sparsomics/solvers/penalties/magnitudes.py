"""Kernels that count and search the magnitudes of a gradient."""

import numpy as np

from sparsomics.solvers.compiled import kernel, larger


@kernel
def count_above(magnitudes: np.ndarray, cut: float) -> int:
    limit, count = magnitudes.dtype.type(cut), np.int32(0)
    for i in range(len(magnitudes)):
        count = np.int32(count + np.int32(magnitudes[i] > limit))
    return int(count)


@kernel
def largest_below(magnitudes: np.ndarray, cut: float) -> float:
    limit, zero = magnitudes.dtype.type(cut), magnitudes.dtype.type(0)
    largest = zero
    for i in range(len(magnitudes)):
        value = magnitudes[i]
        largest = larger(largest, value if value <= limit else zero)
    return largest


@kernel
def smallest_above(magnitudes: np.ndarray, cut: float) -> float:
    limit, lowest = magnitudes.dtype.type(cut), np.finfo(magnitudes.dtype).min
    negated = lowest
    for i in range(len(magnitudes)):
        value = magnitudes[i]
        negated = larger(negated, -value if value > limit else lowest)
    return -negated


@kernel
def largest(magnitudes: np.ndarray) -> float:
    return largest_below(magnitudes, np.finfo(magnitudes.dtype).max)


@kernel
def cut_for_count(magnitudes: np.ndarray, fewest: int, most: int) -> float:
    """A cut with `fewest` to `most` magnitudes above it: more on a tie, and zero if there are too few.

    Counting is vectorised and free of branches, so bisection beats a partial sort several times over.
    """
    low, high = magnitudes.dtype.type(0), magnitudes.dtype.type(largest(magnitudes))
    for _ in range(200):
        middle = magnitudes.dtype.type((low + high) / 2)
        if middle <= low or middle >= high:
            break
        count = count_above(magnitudes, middle)
        if count < fewest:
            high = middle
        elif count > most:
            low = middle
        else:
            return middle
    return low
