"""The kinds of sparsity as the compiled iterations call them. A kernel takes a code, not an object."""

import numpy as np

from sparsomics.solvers.compiled import kernel
from sparsomics.solvers.penalties.keep import Keep, keep_largest
from sparsomics.solvers.penalties.l1 import L1, soft_threshold
from sparsomics.solvers.penalties.l1_bound import L1Bound, bound_cut, threshold_to_bound
from sparsomics.solvers.penalties.magnitudes import count_above
from sparsomics.solvers.penalties.sparsity import Sparsity

_KEEP_WHOLE, _KEEP_SHRUNK, _L1, _L1_BOUND = range(4)


def code_of(sparsity: Sparsity) -> int:
    codes = {Keep: _KEEP_SHRUNK if sparsity.shrink else _KEEP_WHOLE, L1: _L1, L1Bound: _L1_BOUND}
    return codes[type(sparsity)]


@kernel
def threshold(code: int, level: float, magnitudes: np.ndarray) -> float:
    """As `Sparsity.threshold`."""
    if code == _L1:
        return soft_threshold(magnitudes, level)
    if code == _L1_BOUND:
        return threshold_to_bound(magnitudes, level)
    return keep_largest(magnitudes, int(level), code == _KEEP_SHRUNK)


@kernel
def survivors(code: int, level: float, magnitudes: np.ndarray) -> int:
    """How many features `threshold` would keep."""
    if code in (_KEEP_WHOLE, _KEEP_SHRUNK):
        return int(level)
    cut = level if code == _L1 else bound_cut(magnitudes, level)
    return count_above(magnitudes, cut) if cut >= 0 else int(level * level) + 1


@kernel
def cost(code: int, level: float, l1_norm: float) -> float:
    return level * l1_norm if code == _L1 else 0.0
