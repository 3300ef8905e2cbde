"""Solve a batch of fits over shared blocks. A single fit is a batch of one."""

from typing import Any

import numpy as np

from sparsomics.solvers.alternating.correlation import solve_correlation
from sparsomics.solvers.alternating.elastic import solve_elastic_net
from sparsomics.solvers.alternating.fits import Fits
from sparsomics.solvers.alternating.general import solve_general
from sparsomics.solvers.alternating.sweep import (
    CONVERGED,
    EMPTY,
    RUNNING,
    Progress,
    Rule,
    Scratch,
    Side,
    advance,
)
from sparsomics.solvers.method import Method
from sparsomics.solvers.operators.resamples import Resamples, rows_of
from sparsomics.solvers.penalties.thresholds import code_of
from sparsomics.solvers.records import as_records

# A sweep under structure costs a full pass, so fits that are only compared with each other stop early.
_STRUCTURED_SEARCH_TOLERANCE = 0.01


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
    it also gets there by the same steps. Strengths of `method.structure` may follow the blocks' values.
    """
    limits: dict[str, Any] = {
        "tolerance": tolerance,
        "max_sweeps": max_sweeps,
        "exact_path": exact_path,
        "traced": traced,
    }
    if method.is_structured(values):
        fits, strengths = Fits.unfitted(resamples.blocks, starts, traced), method.strengths(values)
        limit = tolerance if exact_path else max(tolerance, _STRUCTURED_SEARCH_TOLERANCE)
        settings, setting = np.unique(np.nan_to_num(strengths), axis=0, return_inverse=True)
        for index in range(len(settings)):
            alike = np.flatnonzero(setting == index)
            batch = (resample[alike], values[alike], starts[alike])
            if structure := method.structure_at(strengths[alike[0]]):
                found = solve_general(resamples, method, structure, *batch, limit, max_sweeps, traced)
            else:
                found = solve(resamples, method, *batch, **limits)
            fits.put(alike, found)
        return fits
    if (order := method.order) != sorted(order):
        back, moved = np.argsort(order), resamples.reordered(order)
        fits = solve(moved, method.in_order(), resample, values[:, order], starts[:, order], **limits)
        return fits._replace(weights=tuple(fits.weights[b] for b in back), scores=fits.scores[:, back])
    if method.cca_ridge is not None:
        return solve_correlation(resamples, method, resample, values, starts, tolerance, max_sweeps, traced)
    if method.is_elastic_net:
        weights, *rest = solve_elastic_net(resamples, method, resample, values, starts, tolerance, max_sweeps)
        return Fits._make([(weights,), *rest, np.full((len(starts), traced), np.nan)])
    return _solve_compiled(resamples, method, resample, values, starts, **limits)


def _solve_compiled(
    resamples: Resamples,
    method: Method,
    resample: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    tolerance: float,
    max_sweeps: int,
    exact_path: bool,
    traced: int,
) -> Fits:
    blocks, (n_fits, _, n_rows) = resamples.blocks, starts.shape
    dtype, widest = blocks[0].dtype, max(len(block.columns) for block in blocks)
    sides = tuple(
        Side(
            code_of(method.penalty),
            method.is_nonnegative(b),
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
    records = as_records([(block.operand, side) for block, side in zip(blocks, sides, strict=True)])
    state = (records, progress, rule, scratch)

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
