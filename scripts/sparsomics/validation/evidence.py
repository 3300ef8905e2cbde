"""All the validation of one analysis: split into tasks that can run anywhere, then weighed together."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from sparsomics.design.permutation import permutation_scheme
from sparsomics.fitting.final import FinalFit
from sparsomics.fitting.progress import with_progress
from sparsomics.fitting.study import Study
from sparsomics.solvers.alternating.sweep import EMPTY
from sparsomics.solvers.operators.block import spans
from sparsomics.validation import links, nested, sensitivity, significance, stability
from sparsomics.validation.stability import Stability

Parts = dict[tuple[str, int], Any]

_MOST_AT_ONCE = 250
# The permutations' short fits can miss a pattern that the outer folds find. The held-out test may then
# decide, at this multiple of its p-value, which adds a hundredth to the error rate.
_HELD_OUT_PRICE = 100


@dataclass(frozen=True)
class Evidence:
    """Parts that do not apply are None: all but the sensitivity in a cohort too small to validate."""

    variations: list[sensitivity.Variation]
    folds: list[nested.OuterFold] | None = None
    held_out: nested.HeldOut | None = None
    test: significance.PermutationTest | None = None
    p_values: np.ndarray | None = None
    stability: Stability | None = None


def run_tasks(study: Study, fit: FinalFit, shard: int = 0, shards: int = 1) -> Parts:
    """Run one shard's share of the tasks. The tasks are the same for any number of shards."""
    share = list(tasks(study, fit).items())[shard::shards]
    return {name: task() for name, task in with_progress(share, "validation tasks done")}


def summarise_validation(study: Study, fit: FinalFit, parts: Parts) -> Evidence:
    variations, folds = parts["sensitivity", 0], _of(parts, "outer fold")
    if not study.can_validate:
        return Evidence(variations)
    test, p_values, n_holding = None, None, study.n_components
    if not study.is_pca:
        test, p_values = component_tests(study, fit, parts)
        n_holding = int(significance.holding(p_values, study.plan.alpha).sum())
    held_out = nested.held_out(study, folds, fit.scores, n_holding)
    return Evidence(
        variations,
        folds,
        held_out,
        test,
        p_values,
        stability.summarise_halves(study, fit, _of(parts, "halves"), n_holding),
    )


def component_tests(
    study: Study, fit: FinalFit, parts: Parts
) -> tuple[significance.PermutationTest | None, np.ndarray]:
    """The first component's permutation test, if the design allows one, and every component's p-value.

    A later component must be new, and must itself correlate when held out: it gets the larger p-value. So
    does the first, where permutation might only detect that the same samples are noisy in both blocks.
    """
    folds, objectives = _of(parts, "outer fold"), _of(parts, "permutations")
    test = significance.permutation_test(np.concatenate(objectives)) if objectives else None
    later = [links.later_p_value(study, folds, fit.scores, k) for k in range(1, study.n_components)]
    if test is None:
        first = 0.0
    else:
        alone = _HELD_OUT_PRICE * nested.held_out(study, folds, fit.scores, 0).p_value[0]
        first = min(test.p_value, max(alone, 1 / len(test.statistics)))
    p_values = np.array([first, *later])
    n_matched = significance.holding(p_values, study.plan.alpha).sum()
    with_held_out = np.maximum(p_values, nested.held_out(study, folds, fit.scores, n_matched).p_value)
    if test and not parts["shared noise level", 0]:
        with_held_out[0] = first
    return test, np.where(fit.status == EMPTY, 1.0, with_held_out)


def _of(parts: Parts, kind: str) -> list[Any]:
    return [parts[name] for name in sorted(parts) if name[0] == kind]


def tasks(study: Study, fit: FinalFit) -> dict[tuple[str, int], Callable[[], Any]]:
    result: dict[tuple[str, int], Callable[[], Any]] = {}
    plan, at_once = study.plan, min(study.resamples_at_once, _MOST_AT_ONCE)
    if study.can_validate:
        for span in spans(plan.stability_pairs, max(1, min(at_once // 2, plan.stability_pairs // 2))):
            result["halves", span.start] = partial(
                stability.fit_halves, study, fit, range(span.start, span.stop)
            )
        if not study.is_pca and permutation_scheme(study.design).is_enough:
            # Permutations share one preprocessing, so more of them fit in memory.
            for span in spans(plan.permutations + 1, min(4 * at_once, _MOST_AT_ONCE)):
                result["permutations", span.start] = partial(
                    significance.permuted_objectives, study, range(span.start, span.stop)
                )
            result["shared noise level", 0] = partial(significance.shares_noise_level, study)
        for index in range(len(study.outer_folds().training)):
            result["outer fold", index] = partial(nested.fit_outer_fold, study, index)
    result["sensitivity", 0] = partial(sensitivity.vary, study, fit)
    return result
