"""A test of every feature against its component, on held-out scores that the feature had no part in.

A block's features are tested against the linked blocks' scores. For sparse PCA, each half of the features is
tested against the score of the other half.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from sparsomics import defaults
from sparsomics.fitting.final import FinalFit
from sparsomics.fitting.study import Study
from sparsomics.model_selection.novelty import dealt_sides, side_scores, sides_present
from sparsomics.solvers.alignment import unit_rows
from sparsomics.solvers.operators.block import spans
from sparsomics.solvers.operators.explicit import columns_of
from sparsomics.solvers.operators.preprocessing import KEPT
from sparsomics.solvers.operators.resamples import Resamples, resample
from sparsomics.solvers.pca.variance import new_parts
from sparsomics.validation.evidence import ComponentTests
from sparsomics.validation.held_out import alignment, side_links, standardised

_PIECE_CELLS = 2**21


class FeatureTests(NamedTuple):
    """Of one block. The figures are (components, features)."""

    features: np.ndarray  # those that passed the filters
    correlation: np.ndarray
    p_value: np.ndarray
    q_value: np.ndarray


def feature_tests(study: Study, fit: FinalFit, tests: ComponentTests) -> Iterator[FeatureTests]:
    """For each block, in the first `tests.n_dimensions` components."""
    half = dealt_sides(sparse.csr_array(fit.weights[0])) if study.is_pca else None
    scores, scored = _mean_held_out(study, fit, tests, half)
    links = side_links(study)
    partners, has_partner = links @ scores, (links > 0) @ (sides_present(study) & scored)
    for b in range(study.n_measured):
        figures = _correlate(study, b, partners[:, b], has_partner[b] & study.present[b])
        if half is not None:
            figures = np.where(half, figures, _correlate(study, b, partners[:, 1], has_partner[1]))
        features = np.flatnonzero(fit.standardisers[b].filter_reason == KEPT)
        correlation, p_value = figures[:, :, features]
        yield FeatureTests(features, correlation, p_value, benjamini_yekutieli(p_value))


def benjamini_yekutieli(p_values: np.ndarray) -> np.ndarray:
    """Q-values along the last axis, which allow for any dependence among the tests."""
    order, ranks = np.argsort(p_values, axis=-1), np.arange(1, p_values.shape[-1] + 1)
    raised = np.take_along_axis(p_values, order, axis=-1) * len(ranks) / ranks * np.sum(1 / ranks)
    q_values = np.empty_like(p_values)
    np.put_along_axis(q_values, order, np.minimum.accumulate(raised[..., ::-1], axis=-1)[..., ::-1], axis=-1)
    return q_values.clip(max=1)


def _mean_held_out(
    study: Study, fit: FinalFit, tests: ComponentTests, half: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Undeflated scores (components, sides, samples), averaged over the repeats; and who has them."""
    count, present = tests.n_dimensions, sides_present(study)
    totals, times = np.zeros((count, *present.shape)), np.zeros(study.n_samples)
    full_cohort = study.resample(study.all_rows) if study.is_pca else None
    for fold in tests.folds:
        # A feature must lie in the same half in every fold.
        sides = fold.sides if full_cohort is None else side_scores(study, full_cohort, fold.weights, half)[0]
        order, signs = alignment(fold, fit.scores, count)
        totals[..., fold.held_out] += standardised((sides[order] * signs)[:count], fold, present)
        times += fold.held_out
    return totals / np.maximum(times, 1), times > 0


def _correlate(study: Study, b: int, partner: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Correlations and p-values (2, components, features) with `partner` on `rows`.

    Each component's partner is first freed of the earlier ones'.
    """
    design, source = study.adjusted_for_depth().design, study.sources_for(study.all_rows)[b].unfiltered()
    source = replace(source, preprocessing=replace(source.preprocessing, center=True))
    sizes = np.bincount(design.units[rows])
    # Subjects count as if their samples were copies, so large ones leave fewer independent samples.
    by_subjects = rows.sum() ** 2 / max(sizes @ sizes, 1)
    n_independent = min(by_subjects, design.n_independent, rows.sum() - design.n_adjusted)
    figures = np.zeros((2, len(partner), source.n_features))
    if n_independent > 2:
        resamples = resample([source], rows[None], design.covariates, [source.single])
        figures[0][:, resamples.blocks[0].columns] = _rank_correlations(resamples, new_parts(partner * rows))
    freedom = np.maximum(n_independent - 2 - np.arange(len(partner)), 1)[:, None]
    figures[0] = figures[0].clip(-1, 1)
    figures[1] = special.betainc(freedom / 2, 0.5, 1 - figures[0] ** 2)
    return figures


def _rank_correlations(resamples: Resamples, partner: np.ndarray) -> np.ndarray:
    """(components, columns). Whichever of a feature and a partner is nearer to normal gets its normal scores.

    One normal side keeps the test valid whatever the tails of the other. A mutation would lose much by them.
    """
    (block,), (rows,) = resamples.blocks, resamples.training

    def adjusted(values: np.ndarray) -> np.ndarray:
        return unit_rows((values - values @ block.operand.right[0].T @ block.operand.left[0]) * rows)

    partner, ranked = adjusted(partner), np.zeros(partner.shape)
    ranked[:, rows] = _normal_scores(partner[:, rows])
    normality = np.vecdot(ranked, partner)[:, None]
    # A large cohort's test is valid without normal scores, and sorting every feature would be slow.
    is_large = len(rows) > defaults.LARGE_COHORT
    products = block.transposed_times(partner if is_large else adjusted(ranked), np.zeros(len(ranked), int))
    correlations = products / np.sqrt(np.where(block.squares > 0, block.squares, np.inf))
    for span in [] if is_large else spans(len(block.columns), _PIECE_CELLS // len(rows)):
        features = unit_rows(columns_of(resamples, span)[:, rows])
        scores = _normal_scores(features)
        is_nearer = np.vecdot(scores, features) > normality
        correlations[:, span] = np.where(is_nearer, partner[:, rows] @ scores.T, correlations[:, span])
    return correlations


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Of each row, with unit length. Ties are broken at random, as the samples' order may matter."""
    shuffled = np.random.default_rng(0).permutation(count := values.shape[1])
    order, scores = shuffled[values[:, shuffled].argsort(axis=1, kind="stable")], np.empty(values.shape)
    np.put_along_axis(scores, order, unit_rows(special.ndtri((np.arange(count) + 0.5) / count)), axis=1)
    return scores * values.any(axis=1, keepdims=True)
