"""What a solver asks of a penalty: the best weights for a gradient, and what weights cost."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from sparsomics.solvers.operators.block import spans
from sparsomics.solvers.operators.sparse_products import LANES, lane_products


class Batch(NamedTuple):
    """One block in some fits."""

    block: int
    columns: np.ndarray  # the block's features that the gradient's columns stand for
    nonnegative: bool
    resample: np.ndarray  # (fits,)
    levels: np.ndarray  # (fits,) of the sparsity: see Sparsity.levels
    kept: np.ndarray  # (fits, columns), true where a feature passed the resample's filters
    allowed: np.ndarray  # (fits, columns), true where a weight may differ from zero
    accuracy: np.ndarray  # (fits,) the relative error that an iterative update may leave
    notes: dict[str, np.ndarray]  # (fits, ...) whatever penalties carry from one sweep to the next

    def take(self, fits: np.ndarray) -> "Batch":
        arrays = (self.resample, self.levels, self.kept, self.allowed, self.accuracy)
        notes = {name: note[fits] for name, note in self.notes.items()}
        return Batch._make([self.block, self.columns, self.nonnegative, *(a[fits] for a in arrays), notes])

    def magnitudes(self, gradient: np.ndarray) -> np.ndarray:
        """What a unit of each weight can gain."""
        return np.maximum(gradient, 0) if self.nonnegative else np.abs(gradient)

    def sums(self, values: np.ndarray, matrix: sparse.csr_array) -> np.ndarray:
        """`values` (fits, columns) times each row of a matrix over all the block's features."""
        if len(self.columns) < matrix.shape[1]:
            on_columns, values = values, np.zeros((len(values), matrix.shape[1]), values.dtype)
            values[:, self.columns] = on_columns
        if len(values) == 1:
            return (matrix @ values[0])[None]
        parts = [lane_products(values[fits], matrix, transposed=True) for fits in spans(len(values), LANES)]
        return np.concatenate(parts)

    def on_columns(self, values: np.ndarray) -> np.ndarray:
        """(fits, columns) from (fits, all the block's features)."""
        return values if len(self.columns) == values.shape[1] else values[:, self.columns]


class Penalty(Protocol):
    """A block's penalties form a chain that ends in its sparsity. Their arrays are (fits, columns)."""

    name: ClassVar[str]  # of its setting

    def update(self, gradient: np.ndarray, batch: Batch, rest: Sequence["Penalty"]) -> np.ndarray:
        """The best weights, up to scale. `rest` is the chain after this penalty: see `best_weights`."""
        ...

    def cost(self, weights: np.ndarray, gradient: np.ndarray, batch: Batch) -> np.ndarray:
        """(fits,) what is lost of gradientᵀ·weights, for the unit `weights` of the last update."""
        return np.zeros(len(weights))

    @property
    def fewest_features(self) -> int:
        """That unit weights need under this penalty."""
        return 1


def best_weights(chain: Sequence[Penalty], gradient: np.ndarray, batch: Batch) -> np.ndarray:
    return chain[0].update(gradient, batch, chain[1:])
