"""All the validation of one analysis: split into tasks that can run anywhere, then weighed together."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from sparsomics.solvers.block import spans
from sparsomics.validation import joining, nested, sensitivity, significance, stability
from sparsomics.validation.progress import with_progress
from sparsomics.validation.reported import Reported
from sparsomics.validation.stability import Stability
from sparsomics.validation.study import Study

Parts = dict[tuple[str, int], Any]

_MOST_AT_ONCE = 250


@dataclass(frozen=True)
class Evidence:
    """Parts that do not apply are None: all but the sensitivity in a cohort too small to validate."""

    variations: list[sensitivity.Variation]
    folds: list[nested.OuterFold] | None = None
    held_out: nested.HeldOut | None = None
    test: significance.PermutationTest | None = None
    p_values: np.ndarray | None = None
    stability: Stability | None = None


def gather(study: Study, fit: Reported, shard: int = 0, shards: int = 1) -> Parts:
    """Run one shard's share of the tasks. The tasks are the same for any number of shards."""
    share = list(tasks(study, fit).items())[shard::shards]
    return {name: task() for name, task in with_progress(share, "validation tasks done")}


def weigh(study: Study, fit: Reported, parts: Parts) -> Evidence:
    def of(kind: str) -> list[Any]:
        return [parts[name] for name in sorted(parts) if name[0] == kind]

    variations, folds = of("sensitivity")[0], of("outer fold")
    if not study.can_validate:
        return Evidence(variations)
    test, p_values, n_holding = None, None, study.n_components
    if not study.is_pca:
        test = significance.permutation_test(np.concatenate(of("permutations")))
        p_values = component_p_values(study, test.p_value, folds, fit.scores)
        n_holding = int(significance.holding(p_values, study.plan.alpha).sum())
    held_out = nested.held_out(study, folds, fit.scores, n_holding)
    return Evidence(
        variations,
        folds,
        held_out,
        test,
        p_values,
        stability.summarise_halves(study, fit, of("halves"), n_holding),
    )


def component_p_values(
    study: Study, first: float, folds: list[nested.OuterFold], reported: np.ndarray
) -> np.ndarray:
    """A later component must be new, and must itself correlate when held out: it gets the larger p-value."""
    later = [joining.later_p_value(study, folds, reported, k) for k in range(1, study.n_components)]
    p_values = np.array([first, *later])
    held_out = nested.held_out(study, folds, reported, significance.holding(p_values, study.plan.alpha).sum())
    best = np.max([held_out.by_pair[:, b, c] for b, c in study.tested_pairs], axis=0)
    sizes = np.bincount(study.design.units[~np.isnan(held_out.scores[0, 0])])
    own = special.ndtr(-np.arctanh(np.clip(best, -0.999999, 0.999999)) / nested.fisher_error(study, sizes))
    return np.array([first, *np.maximum(p_values, own)[1:]])


def tasks(study: Study, fit: Reported) -> dict[tuple[str, int], Callable[[], Any]]:
    result: dict[tuple[str, int], Callable[[], Any]] = {}
    plan, at_once = study.plan, min(study.resamples_at_once, _MOST_AT_ONCE)
    if study.can_validate:
        for span in spans(plan.stability_pairs, max(1, min(at_once // 2, plan.stability_pairs // 2))):
            result["halves", span.start] = partial(
                stability.fit_halves, study, fit, range(span.start, span.stop)
            )
        # Permutations share one preprocessing, so more of them fit in memory.
        for span in [] if study.is_pca else spans(plan.permutations + 1, min(4 * at_once, _MOST_AT_ONCE)):
            result["permutations", span.start] = partial(
                significance.permuted_objectives, study, range(span.start, span.stop)
            )
        for index in range(min(plan.outer_folds, study.design.n_units)):
            result["outer fold", index] = partial(nested.fit_outer_fold, study, index)
    result["sensitivity", 0] = partial(sensitivity.vary, study, fit)
    return result
