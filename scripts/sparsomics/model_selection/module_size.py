"""Choose how many features a sparse PCA component keeps.

Variance rises with the count without a peak, so the rule is to maximise the variance that the features share,
divided by the square root of their number. A feature then joins while it adds at least half as much as the
average member does. For a module of like features that is its size. A pattern that fades with no edge has no
size of its own, and gets a short list.
"""

import numpy as np
from scipy import special

from sparsomics import defaults
from sparsomics.fitting.study import Study
from sparsomics.model_selection.counts import count_clear, squared_correlations
from sparsomics.solvers.alternating.state import DeflationState
from sparsomics.solvers.operators.explicit import covariances, strongest, training_columns
from sparsomics.solvers.operators.resamples import Resamples

SHORT_LIST = 25
_EDGE = 0.15  # of what a member adds
_FEWEST = 2


def worth(shares: np.ndarray, counts: np.ndarray, width: np.ndarray) -> np.ndarray:
    """The rule's measure, from shares of the variance of `width` features, less one's own share."""
    return np.maximum(shares - 1 / np.maximum(width, 1), 0) / np.sqrt(np.maximum(counts, 1))


def module_size(study: Study, state: DeflationState, scores: np.ndarray) -> np.ndarray:
    """(resamples, 1) from the `scores` of a pilot fit of `state`. A count may be 0.

    Among thousands of features, chance alone can add half as much as a weak module's members, so no more join
    than pass Benjamini–Hochberg.
    """
    most = np.clip(count_clear(*squared_correlations(study, state, scores, 0)), _FEWEST, defaults.MOST_KEPT)
    counts = np.zeros((len(scores), 1))
    for index in state.current.each:
        lone = state.current.take(np.array([index]))
        shared = _shared_variance(
            study, lone, scores[index], min(2 * most[index], defaults.MOST_KEPT + SHORT_LIST)
        )
        if len(shared) >= _FEWEST:
            count = 1 + int(np.argmax((shared / np.sqrt(np.arange(1, len(shared) + 1)))[: most[index]]))
            counts[index] = count if count <= SHORT_LIST or _has_edge(lone, shared, count) else SHORT_LIST
    return counts


def _has_edge(lone: Resamples, shared: np.ndarray, count: int) -> bool:
    """Whether the next features, half as many again, add little more than the luckiest unrelated ones."""
    n_next = min(count // 2, len(shared) - count)
    if n_next == 0:
        return True
    block, freedom = lone.blocks[0], lone.training.sum() - 1
    by_member, by_next = shared[count - 1] / count, (shared[count + n_next - 1] - shared[count - 1]) / n_next
    luck = special.ndtri(n_next / (block.n_kept[0] - count) / 4) ** 2 / freedom
    by_chance = luck * block.squares[0].sum() / block.n_kept[0] / freedom
    return bool(by_next < min(by_member / 2, by_chance + _EDGE * by_member))


def _shared_variance(study: Study, lone: Resamples, score: np.ndarray, most: int) -> np.ndarray:
    """What the first 1, 2, … features share, in the order of their covariance with the pilot's score."""
    gradient = covariances(lone, score)[0].astype(np.float64)
    sizes = np.maximum(gradient, 0) if study.method.penalty.nonnegative else np.abs(gradient)
    members = np.sort(strongest(sizes, most))
    members = members[np.argsort(-sizes[members], kind="stable")][: np.count_nonzero(sizes)]
    if not len(members):
        return np.empty(0)
    weights = gradient[members] / sizes.max()
    parts = training_columns(lone, members) * weights[:, None]
    return 2 * np.tril(parts @ parts.T, -1).sum(axis=1).cumsum() / np.square(weights).cumsum()
