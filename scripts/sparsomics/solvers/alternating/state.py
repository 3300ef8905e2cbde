"""Fit components one after another on a batch of resamples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from sparsomics import defaults
from sparsomics.solvers.alternating.engine import solve
from sparsomics.solvers.alternating.fits import Fits
from sparsomics.solvers.alternating.singular import Accuracy
from sparsomics.solvers.alternating.starts import correlated_starts, start_kind, start_scores
from sparsomics.solvers.method import Method
from sparsomics.solvers.operators.block import spans
from sparsomics.solvers.operators.deflation import deflate
from sparsomics.solvers.operators.flattening import Flattening, flattened, learn_flattenings
from sparsomics.solvers.operators.resamples import Resamples

_LEAST_BATCH_BYTES = 2**27

# Where features outnumber samples, correlated noise can lead the singular vector astray. Each resample then
# races short fits from other starts. Their sparsity is fixed, so that the whole grid can share the winner.
_SCOUT_KEEP = 25
_SCOUT_SWEEPS = 6
_SCOUT_MARGIN = 1.02


@dataclass(frozen=True)
class Effort:
    start: Accuracy
    tolerance: float
    max_sweeps: int
    scouts: int = 16


RESAMPLE_EFFORT = Effort(Accuracy(0.02, 12), defaults.RESAMPLE_TOLERANCE, defaults.RESAMPLE_MAX_ITERATIONS)
# For a fit that stands in for the reported one, and so must find the optima that its many starts find.
THOROUGH_EFFORT = replace(RESAMPLE_EFFORT, scouts=64)


@dataclass(frozen=True)
class DeflationState:
    """Resamples with their first `component` components removed."""

    method: Method
    undeflated: Resamples
    current: Resamples
    seed: int
    effort: Effort
    flattenings: Callable[[], list[Flattening | None]]  # learnt on first use, for all the components
    component: int = 0

    @classmethod
    def begin(
        cls, method: Method, resamples: Resamples, seed: int, effort: Effort = RESAMPLE_EFFORT
    ) -> "DeflationState":
        return cls(method, resamples, resamples, seed, effort, cache(partial(learn_flattenings, resamples)))

    @cached_property
    def flattened(self) -> "FlattenedState":
        blocks = flattened(self.current, self.flattenings())
        return FlattenedState(self.method, blocks, blocks, self.seed, self.effort, list, self.component)

    @property
    def n_scouts(self) -> int:
        current, method, most = self.current, self.method, self.effort.scouts
        is_wide = sum(block.n_kept.max() for block in current.blocks) > current.n_samples
        # The positive part of the singular vector, too, says little about the best non-negative weights.
        is_hard = is_wide or method.penalty.nonnegative
        return min(most, int(most * is_hard if method.n_starts == "auto" else method.n_starts))

    def starts(self, indices: range) -> np.ndarray:
        return start_scores(
            self.current, self.undeflated, self.method, self.component, indices, self.seed, self.effort.start
        )

    def start_kind(self, index: int) -> str:
        return start_kind(self.method, index)

    @cached_property
    def first_start(self) -> np.ndarray:
        return self.starts(range(1))[:, 0]

    @cached_property
    def scouted_starts(self) -> tuple[np.ndarray, np.ndarray]:
        """The resamples in which a scout clearly beat the first start, and the winners' scores."""
        current, method, n_scouts = self.current, self.method, self.n_scouts
        if n_scouts <= 1:
            return current.each[:0], self.first_start[:0]
        scouting = method.counting()
        best, winners = np.full(current.count, -np.inf), np.empty_like(self.first_start)
        beaten = np.zeros(current.count, bool)
        for span in spans(n_scouts, self._points_at_once):
            starts = self.starts(range(max(1, span.start), span.stop))
            if span.start == 0:
                starts = np.concatenate([self.first_start[:, None], starts], axis=1)
            fits = solve(
                current,
                scouting,
                np.repeat(current.each, starts.shape[1]),
                np.full((current.count * starts.shape[1], method.n_blocks), float(_SCOUT_KEEP)),
                starts.reshape(-1, *starts.shape[2:]),
                tolerance=self.effort.tolerance,
                max_sweeps=_SCOUT_SWEEPS,
                exact_path=False,
            )
            objective = fits.objective.reshape(current.count, -1)
            if span.start == 0:
                objective[:, 0] *= _SCOUT_MARGIN
            leader = objective.argmax(axis=1)
            wins = objective.max(axis=1) > best
            best[wins] = objective.max(axis=1)[wins]
            winners[wins] = fits.scores.reshape(starts.shape)[current.each, leader][wins]
            beaten |= wins & (span.start + leader > 0)
        return np.flatnonzero(beaten), winners[beaten]

    def fit_grid(self, points: np.ndarray, is_flattened: np.ndarray | bool | None = None) -> Iterator[Fits]:
        """The next component at each of `points` (points, blocks) or (points, resamples, blocks).

        `is_flattened` is the search, of all resamples or of each; by default the method's. Weights that are
        found in the flattened blocks are scored in the plain ones.
        """
        is_flattened = self.method.is_flattened(self.component) if is_flattened is None else is_flattened
        if not np.any(is_flattened):
            return self._fit_grid(points)
        found = (
            fits._replace(scores=self.current.scores(fits.weights))
            for fits in self.flattened._fit_grid(points)
        )
        if np.all(is_flattened):
            return found
        chosen = self.current.each + self.current.count * is_flattened
        return (
            plain.followed_by(fits).take(chosen)
            for plain, fits in zip(self._fit_grid(points), found, strict=True)
        )

    def fit(self, point: np.ndarray, is_flattened: np.ndarray | bool | None = None) -> Fits:
        return next(self.fit_grid(point[None], is_flattened))

    def without(self, weights: Sequence[np.ndarray], scores: np.ndarray) -> "DeflationState":
        current = deflate(self.current, self.method.deflation, weights, scores)
        return replace(self, method=self.method.after(weights), current=current, component=self.component + 1)

    def fit_all(self, values: np.ndarray) -> Iterator[Fits]:
        """One component for each row of `values` (components, blocks)."""
        state = self
        for point in values:
            fits = state.fit(point)
            yield fits
            state = state.without(fits.weights, fits.scores)

    def _fit_grid(self, points: np.ndarray) -> Iterator[Fits]:
        count, (scouted, winners) = self.current.count, self.scouted_starts
        points = points.reshape(len(points), -1, points.shape[-1])
        points = np.broadcast_to(points, (len(points), count, points.shape[2]))
        for span in spans(len(points), self._points_at_once):
            fits = self._solve(points[span], self.current.each, self.first_start)
            if len(scouted):
                contested = np.add.outer(count * np.arange(span.stop - span.start), scouted).ravel()
                fits.improve(contested, self._solve(points[span], scouted, winners))
            yield from (fits.take(part) for part in spans(len(fits.status), count))

    @property
    def _points_at_once(self) -> int:
        current, count = self.current, self.current.count
        width = sum(len(block.columns) for block in current.blocks)
        n_values = sum(block.block.values.size for block in current.blocks)
        return batch_size(n_values, count * width, count * current.n_samples * len(current.blocks))

    def _solve(self, points: np.ndarray, resample: np.ndarray, starts: np.ndarray) -> Fits:
        return solve(
            self.current,
            self.method,
            np.tile(resample, len(points)),
            points[:, resample].reshape(-1, points.shape[2]),
            np.tile(starts, (len(points), 1, 1)),
            tolerance=self.effort.tolerance,
            max_sweeps=self.effort.max_sweeps,
            exact_path=False,
        )


class FlattenedState(DeflationState):
    """The same in flattened blocks, from the features that correlate most between them.

    The second start is the singular vector, for wide blocks of which few features can be probed.
    """

    @property
    def n_scouts(self) -> int:
        return self.effort.scouts // 2

    def starts(self, indices: range) -> np.ndarray:
        enough = indices.stop <= self._leading_starts.shape[1]
        return (self._leading_starts if enough else self._starts(indices.stop))[
            :, indices.start : indices.stop
        ]

    def start_kind(self, index: int) -> str:
        return super().start_kind(0) if index == 1 else "correlated feature"

    @cached_property
    def _leading_starts(self) -> np.ndarray:
        return self._starts(max(self.n_scouts, 2))

    def _starts(self, count: int) -> np.ndarray:
        correlated = correlated_starts(self.current, self.method, count - 1)
        return np.concatenate([correlated[:, :1], super().starts(range(1)), correlated[:, 1:]], axis=1)


def batch_size(n_values: int, feature_cells: int, score_cells: int) -> int:
    """How many units of work to take at once, if each holds this many weights and scores.

    A pass over large data pays only when many fits share it, so a batch may take half the data's size.
    """
    return max(1, max(_LEAST_BATCH_BYTES, 2 * n_values) // (12 * feature_cells + 48 * score_cells))
