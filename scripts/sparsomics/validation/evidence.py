"""All the validation of one analysis: split into tasks that can run anywhere, then summarised together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sparsomics import defaults
from sparsomics.fitting.final import FinalFit
from sparsomics.fitting.permuting import can_permute
from sparsomics.fitting.progress import with_progress
from sparsomics.fitting.study import Study
from sparsomics.model_selection.novelty import any_pair, novelty_p_values
from sparsomics.solvers.alternating.sweep import EMPTY
from sparsomics.solvers.operators.block import spans
from sparsomics.validation import nested, sensitivity, significance
from sparsomics.validation.held_out import HeldOut, held_out
from sparsomics.validation.significance import FIRST_PERMUTATIONS, PermutationTest, holding
from sparsomics.validation.stability import Stability, fit_halves, summarise_halves

Parts = dict[tuple[str, int], Any]
Tasks = dict[tuple[str, int], Callable[[], Any]]

_MOST_AT_ONCE = 225


class ComponentTests(NamedTuple):
    folds: list[nested.OuterFold]
    held_out: HeldOut
    permutations: PermutationTest | None
    p_values: np.ndarray  # that each component adds no dimension to the earlier ones
    n_dimensions: int  # the components that pass, in order, before any correction across analyses


@dataclass(frozen=True)
class Evidence:
    """A cohort too small to validate has only the sensitivity."""

    variations: list[sensitivity.Variation]
    tests: ComponentTests | None = None
    stability: Stability | None = None

    @property
    def folds(self) -> list[nested.OuterFold]:
        return self.tests.folds if self.tests else []

    @property
    def held_out(self) -> HeldOut | None:
        return self.tests.held_out if self.tests else None


def run_tasks(study: Study, fit: FinalFit, shard: int = 0, shards: int = 1) -> Parts:
    """Run one shard's share of the tasks. The tasks are the same for any number of shards."""
    share = list(tasks(study, fit).items())[shard::shards]
    return {name: task() for name, task in with_progress(share, "validation tasks done")}


def summarise_validation(study: Study, fit: FinalFit, parts: Parts) -> Evidence:
    study, variations = study.settled(fit.flattened), parts["sensitivity", 0]
    if not study.can_validate:
        return Evidence(variations)
    tests = component_tests(study, fit, parts)
    return Evidence(variations, tests, summarise_halves(study, fit, _of(parts, "halves"), tests.n_dimensions))


def component_tests(study: Study, fit: FinalFit, parts: Parts) -> ComponentTests:
    """A component must be new, and must correlate when held out: it gets the larger of the two p-values.

    For the first, the permutation test of the blocks takes their place wherever it was made.
    """
    folds, measures = (
        [fold for part in _of(parts, "outer folds") for fold in part],
        _of(parts, "permutations"),
    )
    test = significance.permutation_test(np.concatenate(measures)) if measures else None

    def combined(*p_values: np.ndarray) -> tuple[np.ndarray, int]:
        largest = np.max(p_values, axis=0)
        largest[0] = test.p_value if test else largest[0]
        largest[fit.status == EMPTY] = 1
        return largest, int(holding(largest, study.plan.alpha).sum())

    novelty = np.array([any_pair(by_pair) for by_pair in novelty_p_values(study, folds, fit.scores)])
    pooled = held_out(study, folds, fit.scores, n_real=combined(novelty)[1])
    return ComponentTests(folds, pooled, test, *combined(novelty, pooled.p_value))


def _of(parts: Parts, kind: str) -> list[Any]:
    return [parts[name] for name in sorted(parts) if name[0] == kind]


def tasks(study: Study, fit: FinalFit) -> Tasks:
    # The outer folds choose their own searches, as they do their own sparsity.
    untuned, study = replace(study, n_components=len(fit.values)), study.settled(fit.flattened)
    result: Tasks = {}
    if study.can_validate:
        n_pairs, n_folds = study.plan.stability_pairs, len(nested.outer_folds(study).training)
        at_once = min(study.resamples_at_once, _MOST_AT_ONCE)
        fit_folds, folds_at_once = partial(nested.fit_outer_folds, untuned), at_once // (study.plan.folds + 1)
        result |= _split(
            "halves", partial(fit_halves, study, fit), range(n_pairs), min(at_once, n_pairs) // 2
        )
        result |= _split("outer folds", fit_folds, range(n_folds), folds_at_once)
        result |= permutation_tasks(study)
    return result | {("sensitivity", 0): partial(sensitivity.vary, study, fit)}


def permutation_tasks(study: Study) -> Tasks:
    if study.is_pca or study.design.n_independent > defaults.LARGE_COHORT or not can_permute(study):
        return {}
    measures, indices = significance.Permutations(study).measures, range(study.plan.permutations + 1)
    first = _split("permutations", measures, indices[:FIRST_PERMUTATIONS], FIRST_PERMUTATIONS)
    return first | _split("permutations", measures, indices[FIRST_PERMUTATIONS:], _MOST_AT_ONCE)


def _split(kind: str, task: Callable[[range], Any], indices: range, size: int) -> Tasks:
    parts = (indices[span] for span in spans(len(indices), max(size, 1)))
    return {(kind, part.start): partial(task, part) for part in parts}
