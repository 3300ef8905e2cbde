"""Choose how each component is fitted, by repeated cross-validation, a component at a time.

In each search, held-out samples choose a pilot sparsity, which finds the pattern. The pilot's scores give
each block's count, and a grid the value that comes nearest to it. The counts, and then the plain search,
stand unless they predict clearly worse than the best.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sparsomics import defaults
from sparsomics.design.splits import Folds
from sparsomics.fitting import grid
from sparsomics.fitting.progress import with_progress
from sparsomics.fitting.study import Study
from sparsomics.model_selection.folds import Candidate, GridPointResult, TuningFolds
from sparsomics.model_selection.novelty import FoldScores, any_pair, novelty_p_values, side_scores
from sparsomics.model_selection.pilot import choose_pilot, first_adequate, nearest_values, settle
from sparsomics.model_selection.structure import choose_structure
from sparsomics.solvers.alternating.fits import Fits
from sparsomics.solvers.alternating.state import THOROUGH_EFFORT, DeflationState
from sparsomics.solvers.alternating.sweep import CONVERGED, EMPTY
from sparsomics.solvers.method import Method

_FEWEST_UNITS = 5
# Validation decides what holds. This level is lenient, so that whatever might hold is fitted.
_PROMISING_P = 0.2


class Tuning(NamedTuple):
    values: np.ndarray  # (components, blocks); NaN leaves a block unpenalised
    flattened: list[bool]  # for each component
    grid_results: list[list[GridPointResult]]  # for each component; empty if the cohort is too small to split

    def records(self, method: Method, blocks: Sequence[str]) -> list[dict[str, Any]]:
        """A row for each grid point tried."""
        rows, penalty = [], method.penalty.name
        settings = ["_".join([each.name, *(blocks[b] for b in each.blocks)]) for each in method.structure]
        for k, grid_results in enumerate(self.grid_results):
            for result in sorted(
                grid_results, key=lambda result: np.roll(result.candidate.packed()[0], 1).tolist()
            ):
                (point,), (flattened,) = result.candidate
                sizes = result.n_selected.mean(axis=0)
                rows.append(
                    {
                        "component": k + 1,
                        "search": defaults.SEARCHES[int(flattened)],
                        **{f"{penalty}_{block}": value for block, value in zip(blocks, point, strict=False)},
                        **dict(zip(settings, method.strengths(point), strict=True)),
                        **{f"n_selected_{block}": size for block, size in zip(blocks, sizes, strict=False)},
                        "score": result.score.mean(),
                        "standard_error": result.score.std(ddof=1) / np.sqrt(len(result.score)),
                        "share_empty": (result.status == EMPTY).mean(),
                        "share_converged": (result.status == CONVERGED).mean(),
                        "chosen": flattened == self.flattened[k]
                        and np.array_equal(point, self.values[k], equal_nan=True),
                    }
                )
        return rows


class TunedComponent(NamedTuple):
    candidate: Candidate
    fits: Fits  # of each whole set of rows
    grid_results: list[GridPointResult]
    weights: Any  # (folds, features) of the candidate
    scores: np.ndarray  # (folds, blocks, samples)


def tune(study: Study, *, keeps_unpromising: bool = True) -> Tuning:
    """On all samples. `study.stops_early` ends it at the first component that shows no promise."""
    if study.design.n_units < _FEWEST_UNITS:
        count = 1 if study.stops_early else study.n_components
        middle = [grid.untuned(study, k) for k in range(count)]
        return Tuning(np.array(middle), [study.method.is_flattened(k) for k in range(count)], [[]] * count)
    state, tuned = study.begin_deflation(study.all_rows, THOROUGH_EFFORT), []
    for component, folds in tune_sets(study, state, [study.tuning_folds(study.all_rows)]):
        tuned.append(component)
        if study.stops_early and not _shows_promise(study, folds, tuned):
            tuned = tuned if keeps_unpromising else tuned[:-1] or tuned
            break
    values = np.concatenate([component.candidate.point for component in tuned])
    flattened = [bool(component.candidate.flattened[0]) for component in tuned]
    return Tuning(values, flattened, [component.grid_results for component in tuned])


def tune_sets(
    study: Study, state: DeflationState, by_set: Sequence[Folds]
) -> Iterator[tuple[TunedComponent, TuningFolds]]:
    """Tune and fit each resample of `state` on its own rows alone, with its folds in `by_set`."""
    folds, structure = TuningFolds.of(study, by_set), study.method.structure
    is_tied = any(penalty.ties_components for penalty in structure)
    shared = _choose_for_all(study, state, by_set, folds) if is_tied else None
    for k in with_progress(range(study.n_components), "components tuned"):
        chosen = shared or _choose(study, state, folds, k)
        if structure and not shared:
            chosen = choose_structure(study, state, folds, k, chosen)
        fits, (result,) = state.fit(*chosen), folds.results([chosen])
        following, scores = folds.without(result)
        yield TunedComponent(chosen, fits, list(folds.tried.values()), result.weights, scores), folds
        state, folds = state.without(fits.weights, fits.scores), following


def _choose(study: Study, state: DeflationState, folds: TuningFolds, component: int) -> Candidate:
    count = state.current.count
    results = folds.results(
        [
            Candidate(
                grid.with_strengths(study, np.tile(point, (count, 1)), np.nan), np.full(count, flattened)
            )
            for point, flattened in grid.candidates(study, component)
        ]
    )
    if not grid.has_choice(study, component):
        return results[0].candidate
    finalists = []
    for flattened in sorted({result.candidate.flattened[0] for result in results}):
        tried = [result for result in results if result.candidate.flattened[0] == flattened]
        pilot = choose_pilot(study, folds, tried)
        counted = Candidate(settle(study, state, folds, results, pilot), pilot.flattened)
        if study.is_pca:  # variance always rises with the count, so it cannot overrule it
            return counted
        finalists.append(first_adequate(folds, [counted, pilot]))
    return first_adequate(folds, finalists)


def _choose_for_all(
    study: Study, state: DeflationState, by_set: Sequence[Folds], folds: TuningFolds
) -> Candidate:
    """A shared panel is as large as what the components select together when they are tuned one by one."""
    count, flattened = state.current.count, np.full(state.current.count, study.method.is_flattened(0))
    points = grid.with_strengths(study, grid.fixed_points(study, 0), grid.middle_strengths(study, 0))
    results = folds.results([Candidate(np.tile(point, (count, 1)), flattened) for point in points])
    if len(results) == 1:
        return results[0].candidate
    method, automatic = study.method.counting(), [None] * study.n_measured
    free = replace(study, method=method, grid=[*automatic, *study.grid[study.n_measured :]])
    by_block = zip(
        *(tuned.fits.weights for tuned, _ in tune_sets(free, replace(state, method=method), by_set)),
        strict=True,
    )
    counts = np.column_stack([np.any(weights, axis=0).sum(axis=1) for weights in by_block])
    return Candidate(nearest_values(study, folds, results, flattened, counts), flattened)


def _shows_promise(study: Study, folds: TuningFolds, tuned: list[TunedComponent]) -> bool:
    """Whether the last component seems new in the tuning folds."""
    sides = np.concatenate(
        [
            side_scores(study, batch.state.undeflated, [each.weights[batch.places] for each in tuned])
            for batch in folds.batches
        ]
    )
    held_out = np.concatenate([batch.held_out for batch in folds.batches])
    scores = np.stack([component.scores for component in tuned], axis=1)
    columns = zip(folds.folds.training, held_out, folds.folds.repeat, scores, sides, strict=True)
    reference = np.array([component.fits.scores[0, :, : study.n_samples] for component in tuned])
    p_values = novelty_p_values(study, [FoldScores(*fold) for fold in columns], reference)
    return any_pair(p_values[-1]) <= _PROMISING_P
