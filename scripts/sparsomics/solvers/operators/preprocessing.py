"""Learn the preprocessing of many training sets at once, by matrix products over the shared block.

The order is fixed: missingness filter, imputation, covariate adjustment, variance filter, scaling.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from sparsomics.solvers.operators.block import Block, Preprocessing, spans
from sparsomics.solvers.operators.sparse_products import row_moments

FILTER_REASONS = ("kept", "missing", "constant", "low variance")
KEPT, MISSING, CONSTANT, LOW_VARIANCE = range(len(FILTER_REASONS))

# A variance below this share of the stored sum of squares, or of the squared mean, is rounding error.
_CANCELLATION = 1e-12
_ROUNDING = 1e-29
_FEW_VECTORS = 8
_PIECE_CELLS = 2**18


class Adjustment(NamedTuple):
    """The intercept and covariates, made orthonormal on each set of training rows."""

    basis: np.ndarray  # (resamples, terms, samples); the intercept comes first; zero for an absent row
    recipe: np.ndarray  # (resamples, terms, terms): basis = recipe @ [1, covariates].T
    estimable: np.ndarray  # (resamples, samples); false for a row from a batch that training never saw


class PreprocessingFit(NamedTuple):
    """One row for each training set. Values are on the stored scale, without the block's shift."""

    factor: np.ndarray  # (resamples, features); zero for a feature that is left out
    fill: np.ndarray  # (resamples, features): what stands in for a missing cell
    effects: np.ndarray  # (resamples, terms, features): coefficients on the adjustment's basis
    filter_reason: np.ndarray  # (resamples, features): an index into FILTER_REASONS
    squares: np.ndarray  # (resamples, features): sum of squares after preprocessing


def learn_adjustment(
    training: np.ndarray, covariates: np.ndarray | None, present: np.ndarray | None = None
) -> Adjustment:
    n_resamples, n_samples = training.shape
    present = np.ones(n_samples, bool) if present is None else present
    training = training & present
    counts = np.maximum(training.sum(axis=1), 1)
    design = np.ones((n_samples, 1))
    if covariates is not None:
        design = np.column_stack([design, covariates])
    recipe = np.zeros((n_resamples, design.shape[1], design.shape[1]))
    recipe[:, 0, 0] = counts**-0.5
    estimable = np.ones(training.shape, bool)
    if covariates is not None:
        spread = covariates.std(axis=0)
        spread[spread <= 1e-14 * np.abs(covariates).max(axis=0)] = np.inf
        means = training @ covariates / counts[:, None]
        centred = (covariates - means[:, None]) / spread
        seen = centred * training[:, :, None]
        variances, axes = np.linalg.eigh(seen.mT @ seen)
        varies = variances > 1e-10 * n_samples
        lengths = np.sqrt(np.where(varies, variances, np.inf))
        recipe[:, 1:, 1:] = axes.mT / lengths[:, :, None] / spread
        recipe[:, 1:, 0] = -np.einsum("vtc,vc->vt", recipe[:, 1:, 1:], means)
        estimable = np.abs(centred @ axes * ~varies[:, None]).max(axis=2) < 1e-4
    return Adjustment(recipe @ design.T * present, recipe, estimable | ~present)


def learn(
    block: Block, settings: Preprocessing, training: np.ndarray, adjustment: Adjustment
) -> PreprocessingFit:
    """`training` is (resamples, samples), true for the rows that may be learnt from."""
    training = training & block.present
    rows = training.astype(np.float64)
    counts = np.maximum(rows.sum(axis=1, keepdims=True), 1)
    seen_basis = adjustment.basis * rows[:, None]
    effects, raw_squares = _moments(block, rows, seen_basis)
    filter_reason = np.zeros(raw_squares.shape, np.int8)
    n_gaps = 0 if block.gaps is None else (block.gaps @ rows.T).T
    if settings.impute == "minimum":
        fill = _minima(block, training)
    else:
        fill = effects[:, 0] * (counts**0.5 / np.maximum(counts - n_gaps, 1))
    if block.gaps is not None:
        gap_effects = block.gaps @ seen_basis.reshape(-1, rows.shape[1]).T
        effects += fill[:, None] * gap_effects.T.reshape(effects.shape)
        raw_squares += fill**2 * n_gaps
        filter_reason[n_gaps > settings.max_missing * counts] = MISSING

    squares = raw_squares - np.einsum("vtp,vtp->vp", effects, effects)
    constant = squares <= _CANCELLATION * raw_squares + _ROUNDING * counts * block.shift**2
    if settings.center or settings.scale:
        filter_reason[constant & (filter_reason == KEPT)] = CONSTANT
    variance = np.where(constant, 0, squares) / np.maximum(counts - 1, 1)
    factor = np.ones(variance.shape)
    if settings.idf:
        occurrences = ((block.values != 0).astype(np.float32) @ rows.T).T
        factor = np.log1p(counts / np.maximum(occurrences, 1))
    if block.spread is not None:
        factor *= np.sqrt(block.spread.pooled(training))
    if settings.top_variance is not None and settings.top_variance < block.n_features:
        ranked = np.where(filter_reason == KEPT, variance * factor**2, -1)
        filter_reason[(filter_reason == KEPT) & ~_largest(ranked, settings.top_variance)] = LOW_VARIANCE
    if settings.scale:
        factor = 1 / np.sqrt(np.where(constant, 1, variance))
    factor *= filter_reason == KEPT
    if not settings.center:
        squares = squares + effects[:, 0] ** 2
        effects[:, 0] = 0
    return PreprocessingFit(factor, fill, effects, filter_reason, squares * factor**2)


def _moments(block: Block, rows: np.ndarray, seen_basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Products with the basis, and sums of squares. A variance is their difference, so both need float64."""
    flat_basis = seen_basis.reshape(-1, rows.shape[1])
    vectors = flat_basis if block.offsets is None else np.vstack([flat_basis, rows * block.offsets])
    if sparse.issparse(block.values) and len(vectors) <= _FEW_VECTORS:
        products, squares = row_moments(block.values, vectors, rows)
    else:
        products, squares = (
            np.empty((len(vectors), block.n_features)),
            np.empty((len(rows), block.n_features)),
        )
        for span, piece in block.pieces():
            products[:, span], squares[:, span] = (piece @ vectors.T).T, (piece**2 @ rows.T).T
    effects = products[: len(flat_basis)]
    if block.offsets is not None:
        effects += (flat_basis @ block.offsets)[:, None]
        squares += 2 * products[len(flat_basis) :] + (rows @ block.offsets**2)[:, None]
    return effects.reshape(*seen_basis.shape[:2], -1), squares


def _minima(block: Block, training: np.ndarray) -> np.ndarray:
    """(resamples, features): the lowest observed training cell, or zero where there is none."""
    minima = np.zeros((len(training), block.n_features))
    for span in spans(block.n_features, max(1, _PIECE_CELLS // len(block.present))):
        cells = block.values[span].toarray() if sparse.issparse(block.values) else block.values[span]
        cells = np.where(block.present, cells if block.offsets is None else cells + block.offsets, np.inf)
        if block.gaps is not None:
            cells[block.gaps[span].nonzero()] = np.inf
        # Going up from the lowest cell, nearly every training set has found its own after a few steps.
        features, waiting = np.arange(len(cells)), np.ones((len(training), len(cells)), bool)
        while len(features):
            samples = cells[features].argmin(axis=1)
            lowest = cells[features, samples]
            waiting &= np.isfinite(lowest)
            resample, found = np.nonzero(waiting & training[:, samples])
            minima[resample, span.start + features[found]] = lowest[found]
            waiting[resample, found], cells[features, samples] = False, np.inf
            features, waiting = features[waiting.any(axis=0)], waiting[:, waiting.any(axis=0)]
    return minima


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """Mark the `count` largest of each row. Values equal up to rounding go to the first feature."""
    last = np.partition(values, -count, axis=1)[:, -count, None]
    margin = 1e-6 * np.abs(last)
    above = values > last + margin
    tied = ~above & (values >= last - margin)
    return above | (tied & (tied.cumsum(axis=1) <= count - above.sum(axis=1, keepdims=True)))
