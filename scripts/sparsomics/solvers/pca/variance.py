"""Variance explained by components whose scores may be correlated."""

from typing import NamedTuple

import numpy as np

from sparsomics.solvers.alignment import unit_rows

CONSTRAINTS = ("orthogonal", "uncorrelated")
# The largest cosine or correlation that still meets a constraint.
FEASIBLE = 1e-9


class Explained(NamedTuple):
    """Each is (components,), in the units of a variance. Dense components have the same in all three."""

    adjusted: np.ndarray  # of each score, less what the earlier scores explain of it
    projected: np.ndarray  # of the block, that each score adds to its projection on earlier ones
    plain: np.ndarray  # wᵀSw, whose sum counts twice what components share


def explained(products: np.ndarray, scores: np.ndarray, deflation_matrix: np.ndarray) -> Explained:
    """`scores` (components, samples) are `mixing` times the undeflated ones. See `loadings`."""
    direct = np.linalg.solve(deflation_matrix, scores)
    plain = np.vecdot(direct, direct) / (scores.shape[1] - 1)
    return Explained(adjusted_variance(scores), reconstructed_variance(products, scores), plain)


def violations(weights: np.ndarray, scores: np.ndarray, constraint: str | None) -> np.ndarray:
    """Each component's largest |cosine| with another's weights, or |correlation| with another's score."""
    if constraint is None:
        return np.full(len(weights), np.nan)
    directions = unit_rows(scores if constraint == "uncorrelated" else weights)
    return np.abs(directions @ directions.T * (1 - np.eye(len(weights)))).max(axis=1)


def adjusted_variance(scores: np.ndarray) -> np.ndarray:
    """The variance of each score (components, samples) that the earlier ones do not explain.

    These are the squared diagonal entries of a QR decomposition, so nothing is counted twice.
    """
    return np.square(new_parts(scores)).sum(axis=1) / (scores.shape[1] - 1)


def new_parts(scores: np.ndarray, training: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Each score less its regression on the earlier ones, as learnt on the `training` samples."""
    parts = scores.copy()
    for k in range(1, len(scores)):
        slopes = np.linalg.lstsq(scores[:k, training].T, scores[k, training], rcond=1e-10)[0]
        parts[k] -= slopes @ scores[:k]
    return parts


def loadings(products: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Coefficients (features, components) of a block Z on `scores` (components, samples), from Zᵀ·scores."""
    lengths = np.linalg.norm(scores, axis=1)
    lengths[lengths == 0] = np.inf
    directions = scores / lengths[:, None]
    return (products / lengths) @ np.linalg.pinv(directions @ directions.T, hermitian=True) / lengths


def reconstructed_variance(products: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The variance of a block that each score adds to its regression on the earlier ones. See `loadings`."""
    products = np.asarray(np.linalg.qr(products, "r"))  # as good as all the features, for sums over them
    totals = [
        np.vdot(loadings(products[:, :k], scores[:k]), products[:, :k]) for k in range(1, len(scores) + 1)
    ]
    return np.diff(totals, prepend=0) / (scores.shape[1] - 1)
