"""Solve a batch of fits over shared blocks. A single fit is a batch of one."""

from typing import NamedTuple

import numpy as np

from sparsomics.solvers.elastic import solve_elastic_net
from sparsomics.solvers.method import Method
from sparsomics.solvers.resamples import Resamples, rows_of
from sparsomics.solvers.sweep import CONVERGED, EMPTY, RUNNING, Progress, Rule, Scratch, Side, advance

# A later start must beat an earlier one by more than the search's own error.
CLEARLY_BETTER = 1e-5
TRACED_SWEEPS = 50


class Fits(NamedTuple):
    """One component of each fit. An empty fit has zero weights, scores and objective."""

    weights: tuple[np.ndarray, ...]  # for each block (fits, columns)
    scores: np.ndarray  # (fits, blocks, rows), held-out rows included
    objective: np.ndarray
    status: np.ndarray  # an index into sweep.STOPPING_REASONS
    sweeps: np.ndarray
    trace: np.ndarray  # (fits, sweeps recorded): the objective, and NaN once a fit has ended

    def take(self, fits: np.ndarray | slice) -> "Fits":
        return Fits(tuple(w[fits] for w in self.weights), *(array[fits] for array in self[1:]))

    def followed_by(self, other: "Fits") -> "Fits":
        weights = tuple(map(np.concatenate, zip(self.weights, other.weights, strict=True)))
        return Fits(weights, *map(np.concatenate, zip(self[1:], other[1:], strict=True)))

    def improve(self, fits: np.ndarray, rivals: "Fits") -> None:
        """Replace each of `fits` by its rival, where that has a clearly larger objective."""
        wins = rivals.objective > self.objective[fits] + CLEARLY_BETTER * np.abs(self.objective[fits])
        for own, theirs in zip((*self.weights, *self[1:]), (*rivals.weights, *rivals[1:]), strict=True):
            own[fits[wins]] = theirs[wins]

    def merit(self) -> np.ndarray:
        """Ranks starts. A shrinking iteration has no objective to compare until it has converged."""
        unfinished = (self.status != CONVERGED) & (self.status == CONVERGED).any()
        return np.where(unfinished, 0.0, self.objective)

    def best(self) -> int:
        """The first start that no other clearly beats."""
        merit = self.merit()
        return int(np.argmax(merit >= merit.max() - CLEARLY_BETTER * abs(merit.max())))


def solve(
    resamples: Resamples,
    method: Method,
    resample: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    *,
    tolerance: float,
    max_sweeps: int,
    exact_path: bool = True,
    traced: int = 0,
) -> Fits:
    """Fit i uses resample `resample[i]`, the penalty `values[i]` of each block, and the scores `starts[i]`.

    Every fit ends at a point that the plain iteration over all features leaves unchanged. With `exact_path`
    it also gets there by the same steps.
    """
    if method.cca_ridge is not None:
        from sparsomics.solvers.correlation import solve_correlation  # which builds on this module

        return solve_correlation(resamples, method, resample, values, starts, tolerance, max_sweeps, traced)
    if method.is_elastic_net:
        weights, *rest = solve_elastic_net(resamples, method, resample, values, starts, tolerance, max_sweeps)
        return Fits._make([(weights,), *rest, np.full((len(starts), traced), np.nan)])
    blocks, (n_fits, _, n_rows) = resamples.blocks, starts.shape
    dtype, widest = blocks[0].dtype, max(len(block.columns) for block in blocks)
    sides = tuple(
        Side(
            method.penalty.code,
            method.penalty.nonnegative,
            method.penalty.levels(values[:, b], rows_of(block.n_kept, resample)),
            weights=np.zeros((n_fits, len(block.columns)), dtype),
            working=np.empty((n_fits, len(block.columns)), np.uint32),
            size=np.zeros(n_fits, np.int64),
            outside=np.zeros(n_fits),
            anchor=np.empty((n_fits, n_rows)),
            cost=np.zeros(n_fits),
        )
        for b, block in enumerate(blocks)
    )
    status, next_block, sweeps, stalled = np.zeros((4, n_fits), np.int64)
    change, objective = np.zeros((2, n_fits))
    last_change, least_change = np.full((2, n_fits), 2.0)
    scores, trace = np.array(starts, np.float64, order="C"), np.full((n_fits, traced), np.nan)
    progress = Progress(
        resample,
        scores,
        status,
        next_block,
        sweeps,
        change,
        last_change,
        least_change,
        stalled,
        objective,
        trace,
    )
    # A column that is unrelated to the drift takes up about 1/√n of it.
    caution = 1.0 if exact_path else min(1.0, resamples.n_samples**-0.5)
    rule = Rule(
        np.array(method.links, np.float64), resamples.row_weights, float(tolerance), int(max_sweeps), caution
    )
    scratch = Scratch(
        np.empty(n_rows),
        np.empty(resamples.n_samples, dtype),
        np.empty((2, resamples.n_samples)),
        np.empty(widest, dtype),
        np.empty(widest, dtype),
        np.empty(widest, np.uint32),
    )
    state = (_padded(tuple(block.operand for block in blocks)), _padded(sides), progress, rule, scratch)

    advance(*state, np.arange(n_fits), np.empty((0, 0), dtype))
    while (status == RUNNING).any():
        for b, block in enumerate(blocks):
            waiting = np.flatnonzero((status == RUNNING) & (next_block == b))
            if len(waiting):
                advance(*state, waiting, block.transposed_times(sides[b].anchor[waiting], resample[waiting]))

    # Under `l1` a local optimum can lie below the zero that empty weights achieve.
    empty = (status == EMPTY) | ((status == CONVERGED) & (objective <= 0))
    if empty.any():
        status[empty], objective[empty], scores[empty] = EMPTY, 0, 0
        for side in sides:
            side.weights[empty] = 0
    return Fits(tuple(side.weights for side in sides), scores, objective, status, sweeps, trace)


def _padded(parts: tuple) -> tuple:
    """The kernel is compiled for each length of tuple, so lengths are rounded up to a power of two."""
    length = max(2, 2 ** (len(parts) - 1).bit_length())
    return parts + parts[:1] * (length - len(parts))
