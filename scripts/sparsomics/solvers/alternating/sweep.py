"""The compiled iteration: update each block in turn against its linked blocks, on a working set.

A fit leaves the kernel when it ends, or when a feature outside its working set might have passed the
threshold. It then waits for a full pass, which the batch shares. Since the last pass, such a feature's
gradient can have grown by at most its column's length times the target's drift.
"""

from typing import NamedTuple

import numpy as np

from sparsomics.solvers.compiled import kernel, larger
from sparsomics.solvers.operators.operand import Operand, column_products, combine_columns, dot, part, pull
from sparsomics.solvers.penalties import thresholds
from sparsomics.solvers.penalties.magnitudes import cut_for_count, largest
from sparsomics.solvers.records import Records, record

STOPPING_REASONS = ("running", "converged", "iteration limit", "empty")
RUNNING, CONVERGED, ITERATION_LIMIT, EMPTY = range(len(STOPPING_REASONS))

_WHOLE_BLOCK = 128  # no working set pays below this many features
_NEARLY_DONE = 1e-3  # below this change, every fit uses the rigorous bound
_STALLED_SWEEPS = 10


class Side(NamedTuple):
    """The state of one block in every fit of a batch."""

    code: int
    nonnegative: bool
    level: np.ndarray  # (fits,)
    weights: np.ndarray  # (fits, features)
    working: np.ndarray  # (fits, features), of which `size` are in use
    size: np.ndarray
    outside: np.ndarray  # (fits,) the largest gradient outside the working set; negative if there is none
    anchor: np.ndarray  # (fits, rows) the target of the last full pass, or of the one awaited
    cost: np.ndarray


class Progress(NamedTuple):
    resample: np.ndarray  # (fits,)
    scores: np.ndarray  # (fits, blocks, rows)
    status: np.ndarray
    next_block: np.ndarray
    sweeps: np.ndarray
    change: np.ndarray  # in the sweep under way
    last_change: np.ndarray
    least_change: np.ndarray
    stalled: np.ndarray
    objective: np.ndarray
    trace: np.ndarray  # (fits, sweeps recorded)


class Rule(NamedTuple):
    links: np.ndarray  # (blocks, blocks)
    row_weights: np.ndarray  # (resamples, rows): 1 / (n − 1) for a training row
    tolerance: float
    max_sweeps: int
    caution: float  # 1 follows the plain iteration exactly; less takes fewer full passes on the way


class Scratch(NamedTuple):
    target: np.ndarray  # (rows,)
    stored: np.ndarray  # (samples,)
    spare: np.ndarray  # (2, samples)
    gradient: np.ndarray  # each (features of the widest block,)
    magnitudes: np.ndarray
    support: np.ndarray


@kernel
def advance(
    blocks: Records,
    progress: Progress,
    rule: Rule,
    scratch: Scratch,
    fits: np.ndarray,
    gradients: np.ndarray,
) -> None:
    """Run each of `fits` until it ends or waits. `gradients` are the full passes they waited for, if any.

    `blocks` has an Operand and a Side for each block.
    """
    for position in range(len(fits)):
        fit, fresh = fits[position], len(gradients) > 0
        if fresh:
            side = record(blocks, progress.next_block[fit])[1]
            _choose_working_set(side, fit, gradients[position], scratch.magnitudes)
        while progress.status[fit] == RUNNING:
            block = progress.next_block[fit]
            operand, side = record(blocks, block)
            _write_target(progress, rule, fit, block, scratch.target)
            if not _update(operand, side, progress, rule, scratch, fit, fresh):
                for i in range(len(scratch.target)):
                    side.anchor[fit, i] = scratch.target[i]
                break
            fresh = False
            progress.next_block[fit] = (block + 1) % len(rule.links)
            if progress.next_block[fit] == 0 and progress.status[fit] == RUNNING:
                costs = 0.0
                for other in range(len(rule.links)):
                    costs += record(blocks, other)[1].cost[fit] * (2 if rule.links[other, other] else 1)
                _end_sweep(progress, rule, fit, costs, np.finfo(scratch.stored.dtype).eps)


@kernel
def _write_target(progress: Progress, rule: Rule, fit: int, block: int, target: np.ndarray) -> None:
    row_weights = part(rule.row_weights, progress.resample[fit])
    for i in range(len(target)):
        target[i] = 0
    for other in range(len(rule.links)):
        link, score = rule.links[block, other], progress.scores[fit, other]
        if link:
            for i in range(len(target)):
                target[i] += link * row_weights[i] * score[i]


@kernel
def _write_magnitudes(gradient: np.ndarray, nonnegative: bool, magnitudes: np.ndarray) -> None:
    mirror = gradient.dtype.type(0 if nonnegative else -1)
    for i in range(len(gradient)):
        magnitudes[i] = larger(gradient[i], mirror * gradient[i])


@kernel
def _choose_working_set(side: Side, fit: int, gradient: np.ndarray, spare: np.ndarray) -> None:
    magnitudes, weights, working = spare[: len(gradient)], side.weights[fit], side.working[fit]
    _write_magnitudes(gradient, side.nonnegative, magnitudes)
    wanted = 2 * thresholds.survivors(side.code, side.level[fit], magnitudes) + 48
    cut = -1.0
    if 2 * wanted < len(gradient):
        cut = cut_for_count(magnitudes, wanted, wanted + wanted // 4)
    # The last support stays in the set, so that the next update clears those of its weights that fall.
    for k in range(side.size[fit]):
        if weights[working[k]] != 0:
            magnitudes[working[k]] = np.finfo(gradient.dtype).max
    size, limit = 0, gradient.dtype.type(cut)
    for column in range(len(gradient)):
        if magnitudes[column] > limit:
            working[size] = column
            size += 1
    side.size[fit], side.outside[fit] = size, cut


@kernel
def _update(
    operand: Operand, side: Side, progress: Progress, rule: Rule, scratch: Scratch, fit: int, fresh: bool
) -> bool:
    """Update one block's weights and score. False if that takes a full pass first."""
    weights, resample, target = side.weights[fit], progress.resample[fit], scratch.target
    if side.size[fit] == 0 and not fresh:
        if len(weights) > _WHOLE_BLOCK:
            return False
        for column in range(len(weights)):
            side.working[fit, column] = column
        side.size[fit], side.outside[fit] = len(weights), -1.0
    columns = side.working[fit, : side.size[fit]]
    gradient, magnitudes = scratch.gradient[: len(columns)], scratch.magnitudes[: len(columns)]
    pull(operand, resample, target, scratch.stored, scratch.spare)
    column_products(operand, resample, columns, scratch.stored, target, gradient)
    _write_magnitudes(gradient, side.nonnegative, magnitudes)
    longest = part(operand.longest, resample)
    rounding = 4 * np.finfo(gradient.dtype).eps * longest * np.sqrt(dot(target, target))
    exhausted = largest(magnitudes) <= rounding
    cut = thresholds.threshold(side.code, side.level[fit], magnitudes)

    squares = l1_norm = 0.0
    for k in range(len(columns)):
        squares += np.float64(magnitudes[k]) ** 2
        l1_norm += magnitudes[k]
    empty = exhausted or squares == 0
    if not fresh and side.outside[fit] >= 0:
        drift = 0.0
        for i in range(len(target)):
            drift += (target[i] - side.anchor[fit, i]) ** 2
        caution = 1.0 if progress.last_change[fit] < _NEARLY_DONE else rule.caution
        if empty or side.outside[fit] + caution * longest * np.sqrt(drift) > cut:
            return False
    # Among more than two blocks, one that is used up gets zero weights and the others go on.
    if empty and not (exhausted and len(rule.links) > 2):
        progress.status[fit] = EMPTY
        return True

    to_unit, support = 0.0 if empty else 1 / np.sqrt(squares), scratch.support
    scale, change, kept = weights.dtype.type(to_unit), weights.dtype.type(0), np.uint64(0)
    for k in range(len(columns)):
        magnitudes[k] = np.copysign(magnitudes[k] * scale, gradient[k])
    for k in range(len(columns)):
        column, weight = columns[k], magnitudes[k]
        change = larger(change, abs(weight - weights[column]))
        weights[column], support[kept], gradient[kept] = weight, column, weight
        kept += np.uint64(weight != 0)
    progress.change[fit] = max(progress.change[fit], change)
    side.cost[fit] = thresholds.cost(side.code, side.level[fit], l1_norm * to_unit)
    score = progress.scores[fit, progress.next_block[fit]]
    combine_columns(
        operand, resample, scratch.support[:kept], gradient[:kept], score, scratch.stored, scratch.spare
    )
    return True


@kernel
def _end_sweep(progress: Progress, rule: Rule, fit: int, costs: float, precision: float) -> None:
    change, sweeps = progress.change[fit], progress.sweeps[fit] + 1
    progress.stalled[fit] = 0 if change < progress.least_change[fit] else progress.stalled[fit] + 1
    progress.least_change[fit] = min(change, progress.least_change[fit])
    # Rounding can hold the change above the tolerance for ever.
    at_precision = progress.stalled[fit] >= _STALLED_SWEEPS and change < 250 * precision
    confirmed = rule.caution == 1 or progress.last_change[fit] < _NEARLY_DONE
    if confirmed and (change <= rule.tolerance or at_precision):
        progress.status[fit] = CONVERGED
    elif sweeps >= rule.max_sweeps:
        progress.status[fit] = ITERATION_LIMIT
    progress.sweeps[fit], progress.last_change[fit], progress.change[fit] = sweeps, change, 0.0

    traced = sweeps <= progress.trace.shape[1]
    if traced or progress.status[fit] != RUNNING:
        objective, row_weights = -costs, part(rule.row_weights, progress.resample[fit])
        for block in range(len(rule.links)):
            for other in range(block + 1):
                link, first, second = (
                    rule.links[block, other],
                    progress.scores[fit, block],
                    progress.scores[fit, other],
                )
                for i in range(len(first) if link else 0):
                    objective += link * row_weights[i] * first[i] * second[i]
        progress.objective[fit] = objective
        if traced:
            progress.trace[fit, sweeps - 1] = objective
