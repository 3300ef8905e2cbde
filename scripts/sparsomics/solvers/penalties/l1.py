"""`l1`: the lasso, which costs λ times the weights' L1 norm."""

import numpy as np

from sparsomics.solvers.compiled import kernel, larger
from sparsomics.solvers.penalties.protocol import Batch
from sparsomics.solvers.penalties.sparsity import Sparsity


class L1(Sparsity):
    name = "l1"
    takes_ridge = True

    def levels(self, values: np.ndarray, n_features: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values), 0.0, values)

    def density(self, values: np.ndarray) -> np.ndarray:
        return super().density(-values)

    def threshold(self, magnitudes: np.ndarray, level: float) -> float:
        return soft_threshold(magnitudes, level)

    def cost(self, weights: np.ndarray, gradient: np.ndarray, batch: Batch) -> np.ndarray:
        return batch.levels * np.abs(weights).sum(axis=1)


@kernel
def soft_threshold(magnitudes: np.ndarray, cut: float) -> float:
    amount, zero = magnitudes.dtype.type(cut), magnitudes.dtype.type(0)
    for i in range(len(magnitudes)):
        magnitudes[i] = larger(magnitudes[i] - amount, zero)
    return cut
