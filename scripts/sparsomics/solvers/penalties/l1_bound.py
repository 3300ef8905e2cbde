"""`l1_bound`: a bound on the L1 norm of the unit weights, as a fraction of √features."""

import numpy as np

from sparsomics.solvers.compiled import kernel
from sparsomics.solvers.penalties.keep import keep_largest
from sparsomics.solvers.penalties.l1 import soft_threshold
from sparsomics.solvers.penalties.magnitudes import largest
from sparsomics.solvers.penalties.sparsity import Sparsity


class L1Bound(Sparsity):
    name = "l1_bound"

    def levels(self, values: np.ndarray, n_features: np.ndarray) -> np.ndarray:
        return np.fmin(values, 1) * np.sqrt(n_features)

    def threshold(self, magnitudes: np.ndarray, level: float) -> float:
        return threshold_to_bound(magnitudes, level)


@kernel
def threshold_to_bound(magnitudes: np.ndarray, bound: float) -> float:
    cut = bound_cut(magnitudes, bound)
    if cut < 0:
        return keep_largest(magnitudes, max(1, int(bound * bound)), False)
    return soft_threshold(magnitudes, cut)


@kernel
def bound_cut(magnitudes: np.ndarray, bound: float) -> float:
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
