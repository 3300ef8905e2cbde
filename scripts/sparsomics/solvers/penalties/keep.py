"""`keep`: a given number of features, those with the largest gradients."""

import numpy as np

from sparsomics.solvers.compiled import kernel
from sparsomics.solvers.penalties.magnitudes import count_above, cut_for_count, largest_below, smallest_above
from sparsomics.solvers.penalties.sparsity import Sparsity


class Keep(Sparsity):
    name = "keep"
    is_count = True

    def levels(self, values: np.ndarray, n_features: np.ndarray) -> np.ndarray:
        return np.fmin(values, n_features)

    def threshold(self, magnitudes: np.ndarray, level: float) -> float:
        return keep_largest(magnitudes, int(level), self.shrink)


@kernel
def keep_largest(magnitudes: np.ndarray, count: int, shrink: bool) -> float:
    if count_above(magnitudes, 0.0) <= count:
        return 0.0
    last = smallest_above(magnitudes, cut_for_count(magnitudes, count, count))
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
