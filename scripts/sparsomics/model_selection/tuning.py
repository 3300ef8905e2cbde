"""Choose how each component is fitted, by repeated cross-validation, a component at a time.

Held-out samples choose the search and a pilot sparsity, which find the pattern. The pilot's scores then give
each block's count, and a grid gives the value that comes nearest to it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sparsomics import defaults
from sparsomics.design.splits import Folds
from sparsomics.fitting import grid
from sparsomics.fitting.progress import with_progress
from sparsomics.fitting.study import Study
from sparsomics.model_selection.counts import count_features
from sparsomics.model_selection.folds import Candidate, GridPointResult, TuningFolds
from sparsomics.model_selection.module_size import module_size, worth
from sparsomics.model_selection.novelty import FoldScores, any_pair, novelty_p_values, side_scores
from sparsomics.solvers.alternating.fits import Fits
from sparsomics.solvers.alternating.state import THOROUGH_EFFORT, DeflationState
from sparsomics.solvers.alternating.sweep import CONVERGED, EMPTY

_FEWEST_UNITS = 5
# Validation decides what holds. This level is lenient, so that whatever might hold is fitted.
_PROMISING_P = 0.2


class Tuning(NamedTuple):
    values: np.ndarray  # (components, blocks); NaN leaves a block unpenalised
    flattened: list[bool]  # for each component
    trials: list[list[GridPointResult]]  # for each component; empty if the cohort is too small to split

    def records(self, penalty: str, blocks: Sequence[str]) -> list[dict[str, Any]]:
        """A row for each grid point tried."""
        rows = []
        for k, trials in enumerate(self.trials):
            for trial in sorted(trials, key=lambda trial: np.roll(trial.candidate.packed()[0], 1).tolist()):
                (point,), (flattened,) = trial.candidate
                sizes = trial.n_selected.mean(axis=0)
                rows.append(
                    {
                        "component": k + 1,
                        "search": defaults.SEARCHES[int(flattened)],
                        **{f"{penalty}_{block}": value for block, value in zip(blocks, point, strict=False)},
                        **{f"n_selected_{block}": size for block, size in zip(blocks, sizes, strict=False)},
                        "score": trial.score.mean(),
                        "standard_error": trial.score.std(ddof=1) / np.sqrt(len(trial.score)),
                        "share_empty": (trial.status == EMPTY).mean(),
                        "share_converged": (trial.status == CONVERGED).mean(),
                        "chosen": flattened == self.flattened[k]
                        and np.array_equal(point, self.values[k], equal_nan=True),
                    }
                )
        return rows


class TunedComponent(NamedTuple):
    candidate: Candidate
    fits: Fits  # of each whole set of rows
    folds: TuningFolds  # with every point that was tried
    weights: Any  # (folds, features) of the candidate
    scores: np.ndarray  # (folds, blocks, samples)


def tune(study: Study) -> Tuning:
    """On all samples. With `study.stops_early`, the last component is the first that shows no promise."""
    if study.design.n_units < _FEWEST_UNITS:
        count = 1 if study.stops_early else study.n_components
        middle = [points[len(points) // 2] for points in (grid.diagonal(study, k) for k in range(count))]
        return Tuning(np.array(middle), [study.method.is_flattened(k) for k in range(count)], [[]] * count)
    state, tuned = study.chain(study.all_rows, THOROUGH_EFFORT), []
    for component in tune_sets(study, state, [study.tuning_folds(study.all_rows)]):
        tuned.append(component._replace(folds=list(component.folds.tried.values())))
        if study.stops_early and not _shows_promise(study, component.folds, tuned):
            break
    values = np.concatenate([component.candidate.point for component in tuned])
    flattened = [bool(component.candidate.flattened[0]) for component in tuned]
    return Tuning(values, flattened, [component.folds for component in tuned])


def tune_sets(study: Study, state: DeflationState, by_set: Sequence[Folds]) -> Iterator[TunedComponent]:
    """Tune and fit each resample of `state` on its own rows alone, with its folds in `by_set`."""
    folds = TuningFolds.of(study, by_set)
    for k in with_progress(range(study.n_components), "components tuned"):
        chosen = _choose(study, state, folds, k)
        fits, (result,) = state.fit(*chosen), folds.results([chosen])
        following, scores = folds.without(result)
        yield TunedComponent(chosen, fits, folds, result.weights, scores)
        state, folds = state.without(fits.weights, fits.scores), following


def _choose(study: Study, state: DeflationState, folds: TuningFolds, component: int) -> Candidate:
    count = state.current.count
    results = folds.results(
        [
            Candidate(np.tile(point, (count, 1)), np.full(count, flattened))
            for point, flattened in grid.candidates(study, component)
        ]
    )
    if not grid.has_choice(study, component):
        return results[0].candidate
    # Each is (candidates, sets, …).
    points, flattened = map(np.array, zip(*(result.candidate for result in results), strict=True))
    scores, emptied, sizes = (
        np.array([folds.mean(figure(result)) for result in results])
        for figure in (lambda r: r.score, lambda r: r.status == EMPTY, lambda r: r.n_selected)
    )
    if study.is_pca:
        scores = worth(scores, sizes[:, :, 0], state.current.blocks[0].n_kept.mean())
    is_sound = emptied <= emptied.min(axis=0) + 1e-9
    best = np.where(is_sound, scores, -np.inf).argmax(axis=0)
    pilot = Candidate(points[best, state.current.each], flattened[best, state.current.each])
    counts, values = _counts(study, state, pilot), np.empty_like(pilot.point)
    for index, usable in enumerate((is_sound & (flattened == pilot.flattened)).T):
        # Where no feature stands out, the pilot's size is as good as any.
        wanted = np.where(counts[index] > 0, counts[index], sizes[best[index], index])
        values[index] = grid.nearest(study, points[usable, index], sizes[usable, index], wanted)
    return Candidate(values, pilot.flattened)


def _counts(study: Study, state: DeflationState, pilot: Candidate) -> np.ndarray:
    """(sets, blocks), each counted in the blocks that its pilot searches."""
    counts = np.zeros((state.current.count, len(study.sources)))
    for flattened in np.unique(pilot.flattened):
        searched = state.flattened if flattened else state
        scores = searched.fit(pilot.point, False).scores
        found = (module_size if study.is_pca else count_features)(study, searched, scores)
        counts[pilot.flattened == flattened] = found[pilot.flattened == flattened]
    return counts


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
