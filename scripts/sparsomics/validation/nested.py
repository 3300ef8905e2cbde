"""Nested cross-validation: each outer fold is scored by a fit that was tuned without it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from sparsomics.fitting import grid
from sparsomics.fitting.study import Study
from sparsomics.model_selection.prediction import Predictions, learn_predictor, predict_each
from sparsomics.model_selection.tuning import tune
from sparsomics.solvers.agreement import centred, cosines, linked_mean, score_similarity
from sparsomics.solvers.alignment import centred_unit_rows, match_similarity, unit_rows
from sparsomics.solvers.alternating.singular import Accuracy
from sparsomics.solvers.alternating.state import RESAMPLE_EFFORT, THOROUGH_EFFORT, Effort
from sparsomics.solvers.operators.explicit import squares_by_sample
from sparsomics.solvers.pca.variance import new_parts
from sparsomics.validation import influence
from sparsomics.validation.influence import fisher

# Each pair of samples meets twice in cross-validation, once in each role. Without signal, that doubles the
# variance of a statistic pooled over the folds; with signal the factor is smaller, so this is cautious.
FOLD_OVERLAP = 2.0
# Without a penalty the start is nearly the answer, so the effort goes there.
_DENSE_EFFORT = Effort(Accuracy(1e-4, 60), 1e-4, RESAMPLE_EFFORT.max_sweeps)


class OuterFold(NamedTuple):
    """Scores are (components, blocks, samples), less their training means."""

    training: np.ndarray
    held_out: np.ndarray
    values: np.ndarray  # (components, blocks) as tuned on the training rows
    weights: list[sparse.csr_array]
    scores: np.ndarray
    direct: np.ndarray  # of the undeflated blocks, so that no block's score borrows from another's
    dense: np.ndarray  # of the same method without a penalty
    held_out_squares: float  # for sparse PCA, of the preprocessed block on the held-out rows
    n_constant: list[int]  # features of each block that are constant in the training rows
    predictions: Predictions | None = None  # of an outcome, for every sample


class HeldOut(NamedTuple):
    scores: np.ndarray  # (components, blocks, samples) from the fold that left each out; NaN if none could
    correlation: np.ndarray  # (components,)
    interval: np.ndarray  # (components, 2), 95%
    by_pair: np.ndarray  # (components, blocks, blocks) correlations
    covariance: np.ndarray
    covariance_interval: np.ndarray
    dense_correlation: np.ndarray
    trimmed_correlation: np.ndarray
    p_value: np.ndarray  # that no tested pair of blocks correlates


def fit_outer_fold(study: Study, index: int) -> OuterFold:
    training, tested = (masks[index] for masks in study.outer_folds())
    points = [grid.fixed_points(study, k) for k in range(study.n_components)]
    is_fixed = all(len(own) == 1 for own in points) and not grid.automatic_blocks(study)
    values = np.concatenate(points) if is_fixed else tune(study, training, label=1 + index).values

    def refit() -> OuterFold:
        resamples = study.resample(training)
        fitted = study.refit(resamples, values, THOROUGH_EFFORT)
        direct = np.concatenate([resamples.scores(study.parted(resamples, own)) for own in fitted.weights])
        baseline = replace(study, method=study.method.baseline())
        dense = baseline.refit(resamples, np.full_like(values, np.nan), _DENSE_EFFORT)
        held_out, predictions = tested & resamples.adjustment.estimable[0], None
        if study.outcome is not None:
            predictor = learn_predictor(study, values, fitted.scores[0], training, label=1 + index)
            predictions = predict_each(predictor, fitted.scores[0], study.design.covariates)
        return OuterFold(
            training,
            held_out,
            values,
            fitted.weights,
            scores=centred(fitted.scores[0], training),
            direct=centred(direct, training),
            dense=centred(dense.scores[0], training),
            held_out_squares=squares_by_sample(resamples)[held_out].sum() if study.is_pca else np.nan,
            n_constant=[int(block.n_constant[0]) for block in resamples.blocks],
            predictions=predictions,
        )

    return study.store.one(("outer", training, index, study.plan.folds, study.plan.repeats), values, refit)


def held_out(study: Study, folds: list[OuterFold], reported: np.ndarray, n_matched: int) -> HeldOut:
    """Pool the folds, in line with the `reported` scores (components, blocks, samples).

    The reported fit has seen every sample, so matching to it could flatter noise. Only the first `n_matched`
    components, which hold, are matched among themselves; the others stay in their fitted order.
    """
    scores, standard, dense = np.full((3, *reported.shape), np.nan)
    for fold in folds:
        similarity = score_similarity(reported, fold.scores)
        order = np.arange(study.n_components)
        if n_matched > 1:
            order[:n_matched] = match_similarity(similarity[:n_matched, :n_matched])[0]
        signs = np.where(similarity[np.arange(len(order)), order] < 0, -1.0, 1.0)
        matched = fold.scores[order] * signs[:, None, None]
        scores[..., fold.held_out] = matched[..., fold.held_out]
        standard[..., fold.held_out] = _standardised(matched, fold)
        dense[..., fold.held_out] = _standardised(fold.dense, fold)
    scored, links = ~np.isnan(scores[0, 0]), study.tested_links
    units = np.unique(study.design.units[scored], return_inverse=True)[1]

    by_pair = cosines(standard[..., scored])
    correlation = linked_mean(by_pair, links)
    variance, trimmed, p_value = _by_subjects(study, standard[..., scored], by_pair, units)
    critical = special.stdtrit(max(units.max(), 1), 0.975)
    margin = critical * np.sqrt(variance)
    interval = np.tanh(fisher(correlation)[:, None] + np.outer(margin, [-1, 1]))
    if not study.is_pca:
        most = _with_all_samples(interval[:, 1], standard[..., scored], reported[..., scored], links, margin)
        interval[:n_matched, 1] = most[:n_matched]

    products = np.einsum("kbi,bc,kci->ki", scores[..., scored], links / links.sum(), scores[..., scored])
    covariance = products.mean(axis=1)
    by_unit = np.array([np.bincount(units, own) for own in products - covariance[:, None]])
    error = np.sqrt(FOLD_OVERLAP * np.square(by_unit).sum(axis=1)) / len(units)
    covariance_interval = covariance[:, None] + critical * np.outer(error, [-1, 1])
    dense_correlation = linked_mean(cosines(dense[..., scored]), links)
    return HeldOut(
        scores,
        correlation,
        interval,
        by_pair,
        covariance,
        covariance_interval,
        dense_correlation,
        trimmed,
        p_value,
    )


def _by_subjects(
    study: Study, scores: np.ndarray, by_pair: np.ndarray, units: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean correlation's variance on Fisher's scale, its trimmed form, and the held-out p-value."""

    def variance(left_out: np.ndarray) -> np.ndarray:
        # The jackknife is noisy in a small cohort, so it may not go below what normal scores would give.
        least = 1 / max(len(units) - study.design.n_adjusted - 3, 1)
        return FOLD_OVERLAP * np.maximum(influence.jackknife_variance(left_out), least)

    pairs = study.tested_pairs or [(0, 0)]
    shares = np.array([study.tested_links[pair] for pair in pairs], np.float64)
    mean_left_out, trimmed = np.zeros((len(scores), units.max() + 1)), np.zeros(len(scores))
    strongest = np.full(len(scores), -np.inf)
    for (b, c), share in zip(pairs, shares / shares.sum(), strict=True):
        left_out = influence.without_each(scores[:, b], scores[:, c], units)
        mean_left_out += share * left_out
        trimmed += share * influence.trimmed_correlation(scores[:, b], scores[:, c], units)
        strongest = np.maximum(strongest, fisher(by_pair[:, b, c]) / np.sqrt(variance(left_out)))
    p_value = np.minimum(len(pairs) * special.stdtr(max(units.max(), 1), -strongest), 1)
    return variance(mean_left_out), trimmed, p_value


def _with_all_samples(
    upper: np.ndarray, held_out: np.ndarray, reported: np.ndarray, links: np.ndarray, margin: np.ndarray
) -> np.ndarray:
    """Raise the folds' upper limit for the reported fit, which has more samples to learn from.

    Where their scores differ, the folds' may be the noisier, which weakens a correlation by the product of
    the blocks' agreements. Half of that (in logs) is allowed, up to the training correlation's own limit.
    """
    reported = centred_unit_rows(reported)
    agreement = np.clip(np.vecdot(unit_rows(held_out), reported), 1e-3, 1)
    weakening = linked_mean(agreement[:, :, None] * agreement[:, None], links)
    training = np.tanh(fisher(linked_mean(cosines(reported), links)) + margin / np.sqrt(FOLD_OVERLAP))
    return np.maximum(upper, np.minimum(upper / np.sqrt(weakening), training))


def held_out_variance(folds: list[OuterFold], *, dense: bool = False) -> np.ndarray:
    """Each sparse PCA component's adjusted variance on held-out samples, as a share of their total."""
    parts = [
        new_parts((fold.dense if dense else fold.scores)[:, 0], fold.training)[:, fold.held_out]
        for fold in folds
    ]
    return np.square(np.hstack(parts)).sum(axis=1) / (sum(fold.held_out_squares for fold in folds) or 1)


def novelty_p_value(study: Study, folds: list[OuterFold], component: int, pair: tuple[int, int]) -> float:
    """Whether a later component (from 0) shares something between two blocks that earlier ones do not.

    If it only repeats them, the held-out cross-covariance of the scores up to it is singular. Each fold gives
    the smallest canonical correlation, signed by that matrix's determinant. NaN if the folds are too small.
    """
    normal_scores, freedoms = [], []
    for fold in folds:
        units = study.design.units[fold.held_out]
        # Training supplied the means, so only the earlier components and the correlation itself cost freedom.
        freedom = len(np.unique(units)) - 1 - component
        if freedom < 1:
            continue
        first, second = (fold.direct[: component + 1, b][:, fold.held_out] for b in pair)
        normal_scores.append(novelty_score(first, second, units, freedom))
        freedoms.append(freedom)
    if not freedoms:
        return np.nan
    pooled = np.sqrt(freedoms) @ normal_scores / np.sqrt(FOLD_OVERLAP * sum(freedoms))
    return float(special.ndtr(-pooled))


def novelty_score(first: np.ndarray, second: np.ndarray, units: np.ndarray, freedom: int) -> float:
    """The normal score of some unseen samples, from two blocks' centred scores (components, samples)."""
    root_sizes = np.sqrt(np.bincount(units)[units])
    correlation = _smallest_canonical_correlation(first / root_sizes, second / root_sizes)
    tail = special.stdtr(freedom, -abs(correlation) * np.sqrt(freedom / max(1 - correlation**2, 1e-12)))
    return float(-np.sign(correlation) * special.ndtri(max(tail, 1e-300)))


def _smallest_canonical_correlation(first: np.ndarray, second: np.ndarray) -> float:
    bases = []
    for scores in (first, second):
        turn, lengths, rows = np.linalg.svd(scores, full_matrices=False)
        if lengths[-1] <= 1e-6 * lengths[0]:
            return 0.0
        bases.append(turn @ rows)
    cross = bases[0] @ bases[1].T
    return float(np.sign(np.linalg.det(cross)) * np.linalg.svd(cross, compute_uv=False)[-1])


def _standardised(scores: np.ndarray, fold: OuterFold) -> np.ndarray:
    spread = scores[..., fold.training].std(axis=-1, keepdims=True)
    return scores[..., fold.held_out] / np.where(spread > 0, spread, 1)
