"""Which pairs of blocks a component joins, judged on samples that the fit has not seen."""

from collections.abc import Callable, Sequence

import numpy as np

from sparsomics import defaults
from sparsomics.fitting.study import Study
from sparsomics.solvers.agreement import score_similarity
from sparsomics.solvers.alignment import match_similarity
from sparsomics.validation import nested

Pair = tuple[int, int]
# The p-value that the last of some components shares something in a pair that the others do not.
NoveltyTest = Callable[[list[int], Pair], float]


def pair_p_values(test: NoveltyTest, pairs: Sequence[Pair], n_components: int) -> np.ndarray:
    """(components, pairs). A component must be new beside the earlier ones that joined the same pair.

    One that joined other blocks is noise to this pair, and would hide whatever comes after it.
    """
    p_values = np.full((n_components, len(pairs)), np.nan)
    for k, index in np.ndindex(p_values.shape):
        earlier = np.flatnonzero(p_values[:k, index] <= defaults.ALPHA).tolist()
        p_values[k, index] = test([*earlier, k], pairs[index])
    return p_values


def held_out_p_values(
    study: Study, folds: list[nested.OuterFold], reported: np.ndarray, n_components: int
) -> np.ndarray:
    """(components, tested pairs) for the first components of the `reported` scores.

    Folds may find components of like strength in another order, so these are matched among themselves.
    """
    leading = slice(n_components)
    orders = [match_similarity(score_similarity(reported[leading], own.scores[leading]))[0] for own in folds]

    def test(components: list[int], pair: Pair) -> float:
        chosen = [
            fold._replace(direct=fold.direct[order[components, None], list(pair)])
            for fold, order in zip(folds, orders, strict=True)
        ]
        return nested.novelty_p_value(study, chosen, len(components) - 1, (0, 1))

    return pair_p_values(test, study.tested_pairs, n_components)


def later_p_value(study: Study, folds: list[nested.OuterFold], reported: np.ndarray, component: int) -> float:
    """Whether a later component (from 0) is new. NaN beyond the dimensions that an outcome has."""
    if study.outcome is not None and component >= study.outcome.n_directions:
        return np.nan
    if len(study.tested_pairs) == 1:
        return nested.novelty_p_value(study, folds, component, study.tested_pairs[0])
    return any_pair(held_out_p_values(study, folds, reported, component + 1)[component])


def any_pair(p_values: np.ndarray) -> float:
    """Bonferroni's p-value for at least one of the pairs that could be tested."""
    tested = p_values[~np.isnan(p_values)]
    return min(float(tested.min()) * len(tested), 1.0) if len(tested) else np.nan
