"""Choose a component's structure, once its plain fit has been tuned.

The strengths are searched one at a time on held-out samples, at a pilot sparsity. Structure that can be
off must earn its place: see `_is_worthwhile`. The structured pilot's scores then give the counts.
"""

from collections.abc import Sequence

import numpy as np

from sparsomics.fitting import grid
from sparsomics.fitting.study import Study
from sparsomics.model_selection.folds import Candidate, GridPointResult, TuningFolds
from sparsomics.model_selection.pilot import best_of, measures, settle
from sparsomics.solvers.alternating.state import DeflationState

_SHARE_OF_PLAIN = 0.9


def choose_structure(
    study: Study, state: DeflationState, folds: TuningFolds, component: int, plain: Candidate
) -> Candidate:
    """`plain` is the choice without structure, among the candidates that `folds` has tried."""
    options, count = [penalty.candidates[component] for penalty in study.method.structure], len(plain.point)
    strengths = np.tile(grid.middle_strengths(study, component), (count, 1))
    if not grid.has_choice(study, component):
        return plain._replace(point=grid.with_strengths(study, plain.point, strengths))

    plain_results, points = list(folds.tried.values()), grid.diagonal(study, component)
    # A plain fit that has missed the pattern keeps next to nothing.
    middle, density = points[len(points) // 2], study.method.penalty.density
    values = plain.point[:, : len(middle)]
    values = np.where(density(values) > density(middle), values, middle)
    searches = [np.full(count, False), np.full(count, True)] if study.chooses_search else [plain.flattened]
    for column in [column for column, choices in enumerate(options) if len(choices) > 1] or [0]:
        varied = np.arange(len(options)) == column
        candidates = [
            Candidate(grid.with_strengths(study, values, np.where(varied, choice, strengths)), search)
            for choice in options[column]
            for search in searches
        ]
        results, n_off = folds.results(candidates), len(searches) * int(np.isnan(options[column][0]))
        on, off = results[n_off:] or results, results[:n_off] or results
        pilot = best_of(study, folds, on).where(
            _is_worthwhile(study, folds, on, off), best_of(study, folds, off)
        )
        strengths = study.method.strengths(pilot.point)

    is_structured = ~np.isnan(strengths).all(axis=1)
    if all(np.isnan(choices[0]) for choices in options):
        rivals = folds.results([plain]) if study.is_pca else plain_results
        is_structured &= _is_worthwhile(study, folds, folds.results([pilot]), rivals)
    if not is_structured.any():
        return plain
    point = grid.with_strengths(study, settle(study, state, folds, plain_results, pilot), strengths)
    return pilot._replace(point=point).where(is_structured, plain)


def _is_worthwhile(
    study: Study, folds: TuningFolds, ours: Sequence[GridPointResult], theirs: Sequence[GridPointResult]
) -> np.ndarray:
    """(sets,) whether the best of `ours`, with structure, is preferred to the best of `theirs`, without.

    Held-out correlation is noisy and slow to fall under a wrong structure, so it must win by its error.
    Variance falls at once under a wrong one and a little under a right one, so it need only come close.
    """

    def by_fold(results: Sequence[GridPointResult]) -> np.ndarray:
        measured = measures(study, folds, results)
        best = folds.mean(measured.T).argmax(axis=1)
        return measured[best[folds.owner], np.arange(len(folds.owner))]

    if study.is_pca:
        return folds.mean(by_fold(ours) - _SHARE_OF_PLAIN * by_fold(theirs)) > 0
    gains = by_fold(ours) - by_fold(theirs)
    mean, freedom = folds.mean(gains), np.maximum(np.bincount(folds.owner) - 1, 1)
    return mean > np.sqrt(folds.mean((gains - mean[folds.owner]) ** 2) / freedom)
