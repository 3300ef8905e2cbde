"""Sparse PCA's variance against its sparsity, beside dense PCA and the most that is possible."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparsomics.fitting.study import Study
from sparsomics.solvers.alternating.engine import solve
from sparsomics.solvers.alternating.state import RESAMPLE_EFFORT, DeflationState
from sparsomics.solvers.pca.bound import variance_bounds
from sparsomics.solvers.pca.variance import new_parts

COUNTS = (1, 2, 3, 5, 7, 10, 15, 25, 35, 50, 75, 100, 200, 500)


def variance_path(
    study: Study, scores: np.ndarray, selected: np.ndarray, dense: np.ndarray, counts: Sequence[int] = COUNTS
) -> list[dict[str, Any]]:
    """A row for each component and count, as shares of the block's variance.

    The fit has these `scores` (components, samples) and `selected` features; `dense` is PCA's variances.
    Each component is refitted, without any constraint, on what the fit's earlier scores leave.
    """
    method = replace(study.method.counting(), deflation="score")
    resamples = study.resample(study.all_rows)
    state, total = DeflationState.begin(method, resamples, study.seed), resamples.total_variance()[0, 0] or 1
    rows = []
    for k, score in enumerate(new_parts(scores)):
        values = np.unique(
            np.clip([*counts, selected[k] or counts[0]], 1, max(resamples.blocks[0].n_kept[0], 1))
        )
        points = values[:, None].astype(np.float64)
        # A start from the fit itself keeps the path on the optimum that the fit's many starts found.
        continued = solve(
            state.current,
            method,
            np.zeros(len(points), np.int64),
            points,
            np.tile(score, (len(points), 1, 1)),
            tolerance=RESAMPLE_EFFORT.tolerance,
            max_sweeps=RESAMPLE_EFFORT.max_sweeps,
            exact_path=False,
        )
        variances = np.maximum(continued.objective, [fits.objective[0] for fits in state.fit_grid(points)])
        variances[values == selected[k]] = score @ score / (study.n_samples - 1)
        bounds = variance_bounds(resamples, values, dense[0]) if k == 0 else np.full(len(values), np.nan)
        rows += [
            {
                "component": k + 1,
                "value": value,
                "n_selected": value if value == selected[k] else n_selected,
                "variance_explained": variance / total,
                "dense_variance": dense[k] / total,
                "upper_bound": bound / total,
                "chosen": value == selected[k],
            }
            for value, n_selected, variance, bound in zip(
                values, np.count_nonzero(continued.weights[0], axis=1), variances, bounds, strict=True
            )
        ]
        state = state.without([], score[None, None])
    return rows
