"""How close an estimated pattern is to a planted one. Patterns are components × features."""

import numpy as np

from sparsomics.solvers.alignment import match, subspace_agreement, unit_rows

# A rotation leaves no exact zeros, so a loading counts as found from this size on.
SUPPORT_CUTOFF = 0.05


def recovery(
    truth: np.ndarray, estimate: np.ndarray, true_correlation: np.ndarray, correlation: np.ndarray
) -> dict[str, float]:
    """Measure `estimate` against `truth`, after matching order and sign. Neither is rescaled.

    rmse                 over all loadings
    congruence           Tucker's coefficient (the cosine) of the worst component; `mean_congruence` of all
    precision, recall    of the loadings of at least `SUPPORT_CUTOFF`, against the truth's by the same rule
    cross_loading_kept   slope of the estimate on the true loadings that are not their feature's largest:
                         1 if they keep their size, 0 if they are erased, NaN if there are none
    correlation_error    largest error in a factor correlation
    subspace_distance    root mean squared sine of the principal angles
    """
    order, signs = match(truth, estimate)
    aligned = estimate[order] * signs[:, None]
    aligned_correlation = correlation[np.ix_(order, order)] * np.outer(signs, signs)
    congruence = np.sum(unit_rows(truth) * unit_rows(aligned), axis=1)
    planted, found = np.abs(truth) >= SUPPORT_CUTOFF, np.abs(aligned) >= SUPPORT_CUTOFF
    cross = np.where(np.abs(truth) < np.abs(truth).max(axis=0), truth, 0)
    return {
        "rmse": float(np.sqrt(np.mean((aligned - truth) ** 2))),
        "congruence": float(congruence.min()),
        "mean_congruence": float(congruence.mean()),
        "precision": _ratio(np.sum(planted & found), found.sum()),
        "recall": _ratio(np.sum(planted & found), planted.sum()),
        "cross_loading_kept": _ratio(np.sum(cross * aligned), np.sum(cross**2)),
        "correlation_error": float(np.abs(aligned_correlation - true_correlation).max()),
        "subspace_distance": float(np.sqrt(1 - subspace_agreement(truth, aligned))),
    }


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
