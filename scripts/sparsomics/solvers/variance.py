"""Variance explained by components whose scores may be correlated."""

import numpy as np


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
    totals = [
        np.vdot(loadings(products[:, :k], scores[:k]), products[:, :k]) for k in range(1, len(scores) + 1)
    ]
    return np.diff(totals, prepend=0) / (scores.shape[1] - 1)
