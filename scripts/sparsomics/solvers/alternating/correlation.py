"""The block update of regularised sparse CCA, which normalises each score by its own block's variance.

With R a block's correlation matrix and Σ = (1 − ridge)·R + ridge·I, the weights of the standardised features
satisfy wᵀΣw = 1. On a given support the best weights are the ridge regression of the linked blocks' scores.
The support changes by swapping its weakest features for the strongest outside it, and only if that raises the
objective, so every fit ends. Resampling, starts and deflation are those of every other fit.

The ridge "auto" is k / (k + n) for k features kept of n samples, which tends to classical CCA as n grows.
"""

from dataclasses import dataclass, replace

import numpy as np

from sparsomics.solvers.alignment import unit_rows
from sparsomics.solvers.alternating.fits import Fits
from sparsomics.solvers.alternating.sweep import CONVERGED, EMPTY, ITERATION_LIMIT
from sparsomics.solvers.method import Method
from sparsomics.solvers.operators.block import spans
from sparsomics.solvers.operators.resamples import Resampled, Resamples, rows_of

_BATCH_CELLS = 2**22
# Sweeps on fixed supports need no pass over the blocks, so several go between two rounds of swaps.
_SWEEPS_A_ROUND = 8


def standardised(resamples: Resamples) -> Resamples:
    """The same resamples with every feature at unit variance before deflation."""
    blocks = []
    for block in resamples.blocks:
        factor = (block.operand.factor / _deviations(resamples, block)).astype(block.dtype)
        longest = np.broadcast_to(resamples.row_weights.max(axis=1) ** -0.5, block.operand.longest.shape)
        blocks.append(block.changed(factor=factor, longest=longest.copy()))
    return replace(resamples, blocks=tuple(blocks))


def solve_correlation(
    resamples: Resamples,
    method: Method,
    resample: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    tolerance: float,
    max_sweeps: int,
    traced: int,
) -> Fits:
    """As `engine.solve`, with `values` as counts. A round of swaps, with its sweeps, counts as one."""
    blocks, fits = resamples.blocks, Fits.unfitted(resamples.blocks, starts, traced)
    counts = np.fmin(values, [len(block.columns) for block in blocks]).astype(np.int64)
    standard, tolerance = standardised(resamples), max(tolerance, 100 * np.finfo(blocks[0].dtype).eps)
    for sizes in np.unique(counts, axis=0):
        alike = np.flatnonzero((counts == sizes).all(axis=1))
        for span in spans(len(alike), max(1, _BATCH_CELLS // (sizes.sum() * resamples.n_samples))):
            _iterate(standard, method, resample, sizes, fits, alike[span], tolerance, max_sweeps)

    # Like any other fit's, the weights have unit length and apply to the blocks as they were given.
    empty = fits.status == EMPTY
    fits.objective[empty] = 0
    for b, (block, weights) in enumerate(zip(blocks, fits.weights, strict=True)):
        weights *= ~empty[:, None] / rows_of(_deviations(resamples, block), resample)
        lengths = np.linalg.norm(weights, axis=1, keepdims=True)
        lengths[lengths == 0] = np.inf
        weights /= lengths
        fits.scores[:, b] /= lengths
    return fits


@dataclass
class _Support:
    """One block's chosen features in each fit, with what a ridge regression on them needs."""

    features: np.ndarray  # (fits, kept)
    columns: np.ndarray  # (fits, kept, samples), held-out rows included
    seen: np.ndarray  # the same, times the square roots of the row weights
    ridge: np.ndarray  # (fits,)
    inverse: np.ndarray  # of Σ on the support or, with more features than samples, of its dual

    @classmethod
    def of(cls, block: Resampled, features: np.ndarray, roots: np.ndarray, ridge: np.ndarray) -> "_Support":
        """`block` has a resample for each fit."""
        features, one = np.sort(features, axis=1), np.ones((len(features), 1))
        columns = np.stack([block.combine(column[:, None], one) for column in features.T], axis=1)
        seen, share = columns * roots[:, None], ridge[:, None, None]
        gram = seen @ seen.mT if features.shape[1] <= roots.shape[1] else seen.mT @ seen
        return cls(
            features, columns, seen, ridge, np.linalg.inv((1 - share) * gram + share * np.eye(gram.shape[1]))
        )

    def regress(
        self, target: np.ndarray, fits: np.ndarray | slice = slice(None)
    ) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients β for each weighted target, and βᵀΣβ, which is the squared objective."""
        seen, inverse, target = self.seen[fits], self.inverse[fits], target[:, :, None]
        products = seen @ target
        slopes = inverse @ products if inverse.shape[1] == seen.shape[1] else seen @ (inverse @ target)
        return slopes[:, :, 0], np.maximum(np.vecdot(slopes[:, :, 0], products[:, :, 0]), 0)

    def take(self, fits: np.ndarray) -> "_Support":
        return _Support(*(array[fits] for array in vars(self).values()))

    def put(self, fits: np.ndarray, other: "_Support") -> None:
        for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            ours[fits] = theirs


def _iterate(
    resamples: Resamples,
    method: Method,
    resample: np.ndarray,
    sizes: np.ndarray,
    result: Fits,
    running: np.ndarray,
    tolerance: float,
    max_sweeps: int,
) -> None:
    """Run the fits `running`, which keep `sizes` features of each block, and write them into `result`."""
    resamples, scores, links = resamples.take(resample[running]), result.scores[running], method.links
    blocks, roots = resamples.blocks, np.sqrt(resamples.row_weights)
    noise = 100 * np.finfo(blocks[0].dtype).eps
    supports: list[_Support] = []
    weights = [np.zeros((len(running), size)) for size in sizes]
    # Whole blocks have nothing to swap. Zero swaps means that even one swap has failed.
    spare = np.array([len(block.columns) for block in blocks]) - sizes
    swaps = np.tile(np.minimum(-(-sizes // 2), spare), (len(running), 1))
    for sweep in range(1, max_sweeps + 1):
        change, empty = np.zeros(len(running)), np.zeros(len(running), bool)
        swapped = np.zeros(len(running), bool)
        for step, b in np.ndindex(_SWEEPS_A_ROUND, len(blocks)):
            target = unit_rows(links[b] @ scores * roots)
            if len(supports) == b:
                strength = np.abs(blocks[b].transposed_times(target * roots, resamples.each))
                ridge = _ridge(method, blocks[b], sizes[b], resamples.training)
                supports.append(_Support.of(blocks[b], _largest(strength, sizes[b]), roots, ridge))
            elif step == 0 and spare[b]:
                swapped |= _swap(blocks[b], supports[b], target, roots, swaps[:, b], noise)
            slopes, gain = supports[b].regress(target)
            empty |= gain <= noise**2
            slopes /= np.sqrt(np.where(empty, np.inf, gain))[:, None]
            scores[:, b] = (slopes[:, None] @ supports[b].columns)[:, 0]
            if step == _SWEEPS_A_ROUND - 1:
                change = np.maximum(change, np.abs(unit_rows(slopes) - unit_rows(weights[b])).max(axis=1))
            weights[b] = slopes

        objective = np.vecdot(links @ scores * roots[:, None] ** 2, scores).sum(axis=1) / 2
        if sweep <= result.trace.shape[1]:
            result.trace[running, sweep - 1] = objective
        rounding = 100 * np.finfo(np.float64).eps / np.min([support.ridge for support in supports], axis=0)
        converged = (change <= np.maximum(tolerance, rounding)) & ~swapped & ~swaps.any(axis=1)
        done = converged | empty | (sweep == max_sweeps)
        if not done.any():
            continue
        ended = running[done]
        result.status[ended] = np.select([empty, converged], [EMPTY, CONVERGED], ITERATION_LIMIT)[done]
        result.scores[ended], result.objective[ended], result.sweeps[ended] = (
            scores[done],
            objective[done],
            sweep,
        )
        for full, support, kept in zip(result.weights, supports, weights, strict=True):
            full[ended[:, None], support.features[done]] = kept[done]
        if done.all():
            return
        running, scores, roots, swaps = (array[~done] for array in (running, scores, roots, swaps))
        resamples = resamples.take(np.flatnonzero(~done))
        blocks = resamples.blocks
        supports, weights = [each.take(~done) for each in supports], [kept[~done] for kept in weights]


def _ridge(method: Method, block: Resampled, size: int, training: np.ndarray) -> np.ndarray:
    n_features, n_samples = np.minimum(size, block.n_kept), training.sum(axis=1)
    ridge = n_features / (n_features + n_samples) if method.cca_ridge == "auto" else method.cca_ridge
    # Deflation and class indicators make a correlation matrix singular.
    return np.full(len(training), np.maximum(np.float64(ridge), np.finfo(block.dtype).eps ** 0.5))


def _swap(
    block: Resampled,
    support: _Support,
    target: np.ndarray,
    roots: np.ndarray,
    swaps: np.ndarray,
    noise: float,
) -> np.ndarray:
    """Try `swaps` swaps in each fit (at least one), and halve that number where they fail. True where not."""
    slopes, gain = support.regress(target)
    residual = target - (1 - support.ridge[:, None]) * (slopes[:, None] @ support.seen)[:, 0]
    strength = np.abs(block.transposed_times(residual * roots, np.arange(len(roots))))
    np.put_along_axis(strength, support.features, -1, axis=1)
    count = np.maximum(swaps, 1)
    entering = _largest(strength, count.max())
    # What the objective loses without a feature, if the others make up for it. The dual has only the slope.
    is_primal = support.inverse.shape[1] == slopes.shape[1]
    worth = slopes**2 / (support.inverse.diagonal(axis1=1, axis2=2) if is_primal else 1)
    features = np.take_along_axis(support.features, np.argsort(worth, axis=1, kind="stable"), axis=1)
    weakest = features[:, : entering.shape[1]]
    weakest[:] = np.where(np.arange(entering.shape[1]) < count[:, None], entering, weakest)

    rival = _Support.of(block, features, roots, support.ridge)
    wins = rival.regress(target)[1] > gain * (1 + noise)
    support.put(wins, rival.take(wins))
    swaps[:] = np.where(wins, count, swaps // 2)
    return wins


def _largest(strength: np.ndarray, count: int) -> np.ndarray:
    """The columns of the `count` largest of each row, the largest first."""
    leading = np.sort(np.argpartition(-strength, count - 1, axis=1)[:, :count], axis=1)
    order = np.argsort(-np.take_along_axis(strength, leading, axis=1), axis=1, kind="stable")
    return np.take_along_axis(leading, order, axis=1)


def _deviations(resamples: Resamples, block: Resampled) -> np.ndarray:
    variance = block.squares * resamples.row_weights.max(axis=1, keepdims=True)
    return np.sqrt(np.where(variance > 0, variance, 1))
