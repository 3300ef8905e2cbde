"""The outer folds pooled: how strong each component is on samples that its fit never saw."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from sparsomics.fitting.study import Study
from sparsomics.model_selection.novelty import FOLD_OVERLAP, side_pairs, sides_present
from sparsomics.solvers.agreement import (
    centred,
    correlations,
    cosines,
    link_shares,
    linked_mean,
    score_similarity,
)
from sparsomics.solvers.alignment import match_similarity, unit_rows
from sparsomics.solvers.method import all_linked
from sparsomics.solvers.pca.variance import new_parts
from sparsomics.validation import influence
from sparsomics.validation.influence import fisher
from sparsomics.validation.nested import OuterFold


class HeldOut(NamedTuple):
    """Each has an entry a component, from the repeat of the folds that gave its median correlation.

    Correlations are between sides: the blocks or, for sparse PCA, two halves of the selected features.
    """

    scores: np.ndarray  # (components, blocks, samples) from the fold that left each out; NaN if none could
    sides: np.ndarray  # (components, sides, samples) the same, each on the scale of its training scores
    correlation: np.ndarray
    interval: np.ndarray  # (components, 2), 95%
    by_pair: np.ndarray  # (components, sides, sides) correlations
    covariance: np.ndarray
    covariance_interval: np.ndarray
    dense_correlation: np.ndarray
    trimmed_correlation: np.ndarray
    agreement: np.ndarray  # with the reported scores, in the linked pair that agrees best
    p_value: np.ndarray  # that no tested pair of sides correlates


def alignment(fold: OuterFold, reported: np.ndarray, n_real: int) -> tuple[np.ndarray, np.ndarray]:
    """The order and signs (components, 1, 1) that line a fold up with the `reported` scores.

    The reported fit has seen every sample, so matching to it could flatter noise. Components are matched only
    if some, `n_real`, have passed a test that involves no matching; otherwise they keep their order.
    """
    similarity = score_similarity(reported, fold.scores)
    order = match_similarity(similarity)[0] if n_real else np.arange(len(reported))
    return order, np.where(similarity[np.arange(len(order)), order] < 0, -1.0, 1.0)[:, None, None]


def held_out(study: Study, folds: Sequence[OuterFold], reported: np.ndarray, n_real: int) -> HeldOut:
    """Pool the folds, in line with the `reported` scores (components, blocks, samples)."""
    repeats = [
        _pool(study, [fold for fold in folds if fold.repeat == repeat], reported, n_real)
        for repeat in sorted({fold.repeat for fold in folds})
    ]
    stacked = HeldOut(*map(np.array, zip(*repeats, strict=True)))
    median = np.argsort(stacked.correlation, axis=0, kind="stable")[(len(repeats) - 1) // 2]
    return HeldOut(*(figure[median, np.arange(len(reported))] for figure in stacked))._replace(
        dense_correlation=np.median(stacked.dense_correlation, axis=0),
        agreement=np.median(stacked.agreement, axis=0),
    )


def held_out_variance(folds: Sequence[OuterFold], *, dense: bool = False) -> np.ndarray:
    """Each sparse PCA component's adjusted variance on held-out samples, as a share of their total."""
    parts = [
        new_parts((fold.dense if dense else fold.scores)[:, 0], fold.training)[:, fold.held_out]
        for fold in folds
    ]
    return np.square(np.hstack(parts)).sum(axis=1) / (sum(fold.held_out_squares for fold in folds) or 1)


def detectable_correlation(study: Study) -> float:
    """The held-out correlation that the held-out test finds four times in five, with this many samples."""
    distance = special.ndtri(1 - study.plan.alpha) + special.ndtri(0.8)
    return float(np.tanh(distance * np.sqrt(FOLD_OVERLAP / max(study.n_independent - 3, 1))))


def side_links(study: Study) -> np.ndarray:
    return all_linked(2) if study.is_pca else study.tested_links


def _pool(study: Study, folds: list[OuterFold], reported: np.ndarray, n_real: int) -> HeldOut:
    """One repeat, in which no sample is held out twice."""
    scored, links = np.any([fold.held_out for fold in folds], axis=0), side_links(study)
    present, sided = study.present & scored, sides_present(study) & scored
    scores, standard, dense = np.zeros((3, *reported.shape))
    sides = np.zeros(folds[0].sides.shape) if study.is_pca else standard
    for fold in folds:
        order, signs = alignment(fold, reported, n_real)
        matched = fold.scores[order] * signs
        scores[..., fold.held_out] = matched[..., fold.held_out]
        standard[..., fold.held_out] = standardised(matched, fold, study.present)
        dense[..., fold.held_out] = standardised(fold.dense, fold, study.present)
        if study.is_pca:
            deflated = np.stack(
                [new_parts(side, fold.training) for side in fold.sides.swapaxes(0, 1)], axis=1
            )
            sides[..., fold.held_out] = standardised(deflated[order] * signs, fold, sides_present(study))

    by_pair = cosines(sides, sided)
    correlation = linked_mean(by_pair, links)
    units = np.unique(study.design.units[scored], return_inverse=True)[1]
    variance, trimmed, p_value = _by_subjects(study, sides[..., scored], sided[:, scored], by_pair, units)
    critical = special.stdtrit(max(units.max(), 1), 0.975)
    margin = critical * np.sqrt(variance)
    interval = np.tanh(fisher(correlation)[:, None] + np.outer(margin, [-1, 1]))

    agreement = np.vecdot(unit_rows(standard), unit_rows(centred(reported, present, present)))
    in_both = np.minimum(agreement[:, :, None], agreement[:, None])[:, study.tested_links > 0].max(axis=1)
    if not study.is_pca:
        training = fisher(linked_mean(correlations(reported, present), links)) + margin / np.sqrt(
            FOLD_OVERLAP
        )
        interval[:n_real, 1] = _with_all_samples(interval[:, 1], agreement, np.tanh(training), links)[:n_real]

    shares = study.tested_links / study.tested_links.sum() / np.maximum(present @ present.T.astype(float), 1)
    products = np.einsum("kbi,bc,kci->ki", scores[..., scored], shares, scores[..., scored])
    covariance = products.sum(axis=1)
    by_unit = influence.by_unit(products - products.mean(axis=1, keepdims=True), units)
    error = np.sqrt(FOLD_OVERLAP * np.square(by_unit).sum(axis=1))
    return HeldOut(
        np.where(present, scores, np.nan),
        np.where(sided, sides, np.nan),
        correlation,
        interval,
        by_pair,
        covariance,
        covariance[:, None] + critical * np.outer(error, [-1, 1]),
        linked_mean(cosines(dense, present), study.tested_links),
        trimmed,
        in_both,
        p_value,
    )


def _by_subjects(
    study: Study, scores: np.ndarray, present: np.ndarray, by_pair: np.ndarray, units: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean correlation's variance on Fisher's scale, its trimmed form, and the held-out p-value."""

    def variance(left_out: np.ndarray, n_rows: int) -> np.ndarray:
        # The jackknife is noisy in a small cohort, so it may not go below what normal scores would give.
        least = 1 / max(n_rows - study.design.n_adjusted - 3, 1)
        return FOLD_OVERLAP * np.maximum(influence.jackknife_variance(left_out), least)

    pairs = side_pairs(study)
    shares = link_shares(by_pair, np.triu(side_links(study)))
    mean_left_out, trimmed = np.zeros((len(scores), units.max() + 1)), np.zeros(len(scores))
    p_value = np.ones(len(scores))
    for b, c in pairs:
        if (rows := present[b] & present[c]).any():
            first, second = scores[:, b] * rows, scores[:, c] * rows
            left_out = influence.without_each(first, second, units)
            mean_left_out += shares[:, b, c, None] * left_out
            trimmed += shares[:, b, c] * influence.trimmed_correlation(
                first[:, rows], second[:, rows], units[rows]
            )
            distance = fisher(by_pair[:, b, c]) / np.sqrt(variance(left_out, rows.sum()))
            freedom = max(len(np.unique(units[rows])) - 1, 1)
            p_value = np.minimum(p_value, len(pairs) * special.stdtr(freedom, -distance))
    return variance(mean_left_out, len(units)), trimmed, p_value


def _with_all_samples(
    upper: np.ndarray, agreement: np.ndarray, training_upper: np.ndarray, links: np.ndarray
) -> np.ndarray:
    """Raise the folds' upper limit for the reported fit, which has more samples to learn from.

    Where their scores differ, the folds' may be the noisier, which weakens a correlation by the product of
    the blocks' agreements. Half of that (in logs) is allowed, up to the training correlation's own limit.
    """
    agreement = np.clip(agreement, 1e-3, 1)
    weakening = linked_mean(agreement[:, :, None] * agreement[:, None], links)
    return np.maximum(upper, np.minimum(upper / np.sqrt(weakening), training_upper))


def standardised(scores: np.ndarray, fold: OuterFold, present: np.ndarray) -> np.ndarray:
    """The held-out part of centred scores, in standard deviations of the training part."""
    training = fold.training & present
    spread = np.sqrt(np.vecdot(scores**2, training) / np.maximum(training.sum(axis=1), 1))[..., None]
    return scores[..., fold.held_out] / np.where(spread > 0, spread, 1)
