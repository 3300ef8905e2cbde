"""The kinds of sparsity. Each is an update of the gradient's magnitudes, and a cost."""

from dataclasses import dataclass

import numpy as np

from sparsomics.solvers.compiled import kernel, larger

NAMES = ("keep", "l1", "l1_bound")
KEEP_WHOLE, KEEP_SHRUNK, L1, L1_BOUND = range(4)


@dataclass(frozen=True)
class Penalty:
    """A kind of sparsity. Its value is given for each fit, and NaN leaves a block unpenalised."""

    name: str = "keep"
    shrink: bool = True
    nonnegative: bool = False

    @property
    def code(self) -> int:
        return {"keep": KEEP_SHRUNK if self.shrink else KEEP_WHOLE, "l1": L1, "l1_bound": L1_BOUND}[self.name]

    def levels(self, values: np.ndarray, n_features: np.ndarray) -> np.ndarray:
        """What `threshold` takes: a count, λ, or a bound on the L1 norm. `n_features` is after filtering."""
        if self.name == "l1":
            return np.where(np.isnan(values), 0.0, values)
        if self.name == "keep":
            return np.fmin(values, n_features)
        return np.fmin(values, 1) * np.sqrt(n_features)

    def density(self, values: np.ndarray) -> np.ndarray:
        """Sorts values from the sparsest to the densest."""
        return np.where(np.isnan(values), np.inf, -values if self.name == "l1" else values)


@kernel
def cost(code: int, level: float, l1_norm: float) -> float:
    return level * l1_norm if code == L1 else 0.0


@kernel
def threshold(code: int, level: float, magnitudes: np.ndarray) -> float:
    """Replace magnitudes by those of the best weights, up to scale.

    Returns the cut: a further feature at or below it would not have changed the result.
    """
    if code in (KEEP_WHOLE, KEEP_SHRUNK):
        return _keep(magnitudes, int(level), code == KEEP_SHRUNK)
    cut = level
    if code == L1_BOUND:
        cut = _bound_cut(magnitudes, level)
        if cut < 0:
            return _keep(magnitudes, max(1, int(level * level)), False)
    amount, zero = magnitudes.dtype.type(cut), magnitudes.dtype.type(0)
    for i in range(len(magnitudes)):
        magnitudes[i] = larger(magnitudes[i] - amount, zero)
    return cut


@kernel
def survivors(code: int, level: float, magnitudes: np.ndarray) -> int:
    """How many features `threshold` would keep."""
    if code in (KEEP_WHOLE, KEEP_SHRUNK):
        return int(level)
    cut = level if code == L1 else _bound_cut(magnitudes, level)
    return count_above(magnitudes, cut) if cut >= 0 else int(level * level) + 1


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
def _smallest_above(magnitudes: np.ndarray, cut: float) -> float:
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


@kernel
def _keep(magnitudes: np.ndarray, count: int, shrink: bool) -> float:
    if count_above(magnitudes, 0.0) <= count:
        return 0.0
    last = _smallest_above(magnitudes, cut_for_count(magnitudes, count, count))
    # Magnitudes equal up to rounding are tied, and the first features win.
    margin = 8 * np.finfo(magnitudes.dtype).eps * last
    floor, ceiling = magnitudes.dtype.type(last - margin), magnitudes.dtype.type(last + margin)
    amount = magnitudes.dtype.type(largest_below(magnitudes, floor) if shrink else 0.0)
    if count_above(magnitudes, floor) > count:
        places = count - count_above(magnitudes, ceiling)
        for i in range(len(magnitudes)):
            if floor < magnitudes[i] <= ceiling:
                magnitudes[i] *= places > 0
                places -= 1
    for i in range(len(magnitudes)):
        value = magnitudes[i]
        magnitudes[i] = value - amount if value > floor else magnitudes.dtype.type(0)
    return amount if shrink else floor


@kernel
def _bound_cut(magnitudes: np.ndarray, bound: float) -> float:
    """The soft threshold that leaves ‖w‖₁ = bound·‖w‖₂; negative where a tie or a bound of 1 allows none.

    For a given active set the cut has a closed form. It never overshoots, so the set shrinks to the answer.
    """
    if bound <= 1:
        return -1.0
    cut, top = 0.0, largest(magnitudes)
    while True:
        count = below_top = squares = 0.0
        for i in range(len(magnitudes)):
            active = 1.0 if magnitudes[i] > cut else 0.0
            distance = (top - np.float64(magnitudes[i])) * active
            count += active
            below_top += distance
            squares += distance * distance
        if count <= bound * bound * (1 + 1e-12):
            return cut
        spread = squares - below_top * below_top / count
        if spread <= (8 * np.finfo(magnitudes.dtype).eps * top) ** 2 * count:
            return -1.0
        higher = top - below_top / count - bound * np.sqrt(spread / (count * (count - bound * bound)))
        if higher <= cut:
            return cut
        cut = higher
