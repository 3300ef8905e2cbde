"""How the reported components change with the penalty, the scaling and the variance filter."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sparsomics.fitting import grid
from sparsomics.fitting.final import FinalFit
from sparsomics.fitting.study import Study
from sparsomics.solvers.agreement import match_scores, score_similarity
from sparsomics.solvers.operators.block import Preprocessing
from sparsomics.solvers.operators.resamples import resample


class Variation(NamedTuple):
    """One component under another setting, beside the reported one."""

    setting: str
    component: int
    point: np.ndarray  # (blocks,) the penalty's values
    objective: float
    n_selected: np.ndarray  # (blocks,)
    jaccard: np.ndarray  # (blocks,) overlap with the reported support
    score_correlation: float


def vary(study: Study, fit: FinalFit) -> list[Variation]:
    points = np.concatenate([grid.fixed_points(study, k) for k in range(study.n_components)])
    along_grid = _along_grid_together if study.method.constraint else _along_grid
    return study.store.one(
        ("sensitivity", points, fit.flattened),
        fit.values,
        lambda: [*along_grid(study, fit), *_other_preprocessing(study, fit)],
    )


def _along_grid(study: Study, fit: FinalFit) -> Iterator[Variation]:
    state = study.begin_deflation(study.all_rows)
    for k in range(study.n_components):
        points = grid.with_strengths(
            study, grid.fixed_points(study, k), study.method.strengths(fit.values[k])
        )
        for point, fits in zip(points, state.fit_grid(points), strict=True):
            weights, scores = study.joined(state.current, fits.weights), fits.scores[:, :, : study.n_samples]
            yield _compare(study, fit, "penalty", k, point, fits.objective[0], weights, scores)
        reported = [
            weights[k : k + 1, block.columns]
            for weights, block in zip(fit.weights, state.current.blocks, strict=True)
        ]
        state = state.without(reported, state.current.scores(reported))


def _along_grid_together(study: Study, fit: FinalFit) -> Iterator[Variation]:
    """Under a constraint, one component's penalty moves them all."""
    resamples = study.resample(study.all_rows)
    for k in range(study.n_components):
        for point in grid.fixed_points(study, k):
            other = study.refit(resamples, np.vstack([fit.values[:k], point, fit.values[k + 1 :]]))
            yield _compare(
                study, fit, "penalty", k, point, other.objective[0, k], other.weights[k], other.scores[:, k]
            )


def _other_preprocessing(study: Study, fit: FinalFit) -> Iterator[Variation]:
    seen = study.sources_for(study.all_rows)
    blocks = [source.single for source in seen]
    for setting, changed in _alternatives(study).items():
        sources = [replace(source, preprocessing=steps) for source, steps in zip(seen, changed, strict=True)]
        other = study.refit(
            resample(sources, study.all_rows[None], study.design.covariates, blocks), fit.values
        )
        for k, twin in enumerate(match_scores(fit.scores, other.scores[0])[0]):
            yield _compare(
                study,
                fit,
                setting,
                k,
                fit.values[twin],
                other.objective[0, twin],
                other.weights[twin],
                other.scores[:, twin],
            )


def _alternatives(study: Study) -> dict[str, list[Preprocessing]]:
    """Each differs from the study in at least one block."""
    reported, widths = [source.preprocessing for source in study.sources], grid.usable_widths(study)

    def filtered(factor: float) -> list[Preprocessing]:
        return [
            settings
            if settings.top_variance is None or (factor > 1 and width == source.n_features)
            else replace(settings, top_variance=max(1, int(factor * width)))
            for settings, width, source in zip(reported, widths, study.sources, strict=True)
        ]

    alternatives = {
        "scaling off": [replace(settings, scale=False) for settings in reported],
        "scaling on": [replace(settings, scale=True) for settings in reported],
        "filter halved": filtered(0.5),
        "filter doubled": filtered(2),
    }
    return {setting: changed for setting, changed in alternatives.items() if changed != reported}


def _compare(
    study: Study,
    fit: FinalFit,
    setting: str,
    k: int,
    point: np.ndarray,
    objective: float,
    weights: sparse.csr_array,
    scores: np.ndarray,
) -> Variation:
    selected = [weights.toarray()[0, span] != 0 for span in study.spans]
    reported = [by_component[k] != 0 for by_component in fit.weights]
    jaccard = [(a & b).sum() / max((a | b).sum(), 1) for a, b in zip(selected, reported, strict=True)]
    correlation = abs(score_similarity(fit.scores[k : k + 1], scores)[0, 0])
    return Variation(
        setting,
        k,
        point,
        float(objective),
        np.array([support.sum() for support in selected]),
        np.array(jaccard),
        correlation,
    )
