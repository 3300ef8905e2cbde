"""Test a finished model's components on another cohort. Nothing is fitted, so no folds are needed."""

from typing import NamedTuple

import numpy as np
from scipy import special

from sparsomics.design.samples import Design
from sparsomics.model_selection.novelty import Pair, novelty_score, pair_p_values
from sparsomics.solvers.alignment import centred_unit_rows, unit_rows
from sparsomics.solvers.pca.variance import new_parts

_LEAST_FREEDOM = 3


class PairTest(NamedTuple):
    correlation: np.ndarray  # (components,)
    p_value: np.ndarray  # one-sided: a reversed association does not replicate
    n_independent: int


def replicate_pair(direct: np.ndarray, scores: np.ndarray, design: Design) -> PairTest:
    """Both are (components, 2, samples). `scores` are NaN if they would need a block that is absent."""
    direct = _adjusted(direct, design)

    def test(components: list[int], _: Pair) -> float:
        freedom = design.n_independent - 1 - len(components)
        if freedom < _LEAST_FREEDOM or not direct[components[-1]].any(axis=1).all():
            return np.nan
        first, second = direct[components].swapaxes(0, 1)
        return float(special.ndtr(-novelty_score(first, second, design.units, freedom)))

    p_values = pair_p_values(test, [(0, 1)], len(direct))[:, 0]
    first, second = (
        unit_rows(
            new_parts(direct[:, b]) if np.isnan(scores[:, b]).any() else _adjusted(scores[:, b], design)
        )
        for b in range(2)
    )
    return PairTest(
        np.where(np.isnan(p_values), np.nan, np.vecdot(first, second)), p_values, design.n_independent
    )


def replicate_variance(
    values: np.ndarray, weights: np.ndarray, design: Design
) -> tuple[np.ndarray, np.ndarray]:
    """Whether the features (features, samples) of sparse PCA components still vary together as weighted.

    Returns each score's variance over what unrelated features would give, and its p-value. The χ² tail is
    cautious, as it takes no credit for the features' own variances being known.
    """
    values, freedom = _adjusted(values, design), design.n_independent - 1
    apart = np.square(weights) * np.vecdot(values, values)
    testable = (np.count_nonzero(apart, axis=1) > 1) & (freedom >= _LEAST_FREEDOM)
    ratio = np.square(weights @ values).sum(axis=1) / np.where(testable, apart.sum(axis=1), np.nan)
    return ratio, special.chdtrc(freedom, freedom * ratio)


def _adjusted(values: np.ndarray, design: Design) -> np.ndarray:
    """Less this cohort's own means and covariate effects, which would otherwise pass for shared signal."""
    n_samples = len(design.units)
    terms = np.ones((1, n_samples))
    if design.covariates is not None:
        terms = np.vstack([terms, centred_unit_rows(design.covariates.T)])
    roots, flat = np.bincount(design.units)[design.units] ** -0.5, values.reshape(-1, n_samples)
    residuals = flat - np.linalg.lstsq((terms * roots).T, (flat * roots).T, rcond=1e-9)[0].T @ terms
    varies = np.abs(residuals).max(axis=1, keepdims=True) > 1e-10 * np.abs(flat).max(axis=1, keepdims=True)
    return (residuals * varies).reshape(values.shape)
