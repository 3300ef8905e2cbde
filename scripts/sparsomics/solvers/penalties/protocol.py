"""What a solver asks of a penalty: the best weights for a gradient, and what weights cost."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple, Protocol

import numpy as np


class Batch(NamedTuple):
    """One block in some fits."""

    columns: np.ndarray  # the block's features that the gradient's columns stand for
    resample: np.ndarray  # (fits,)
    levels: np.ndarray  # (fits,) of the sparsity: see Sparsity.levels
    allowed: np.ndarray  # (fits, columns), true where a weight may differ from zero
    notes: dict[str, np.ndarray]  # (fits, ...) whatever penalties carry from one sweep to the next

    def take(self, fits: np.ndarray) -> "Batch":
        notes = {name: note[fits] for name, note in self.notes.items()}
        return Batch(self.columns, self.resample[fits], self.levels[fits], self.allowed[fits], notes)


class Penalty(Protocol):
    """A block's penalties form a chain that ends in its sparsity. Their arrays are (fits, columns)."""

    name: ClassVar[str]  # of its setting

    def update(self, gradient: np.ndarray, batch: Batch, rest: Sequence["Penalty"]) -> np.ndarray:
        """The best weights, up to scale. `rest` is the chain after this penalty: see `best_weights`."""
        ...

    def cost(self, weights: np.ndarray, gradient: np.ndarray, batch: Batch) -> np.ndarray:
        """(fits,) what the objective loses for the unit `weights` that were last found from `gradient`."""
        return np.zeros(len(weights))


def best_weights(chain: Sequence[Penalty], gradient: np.ndarray, batch: Batch) -> np.ndarray:
    return chain[0].update(gradient, batch, chain[1:])
