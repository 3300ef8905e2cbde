"""Fit components one after another on a batch of resamples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparsomics import defaults
from sparsomics.solvers.block import spans
from sparsomics.solvers.deflation import deflate
from sparsomics.solvers.engine import Fits, solve
from sparsomics.solvers.method import Method
from sparsomics.solvers.resamples import Resamples
from sparsomics.solvers.singular import Accuracy
from sparsomics.solvers.starts import start_scores

_BATCH_BYTES = 2**27


@dataclass(frozen=True)
class Effort:
    start: Accuracy
    tolerance: float
    max_sweeps: int


RESAMPLE_EFFORT = Effort(Accuracy(0.02, 12), defaults.RESAMPLE_TOLERANCE, defaults.RESAMPLE_MAX_ITERATIONS)


@dataclass(frozen=True)
class Chain:
    """Resamples with their first `component` components removed. Each fit takes the singular-vector start."""

    method: Method
    undeflated: Resamples
    current: Resamples
    effort: Effort = RESAMPLE_EFFORT
    component: int = 0

    @classmethod
    def begin(cls, method: Method, resamples: Resamples, effort: Effort = RESAMPLE_EFFORT) -> "Chain":
        return cls(method, resamples, resamples, effort)

    def starts(self, indices: range, seed: int = 0) -> np.ndarray:
        return start_scores(self.current, self.undeflated, self.method, self.component, indices, seed, self.effort.start)

    @cached_property
    def singular_start(self) -> np.ndarray:
        return self.starts(range(1))[:, 0]

    def fit_grid(self, points: np.ndarray) -> Iterator[Fits]:
        """For each of `points` (points, blocks), the next component of every resample."""
        current, count = self.current, self.current.count
        width = sum(len(block.columns) for block in current.blocks)
        size = batch_size(count * width, count * current.n_samples * len(current.blocks))
        for span in spans(len(points), size):
            n_points = span.stop - span.start
            fits = solve(
                current,
                self.method,
                np.tile(current.each, n_points),
                np.repeat(points[span], count, axis=0),
                np.tile(self.singular_start, (n_points, 1, 1)),
                tolerance=self.effort.tolerance,
                max_sweeps=self.effort.max_sweeps,
                exact_path=False,
            )
            yield from (fits.take(part) for part in spans(n_points * count, count))

    def fit(self, point: np.ndarray) -> Fits:
        return next(self.fit_grid(point[None]))

    def without(self, weights: Sequence[np.ndarray], scores: np.ndarray) -> "Chain":
        current = deflate(self.current, self.method.deflation, weights, scores)
        return Chain(self.method, self.undeflated, current, self.effort, self.component + 1)

    def fit_all(self, values: np.ndarray) -> Iterator[Fits]:
        """One component for each row of `values` (components, blocks)."""
        chain = self
        for point in values:
            fits = chain.fit(point)
            yield fits
            chain = chain.without(fits.weights, fits.scores)


def batch_size(feature_cells: int, score_cells: int) -> int:
    """How many units of work to take at once, if each holds this many weights and scores."""
    return max(1, _BATCH_BYTES // (12 * feature_cells + 48 * score_cells))
