"""The reported fit of any study. Sparse PCA has several ways to it, by its options and the block's shape."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparsomics.fitting import covariance
from sparsomics.fitting.final import FinalFit, fit_final
from sparsomics.fitting.full_data import Components, FullData, lone_starts, record_starts
from sparsomics.fitting.study import Study
from sparsomics.solvers.alignment import unit_rows
from sparsomics.solvers.alternating.singular import Accuracy
from sparsomics.solvers.alternating.state import DeflationState, Effort
from sparsomics.solvers.alternating.sweep import CONVERGED, EMPTY, ITERATION_LIMIT
from sparsomics.solvers.operators.explicit import scores_of, strongest
from sparsomics.solvers.operators.huber import clipped
from sparsomics.solvers.pca import together
from sparsomics.solvers.pca.axes import principal_axes
from sparsomics.solvers.pca.constrained import Breadth, best_of, start_kind


def fit_study(study: Study, values: np.ndarray, init: Sequence[np.ndarray] | None = None) -> FinalFit:
    """Fit `values` (components, blocks). `init` has starts for each block (leading components, features)."""
    method = study.method
    if not study.is_pca:
        return fit_final(study, values, init)
    if method.robust:
        source, limits = clipped(study.sources[0], study.all_rows)
        fit = fit_study(replace(study, sources=[source], method=replace(method, robust=False)), values, init)
        return replace(fit, standardisers=[replace(fit.standardisers[0], limits=limits)])
    if np.isnan(values).all() and not method.penalty.nonnegative:
        full_data = FullData.of(study, exact=True)
        return full_data.report(values, _dense(full_data), deflated=False)
    if method.constraint:
        return _constrained(study, values, init)
    if method.is_elastic_net:
        full_data = FullData.of(study, exact=True)
        return full_data.report(values, _elastic_net(full_data, values), deflated=method.deflation == "score")
    if (
        init is not None
        or method.is_structured(values)
        or not covariance.suits(study, values)
        or not (full_data := FullData.of(study, exact=False)).n_kept
    ):
        return fit_final(study, values, init)
    found, is_clear = covariance.fit_pooled(full_data, values)
    if not is_clear and (full := fit_final(study, values)).objective.sum() >= found.objective.sum():
        return full
    return full_data.report(values, found, deflated=True)


def _dense(full_data: FullData) -> Components:
    study = full_data.study
    weights = principal_axes(full_data.resamples, study.n_components, study.method.solver, study.seed)
    scores = scores_of(full_data.resamples, weights)
    variances, sweeps = np.vecdot(scores, scores) / (study.n_samples - 1), np.ones(len(scores), np.int64)
    status = np.where(weights.any(axis=1), CONVERGED, EMPTY)
    return Components(weights, scores, variances, status, sweeps, lone_starts(variances, status, sweeps))


def _elastic_net(full_data: FullData, values: np.ndarray) -> Components:
    study = full_data.study
    effort = Effort(Accuracy(1e-6, 80), study.method.tol, study.method.max_iter)
    fits = list(DeflationState.begin(study.method, full_data.resamples, study.seed, effort).fit_all(values))
    objective, status, sweeps = np.array([(fit.objective, fit.status, fit.sweeps) for fit in fits])[..., 0].T
    status, sweeps = status.astype(np.int64), sweeps.astype(np.int64)
    weights = np.concatenate([fit.weights[0] for fit in fits])
    scores = np.array([fit.scores[0, 0, : study.n_samples] for fit in fits])
    return Components(weights, scores, objective, status, sweeps, lone_starts(objective, status, sweeps))


def _constrained(study: Study, values: np.ndarray, init: Sequence[np.ndarray] | None) -> FinalFit:
    method, full_data = study.method, FullData.of(study, exact=False)
    first = np.concatenate(
        [
            fit.weights[0]
            for fit in DeflationState.begin(method, full_data.resamples, study.seed).fit_all(values)
        ]
    )
    counts = together.counts_under(method, values[:, 0], first, full_data.n_kept)
    if together.is_free(method, counts, full_data.n_kept):
        full_data = FullData.of(study, exact=True)
        if not counts.any():
            return fit_final(replace(study, method=replace(method, constraint=None)), values)
        return full_data.report(values, _dense(full_data), deflated=False)
    for k, given in enumerate([] if init is None else init[0][: len(first), full_data.columns]):
        given = np.where(full_data.resamples.blocks[0].operand.factor[0] > 0, given, 0)
        given = np.maximum(given, 0) if method.penalty.nonnegative else given
        if given.any() and counts[k]:
            first[k] = unit_rows(given * np.isin(np.arange(len(given)), strongest(np.abs(given), counts[k])))
    n_starts = (0 if init is None else 1) if method.n_starts == "auto" else int(method.n_starts)
    breadth = Breadth(n_starts, n_starts, 0) if n_starts else together.REPORTED_BREADTH
    searched = together.search(full_data.resamples, method, first, counts, breadth, study.seed)
    return full_data.report(values, _finish_together(full_data, searched), deflated=False)


def _finish_together(full_data: FullData, searched: together.Searched) -> Components:
    """Meet the constraint in float64. All components share one record of the starts."""
    study, best, filled = full_data.study, best_of(searched.solutions), searched.components
    used = np.flatnonzero(best.weights.any(axis=0))
    (columns,) = full_data.exact_columns([searched.features[used]])
    covariance = columns @ columns.T / (study.n_samples - 1)
    problem = together.make_problem(covariance, study.method, searched.counts, searched.unit)
    final = problem.finish(best._replace(weights=best.weights[:, used]))
    ordered = final.weights[together.by_variance(final, searched.counts)]
    weights = np.zeros((study.n_components, len(full_data.columns)))
    scores = np.zeros((study.n_components, study.n_samples))
    weights[np.ix_(filled, searched.features[used])], scores[filled] = ordered, ordered @ columns
    status = np.full(study.n_components, EMPTY)
    status[filled] = CONVERGED if final.converged else ITERATION_LIMIT

    tried, size = searched.solutions, len(searched.features)
    merit = np.array([max(each.merit, 0) * searched.unit for each in tried])
    starts = record_starts(
        [start_kind(index) for index in range(len(tried))],
        np.array([np.pad(each.weights, [(0, 0), (0, size - each.weights.shape[1])]) for each in tried]),
        merit,
        np.array([CONVERGED if each.settled else ITERATION_LIMIT for each in tried]),
        np.array([each.sweeps for each in tried]),
        best=next(index for index, each in enumerate(tried) if each is best),
    )
    variances, sweeps = np.vecdot(scores, scores) / (study.n_samples - 1), np.full(len(scores), final.sweeps)
    return Components(weights, scores, variances, status, sweeps, [starts] * study.n_components)
