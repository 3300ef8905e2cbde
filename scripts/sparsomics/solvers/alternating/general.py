"""The iteration for any penalties: each block in turn asks its chain of them for the best weights.

Every update takes a pass over the whole block, which all fits of the batch share. The change that is held
against the tolerance is the distance that the weights moved.
"""

from collections.abc import Sequence

import numpy as np

from sparsomics.solvers.alternating.fits import Fits
from sparsomics.solvers.alternating.sweep import CONVERGED, EMPTY, ITERATION_LIMIT
from sparsomics.solvers.method import Method
from sparsomics.solvers.operators.operand import combine_columns
from sparsomics.solvers.operators.resamples import Resampled, Resamples, rows_of
from sparsomics.solvers.penalties.protocol import Batch, Penalty, best_weights
from sparsomics.solvers.penalties.structure import Structure

# An update that iterates need only be this much more accurate than the last sweep's change.
_ACCURACY = 0.05
# Groups and graphs rank features by another measure than the objective, so a few fits would hop between
# supports for ever. A fit that has come back to one this often stays on it.
_MOST_RETURNS = 4
_LEAST_SHARE = 1e-3
# Gathering selected columns beats a pass over the block if each fit can skip this many values.
_VALUES_A_CALL = 200_000


def solve_general(
    resamples: Resamples,
    method: Method,
    structure: Sequence[Structure],
    resample: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    tolerance: float,
    max_sweeps: int,
    traced: int,
) -> Fits:
    """As `engine.solve`, for fits that have the same `structure`, with its strengths set."""
    blocks, links, n_fits = resamples.blocks, method.links, len(resample)
    precision = float(np.finfo(blocks[0].dtype).eps)
    tolerance = max(tolerance, 100 * precision)
    chains: list[list[Penalty]] = [
        [*(penalty for penalty in structure if b in penalty.blocks), method.penalty]
        for b in range(len(blocks))
    ]
    batches = [batch_of(resamples, method, b, resample, values[:, b]) for b in range(len(blocks))]
    for penalty in structure:
        batches = penalty.prepare(batches, resamples, links, method.penalty)
    result = Fits.unfitted(blocks, starts, traced)

    running, scores = np.arange(n_fits), result.scores.copy()
    weights = [np.zeros_like(by_fit) for by_fit in result.weights]
    supports: list[list[int]] = [[] for _ in running]
    for sweep in range(1, max_sweeps + 1):
        row_weights = rows_of(resamples.row_weights, resample[running])
        change, empty = np.zeros(len(running)), np.zeros(len(running), bool)
        gradients = [np.empty(0)] * len(blocks)
        for b in method.order:
            block, batch, target = blocks[b], batches[b], links[b] @ scores * row_weights
            gradients[b] = block.transposed_times(target, batch.resample)
            rounding = 4 * precision * rows_of(block.operand.longest, batch.resample)
            exhausted = batch.magnitudes(gradients[b]).max(axis=1) <= rounding * np.linalg.norm(
                target, axis=1
            )
            new = best_weights(chains[b], gradients[b], batch)
            lengths = _lengths(new)
            # As in the compiled sweep, more than two blocks go on without one that is used up.
            empty |= np.where(exhausted, len(blocks) <= 2, lengths == 0)
            new = (new / np.where(exhausted | (lengths == 0), np.inf, lengths)[:, None]).astype(block.dtype)
            change = np.maximum(change, _lengths(new - weights[b]))
            weights[b], scores[:, b] = new, _scores(block, new, batch.resample)

        converged = (change <= tolerance) & (batches[0].accuracy <= tolerance)
        done = converged | empty | (sweep == max_sweeps)
        if done.any() or sweep <= traced:
            covariance = np.vecdot(np.tril(links) @ scores * row_weights[:, None], scores).sum(axis=1)
            objective = _objective(covariance, links, chains, weights, gradients, batches)
            result.trace[running, sweep - 1 : sweep] = objective[:, None]
            empty |= converged & (objective <= 0)
            result.status[running] = np.select([empty, converged], [EMPTY, CONVERGED], ITERATION_LIMIT)
            result.objective[running], result.sweeps[running] = objective * ~empty, sweep
            result.scores[running] = scores * ~empty[:, None, None]
            for by_fit, found in zip(result.weights, weights, strict=True):
                by_fit[running[done]] = found[done] * ~empty[done, None] + 0.0
        if done.all():
            break

        marks = np.packbits(np.concatenate([found != 0 for found in weights], axis=1), axis=1)
        circling = [
            _is_circling(supports[fit], hash(mark.tobytes()))
            for fit, mark in zip(running, marks, strict=True)
        ]
        for batch, found in zip(batches, weights, strict=True):
            batch.accuracy[:] = np.maximum(_ACCURACY * change, tolerance)
            batch.allowed[circling] = found[circling] != 0
        if done.any():
            running, scores = running[~done], scores[~done]
            weights, batches = [found[~done] for found in weights], [batch.take(~done) for batch in batches]
    return result


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(rows, rows))


def _scores(block: Resampled, weights: np.ndarray, resample: np.ndarray) -> np.ndarray:
    selected, n_samples = weights != 0, block.operand.left.shape[2]
    if block.block.values.size * (1 - 4 * np.count_nonzero(selected) / selected.size) < _VALUES_A_CALL:
        return block.times(weights, resample)
    scores = np.empty((len(weights), n_samples + block.operand.extra.shape[1]))
    buffers = np.empty(n_samples, block.dtype), np.empty((2, n_samples))
    for fit, score in enumerate(scores):
        columns = np.flatnonzero(selected[fit]).astype(np.uint32)
        combine_columns(block.operand, resample[fit], columns, weights[fit, columns], score, *buffers)
    return scores


def _is_circling(visited: list[int], support: int) -> bool:
    """Record the support, and say whether the fit keeps coming back to it."""
    if visited[-1:] == [support]:
        return False
    visited.append(support)
    return visited.count(support) > _MOST_RETURNS


def batch_of(resamples: Resamples, method: Method, b: int, resample: np.ndarray, values: np.ndarray) -> Batch:
    """Block `b` in the fits of these resamples and `values` (fits,), before any sweep."""
    block = resamples.blocks[b]
    kept = np.broadcast_to(rows_of(block.operand.factor > 0, resample), (len(resample), len(block.columns)))
    levels = method.penalty.levels(values, rows_of(block.n_kept, resample))
    accuracy = np.full(len(resample), _ACCURACY)
    return Batch(
        b, block.columns, method.is_nonnegative(b), resample, levels, kept, kept.copy(), accuracy, {}
    )


def _objective(
    covariance: np.ndarray,
    links: np.ndarray,
    chains: list[list[Penalty]],
    weights: list[np.ndarray],
    gradients: list[np.ndarray],
    batches: list[Batch],
) -> np.ndarray:
    """The covariance less the sparsity's cost, times the share of each block's gain that structure leaves.

    The costs of structure can add up to more than the covariance, and must still rank the starts.
    """
    objective, share = covariance.copy(), np.ones(len(covariance))
    for b, (chain, found, gradient, batch) in enumerate(
        zip(chains, weights, gradients, batches, strict=True)
    ):
        *structured, sparse = (penalty.cost(found, gradient, batch) for penalty in chain)
        gain, times = np.vecdot(found, gradient), 2 if links[b, b] else 1
        objective -= times * sparse
        share *= np.clip(1 - sum(structured) / np.where(gain > 0, gain, np.inf), _LEAST_SHARE, 1) ** times
    return objective * share
