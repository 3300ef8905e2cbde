"""Nested cross-validation: each outer fold is scored by a fit that was tuned without it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from sparsomics import defaults
from sparsomics.design.splits import Folds
from sparsomics.fitting import grid
from sparsomics.fitting.study import Refits, Study
from sparsomics.model_selection.held_out import FoldPredictions, predict_fold
from sparsomics.model_selection.novelty import FoldScores, side_scores
from sparsomics.model_selection.tuning import tune_sets
from sparsomics.solvers.agreement import centred
from sparsomics.solvers.alternating.singular import Accuracy
from sparsomics.solvers.alternating.state import RESAMPLE_EFFORT, THOROUGH_EFFORT, DeflationState, Effort
from sparsomics.solvers.operators.explicit import squares_by_sample
from sparsomics.solvers.operators.resamples import Resamples

# Without a penalty the start is nearly the answer, so the effort goes there.
_DENSE_EFFORT = Effort(Accuracy(1e-4, 60), 1e-4, RESAMPLE_EFFORT.max_sweeps)


@dataclass(frozen=True)
class OuterFold(FoldScores):
    values: np.ndarray  # (components, blocks) as tuned on the training rows
    weights: list[sparse.csr_array]  # for each component (1, the features of all blocks)
    dense: np.ndarray  # the scores of the same method without a penalty
    held_out_squares: float  # for sparse PCA, of the preprocessed block on the held-out rows
    n_constant: list[int]  # features of each block that are constant in the training rows
    predictions: FoldPredictions | None = None  # of an outcome, for every sample


def outer_folds(study: Study) -> Folds:
    return study.outer_folds(defaults.outer_repeats(study.design.n_units))


def fit_outer_folds(study: Study, indices: range) -> list[OuterFold]:
    folds = outer_folds(study)
    return [fold for batch in study.batches(np.array(indices)) for fold in _fit_batch(study, folds, batch)]


def _fit_batch(study: Study, folds: Folds, indices: np.ndarray) -> list[OuterFold]:
    resamples, present = study.resample(folds.training[indices]), study.present
    values, flattened, fitted = _tune_and_fit(study, resamples, indices)
    sides = side_scores(study, resamples, fitted.weights)
    baseline = replace(study, method=study.method.baseline())
    dense = baseline.refit(resamples, np.full_like(values[:, 0], np.nan), _DENSE_EFFORT)
    result = []
    for place, index in enumerate(indices):
        training, lone = folds.training[index], resamples.take(np.array([place]))
        held_out, predictions = folds.held_out[index] & lone.estimable[0], None
        weights = [component[[place]] for component in fitted.weights]
        if study.outcome is not None:
            tuned = study.settled(flattened[:, place])
            predictions = predict_fold(tuned, values[:, place], weights, training, label=1 + index)
        result.append(
            OuterFold(
                training,
                held_out,
                int(folds.repeat[index]),
                centred(fitted.scores[place], training & present, present),
                sides[place],
                values[:, place],
                weights,
                dense=centred(dense.scores[place], training & present, present),
                held_out_squares=squares_by_sample(lone)[held_out].sum() if study.is_pca else np.nan,
                n_constant=[int(block.n_constant[0]) for block in lone.blocks],
                predictions=predictions,
            )
        )
    return result


def _tune_and_fit(
    study: Study, resamples: Resamples, indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray, Refits]:
    """The values (components, folds, blocks), whether each search is flattened, and the fits."""
    state = DeflationState.begin(study.method, resamples, study.seed, THOROUGH_EFFORT)
    components = range(study.n_components)
    if any(grid.has_choice(study, k) for k in components):
        # The outer folds average over the draws of the inner ones, so those are not repeated.
        once = replace(study, plan=replace(study.plan, repeats=1))
        inner = [
            once.tuning_folds(rows, 1 + index)
            for rows, index in zip(resamples.training, indices, strict=True)
        ]
        tuned = [(*component.candidate, component.fits) for component, _ in tune_sets(study, state, inner)]
        points, searches, fits = zip(*tuned, strict=True)
        values, flattened = np.array(points), np.array(searches)
        return values, flattened, study.finish(resamples, values, fits)
    values = np.array([[grid.untuned(study, k)] * len(indices) for k in components])
    flattened = np.array([[study.method.is_flattened(k)] * len(indices) for k in components])
    return values, flattened, study.finish(resamples, values, state.fit_all(values))
