"""Whether a component adds a dimension to the earlier ones, judged on samples that its fit has not seen.

When one factor spans more features than are kept, deflation leaves some of it, and the next component finds
it again. The cross-covariance of two sides' scores, up to that component, is then singular. The sides are
the linked blocks or, for sparse PCA, two halves of the selected features.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from sparsomics import defaults
from sparsomics.fitting.study import Study
from sparsomics.solvers.agreement import centred, match_scores
from sparsomics.solvers.operators.resamples import Resamples

# Each pair of samples meets twice in cross-validation, once in each role. Without signal, that doubles the
# variance of a statistic pooled over the folds; with signal the factor is smaller, so this is cautious.
FOLD_OVERLAP = 2.0

Pair = tuple[int, int]
# The p-value that the last of some components shares something in a pair that the others do not.
NoveltyTest = Callable[[list[int], Pair], float]


@dataclass(frozen=True)
class FoldScores:
    """Scores are less their training means, and zero where a sample lacks the block."""

    training: np.ndarray
    held_out: np.ndarray
    repeat: int
    scores: np.ndarray  # (components, blocks, samples)
    # (components, sides, samples) without deflation, so that no side's score borrows from another's
    sides: np.ndarray


def side_pairs(study: Study) -> list[Pair]:
    return study.tested_pairs or [(0, 1)]


def sides_present(study: Study) -> np.ndarray:
    """(sides, samples)."""
    return study.present[[0, 0]] if study.is_pca else study.present


def dealt_sides(weights: sparse.csr_array) -> np.ndarray:
    """(features,) true for one half. Each component (a row) deals out its new features, heaviest first."""
    side = np.arange(weights.shape[1]) % 2 == 0
    is_dealt = np.zeros(len(side), bool)
    for start, stop in zip(weights.indptr[:-1], weights.indptr[1:], strict=True):
        features, sizes = weights.indices[start:stop], np.abs(weights.data[start:stop]).round(6)
        lean = sizes @ (is_dealt[features] * np.where(side[features], 1, -1))
        features = features[np.argsort(-sizes, kind="stable")]
        new = features[~is_dealt[features]]
        side[new], is_dealt[new] = np.arange(len(new)) % 2 == (lean > 0), True
    return side


def side_scores(
    study: Study, resamples: Resamples, weights: Sequence[sparse.csr_array], side: np.ndarray | None = None
) -> np.ndarray:
    """(resamples, components, sides, samples) from each component's weights (resamples, features).

    For sparse PCA, `side` divides the features; by default each resample's own weights do.
    """
    if study.is_pca and side is None:
        stacked = sparse.vstack(weights, format="csr")
        side = np.array([dealt_sides(stacked[index :: resamples.count]) for index in resamples.each])
    masks = [None] if side is None else [side, ~side]
    by_component = [
        np.concatenate(
            [
                resamples.scores(study.parted(resamples, joined if mask is None else joined * mask))
                for mask in masks
            ],
            axis=1,
        )
        for joined in weights
    ]
    return centred(
        np.stack(by_component, axis=1),
        resamples.training[:, None, None] & sides_present(study),
        sides_present(study),
    )


def novelty_p_values(
    study: Study, folds: Sequence[FoldScores], reference: np.ndarray, n_matched: int = 0
) -> np.ndarray:
    """(components, pairs of sides) for the components of the `reference` scores. NaN where untestable.

    Folds may find components of like strength in another order. So the components up to the one under test,
    or the first `n_matched`, are matched to the reference among themselves.
    """
    present, pairs = sides_present(study), side_pairs(study)
    orders: dict[int, list[np.ndarray]] = {}

    def test(components: list[int], pair: Pair) -> float:
        if study.outcome is not None and len(components) > study.outcome.n_directions:
            return np.nan
        count = max(components[-1] + 1, n_matched)
        if count not in orders:
            orders[count] = [
                match_scores(reference[:count], fold.scores[:count])[0]
                if len(pairs) > 1
                else np.arange(count)
                for fold in folds
            ]
        totals = np.zeros((1 + max(fold.repeat for fold in folds), 2))
        for fold, order in zip(folds, orders[count], strict=True):
            rows = fold.held_out & present[pair[0]] & present[pair[1]]
            units = study.design.units[rows]
            # Training supplied the means, so only the components themselves cost freedom.
            if (freedom := len(np.unique(units)) - len(components)) > 0:
                first, second = (fold.sides[order[components], side][:, rows] for side in pair)
                totals[fold.repeat] += (
                    np.sqrt(freedom) * novelty_score(first, second, units, freedom),
                    freedom,
                )
        sums, freedoms = totals[totals[:, 1] > 0].T
        return float(special.ndtr(-np.mean(sums / np.sqrt(FOLD_OVERLAP * freedoms)))) if len(sums) else np.nan

    return pair_p_values(test, pairs, len(reference), study.plan.alpha)


def pair_p_values(
    test: NoveltyTest, pairs: Sequence[Pair], n_components: int, alpha: float = defaults.ALPHA
) -> np.ndarray:
    """(components, pairs). A component must be new beside the earlier ones that joined the same pair.

    One that joined other blocks is noise to this pair, and would hide whatever comes after it.
    """
    p_values = np.full((n_components, len(pairs)), np.nan)
    joined = np.zeros(p_values.shape, bool)
    for k in range(n_components):
        p_values[k] = [
            test([*np.flatnonzero(joined[:k, j]).tolist(), k], pair) for j, pair in enumerate(pairs)
        ]
        joined[k] = p_values[k] <= max(alpha, np.fmin.reduce(p_values[k]))
    return p_values


def any_pair(p_values: np.ndarray) -> float:
    """Bonferroni's p-value for at least one of the pairs that could be tested."""
    tested = p_values[~np.isnan(p_values)]
    return min(float(tested.min()) * len(tested), 1.0) if len(tested) else np.nan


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
