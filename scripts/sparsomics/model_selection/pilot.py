"""From the candidates that the folds have tried to a pilot fit, and from its scores to the sparsity."""

from collections.abc import Sequence

import numpy as np

from sparsomics.fitting import grid
from sparsomics.fitting.study import Study
from sparsomics.model_selection.counts import count_features
from sparsomics.model_selection.folds import Candidate, GridPointResult, TuningFolds
from sparsomics.model_selection.module_size import module_size, worth
from sparsomics.solvers.alternating.general import batch_of
from sparsomics.solvers.alternating.state import DeflationState
from sparsomics.solvers.alternating.sweep import EMPTY

_MIDDLING_SIZE = 25


def measures(study: Study, folds: TuningFolds, results: Sequence[GridPointResult]) -> np.ndarray:
    """(candidates, folds): what ranks them on held-out samples."""
    scores = np.array([result.score for result in results])
    if not study.is_pca:
        return scores
    sizes = np.array([result.n_selected[:, 0] for result in results])
    return worth(
        scores, sizes, np.concatenate([batch.state.current.blocks[0].n_kept for batch in folds.batches])
    )


def best_of(study: Study, folds: TuningFolds, results: Sequence[GridPointResult]) -> Candidate:
    """In each set, among those that emptied the fewest folds."""
    means = folds.mean(measures(study, folds, results).T).T
    return _picked(results, np.where(_is_sound(folds, results), means, -np.inf).argmax(axis=0))


def choose_pilot(study: Study, folds: TuningFolds, results: Sequence[GridPointResult]) -> Candidate:
    """Between blocks, a middling size if it will do: one feature or a hundred would win by chance."""
    if study.is_pca:
        return best_of(study, folds, results)
    sizes = [result.n_selected[:, : study.n_measured].mean(axis=0).clip(1) for result in results]
    order = np.argsort(np.abs(np.log(np.divide(sizes, _MIDDLING_SIZE))).sum(axis=1), kind="stable")
    return first_adequate(folds, [results[place].candidate for place in order])


def first_adequate(folds: TuningFolds, candidates: Sequence[Candidate]) -> Candidate:
    """In each set, the first with at least half the best held-out correlation, and within two errors."""
    results = folds.results(candidates)
    scores = np.where(_is_sound(folds, results), [folds.mean(result.score) for result in results], -np.inf)
    best, n_samples = scores.max(axis=0), folds.mean(np.sum(folds.folds, axis=(0, 2)))
    margin = np.minimum(2 * (1 - best**2).clip(0) / np.sqrt(n_samples), np.abs(best) / 2)
    return _picked(results, (scores >= best - margin).argmax(axis=0))


def _picked(results: Sequence[GridPointResult], places: np.ndarray) -> Candidate:
    parts = zip(*(result.candidate for result in results), strict=True)
    return Candidate(*(np.array(part)[places, np.arange(len(places))] for part in parts))


def settle(
    study: Study,
    state: DeflationState,
    folds: TuningFolds,
    results: Sequence[GridPointResult],
    pilot: Candidate,
) -> np.ndarray:
    """The values (sets, blocks) that come nearest to the counts which the pilot's scores give."""
    counts = _counts(study, state, pilot)
    # Where no feature stands out, the pilot's size is as good as any.
    counts = np.where(counts > 0, counts, _sizes(folds, folds.results([pilot]))[0])
    return nearest_values(study, folds, results, pilot.flattened, counts)


def nearest_values(
    study: Study,
    folds: TuningFolds,
    results: Sequence[GridPointResult],
    flattened: np.ndarray,
    counts: np.ndarray,
) -> np.ndarray:
    """For each set, from the `results` of its own search."""
    points, searches = map(np.array, zip(*(result.candidate for result in results), strict=True))
    sizes, is_alike = _sizes(folds, results), searches == flattened
    is_usable = is_alike & _is_sound(folds, results)
    is_usable |= is_alike & ~is_usable.any(axis=0)
    return np.array(
        [
            grid.nearest(study, points[usable, index], sizes[usable, index], counts[index])
            for index, usable in enumerate(is_usable.T)
        ]
    )


def _sizes(folds: TuningFolds, results: Sequence[GridPointResult]) -> np.ndarray:
    return np.array([folds.mean(result.n_selected) for result in results])


def _is_sound(folds: TuningFolds, results: Sequence[GridPointResult]) -> np.ndarray:
    emptied = np.array([folds.mean(result.status == EMPTY) for result in results])
    return emptied <= emptied.min(axis=0) + 1e-9


def _counts(study: Study, state: DeflationState, pilot: Candidate) -> np.ndarray:
    """(sets, blocks), each counted in the blocks that its pilot searches."""
    counts = np.zeros((state.current.count, len(study.sources)))
    for flattened in np.unique(pilot.flattened):
        searched = state.flattened if flattened else state
        scores = searched.fit(pilot.point, False).scores
        found = (module_size if study.is_pca else count_features)(study, searched, scores)
        for index in np.flatnonzero(pilot.flattened == flattened).tolist():
            counts[index] = _recounted(searched, index, pilot.point[index], scores[index], found[index])
    return counts


def _recounted(
    state: DeflationState, index: int, point: np.ndarray, scores: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """One resample's counts (blocks,), as the point's structure would have them."""
    method, resamples, lone, counts = state.method, state.current, np.array([index]), counts.copy()
    for penalty in method.structure_at(method.strengths(point)) if method.is_structured(point) else []:
        for b in penalty.blocks:
            target = method.links[b] @ scores * resamples.row_weights[lone]
            gradient = resamples.blocks[b].transposed_times(target, lone)
            counts[[b]] = penalty.recount(
                counts[[b]], gradient, batch_of(resamples, method, b, lone, point[[b]])
            )
    return counts
