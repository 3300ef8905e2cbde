"""`smoothness`: neighbours in a graph get like weights.

The gradient g is replaced by the x that minimises ‖x − g‖² + smoothness·xᵀLx, and the sparsity then chooses
among the features by x. L = I − D^−½·A·D^−½ is the normalised Laplacian of the features that a resample kept
(Li and Li 2008). Under the plain Laplacian, features with few neighbours would keep the most noise, and win.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse, special

from sparsomics.solvers.penalties.protocol import Batch, Penalty, best_weights
from sparsomics.solvers.penalties.structure import Structure

_MOST_STEPS = 1000
_FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True, eq=False)
class Network:
    """Any graph. A negative edge asks for opposite weights."""

    adjacency: sparse.csr_array  # (features, features), symmetric, with an empty diagonal

    @cached_property
    def _by_precision(self) -> dict[np.dtype, sparse.csr_array]:
        return {np.dtype(kind): self.adjacency.astype(kind, copy=False) for kind in (np.float32, np.float64)}

    def smooth(self, gradient: np.ndarray, smoothness: float, batch: Batch) -> np.ndarray:
        """Conjugate gradients on all fits at once, from where the last sweep's ended."""
        adjacency, notes = self._by_precision[gradient.dtype], batch.notes
        if "graph scale" not in notes:
            degrees = batch.on_columns(batch.sums(batch.kept.astype(gradient.dtype), abs(adjacency)))
            notes["graph scale"] = _inverse_root(degrees) * batch.kept
            notes["graph solution"], notes["graph image"] = np.zeros((2, *gradient.shape), gradient.dtype)
        scale, solution, residual = (
            notes["graph scale"],
            notes["graph solution"],
            gradient - notes["graph image"],
        )
        enough = np.vecdot(gradient, gradient) * batch.accuracy**2
        direction, squares = residual.copy(), np.vecdot(residual, residual)
        for _ in range(_MOST_STEPS):
            if not (going := squares > enough).any():
                break
            neighbours = scale * batch.on_columns(batch.sums(scale * direction, adjacency))
            image = (1 + smoothness) * direction - smoothness * neighbours
            step = (going * squares / np.where(going, np.vecdot(direction, image), 1))[:, None]
            solution += step * direction
            residual -= step * image
            before, squares = squares, np.vecdot(residual, residual)
            direction = residual + (going * squares / np.where(going, before, 1))[:, None] * direction
        notes["graph image"] = gradient - residual
        return solution


class Genome(NamedTuple):
    """A chain along each chromosome, which closes over the features that a resample's filters drop."""

    chromosome: np.ndarray  # (features,) a number, or −1 for a feature with no place
    position: np.ndarray

    def smooth(self, gradient: np.ndarray, smoothness: float, batch: Batch) -> np.ndarray:
        """The chains of all fits, end to end, make one tridiagonal system."""
        chromosome = self.chromosome[batch.columns]
        order = np.lexsort((self.position[batch.columns], chromosome))
        fit, place = np.nonzero(batch.kept[:, order])
        column = order[place]
        linked = (np.diff(fit) == 0) & (np.diff(chromosome[column]) == 0) & (chromosome[column[1:]] >= 0)
        scale = _inverse_root(np.append(linked, 0.0) + np.append(0.0, linked))
        bands = np.full((2, len(column)), 1.0 + smoothness)
        bands[1, :-1] = -smoothness * linked * scale[1:] * scale[:-1]
        solution = np.zeros_like(gradient)
        solution[fit, column] = linalg.solveh_banded(
            bands[: len(column) or 1], gradient[fit, column], lower=True
        )
        return solution


@dataclass(frozen=True, kw_only=True, eq=False)
class Smoothness(Structure):
    name = "smoothness"

    graph: Network | Genome

    def update(self, gradient: np.ndarray, batch: Batch, rest: Sequence[Penalty]) -> np.ndarray:
        batch.notes["smoothed"] = self.graph.smooth(gradient, float(self.strength), batch)
        return best_weights(rest, batch.notes["smoothed"], batch)

    def cost(self, weights: np.ndarray, gradient: np.ndarray, batch: Batch) -> np.ndarray:
        return np.vecdot(weights, gradient - batch.notes["smoothed"])

    def recount(self, counts: np.ndarray, gradient: np.ndarray, batch: Batch) -> np.ndarray:
        """The features above half the smoothed peak, which is a plateau's own width, if they stand out."""
        smoothed = np.where(batch.kept, self.graph.smooth(gradient, float(self.strength), batch), np.nan)
        noise = np.nanmedian(np.abs(smoothed), axis=1, keepdims=True) / special.ndtri(0.75)
        sizes, ranks = -np.sort(-batch.magnitudes(smoothed), axis=1), np.arange(1, smoothed.shape[1] + 1)
        shares = ranks / batch.kept.sum(axis=1, keepdims=True)
        is_clear = sizes >= -noise * special.ndtri(_FALSE_DISCOVERY_RATE * np.minimum(shares, 1) / 2)
        return np.minimum((sizes > sizes[:, :1] / 2).sum(axis=1), (ranks * is_clear).max(axis=1))


def _inverse_root(degrees: np.ndarray) -> np.ndarray:
    return np.where(degrees > 0, degrees, np.inf) ** -0.5
