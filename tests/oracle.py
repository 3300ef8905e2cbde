"""Sparse PLS and PCA in plain NumPy, with explicit copies and explicit deflation: the engine's oracle."""

import numpy as np
from scipy.optimize import brentq


def preprocess(
    matrix, training, covariates=None, center=True, scale=True, top_variance=None, max_missing=0.5
):
    """All rows, preprocessed as the training rows dictate. Features that are left out become zeros."""
    missing = np.isnan(matrix)
    kept = missing[training].mean(axis=0) <= max_missing
    observed = np.maximum((~missing[training]).sum(axis=0), 1)
    filled = np.where(missing, np.nansum(matrix[training], axis=0) / observed, matrix)
    design = np.column_stack([np.ones(len(matrix))] + ([] if covariates is None else [covariates]))
    residuals = filled - design @ np.linalg.lstsq(design[training], filled[training], rcond=None)[0]
    variance = residuals[training].var(axis=0, ddof=1)
    if center or scale:
        kept &= variance > 1e-20
    if top_variance is not None:
        kept[np.argsort(np.where(kept, -variance, np.inf), kind="stable")[top_variance:]] = False
    values = residuals if center else residuals + filled[training].mean(axis=0)
    return values * kept / (np.sqrt(np.where(kept, variance, 1)) if scale else 1)


def soft(vector, amount):
    return np.sign(vector) * np.maximum(np.abs(vector) - amount, 0)


def update(gradient, penalty, value, shrink=True):
    """The unit weights that a penalty makes of a gradient."""
    if value is None:
        weights = gradient
    elif penalty == "l1":
        weights = soft(gradient, value)
    elif penalty == "keep":
        dropped = np.argsort(-np.abs(gradient), kind="stable")[value:]
        weights = soft(gradient, np.abs(gradient[dropped]).max(initial=0) if shrink else 0)
        weights[dropped] = 0
    else:

        def excess(amount):
            shrunk = soft(gradient, amount)
            return np.abs(shrunk).sum() / np.linalg.norm(shrunk) - value * np.sqrt(len(gradient))

        runner_up = np.sort(np.abs(gradient))[-2]
        weights = soft(gradient, brentq(excess, 0, runner_up, xtol=1e-15) if excess(0) > 0 else 0)
    return weights / (np.linalg.norm(weights) or 1)


def sparse_pls(X, Y, n_components, penalty, values, deflation="canonical", shrink=True):
    """Weights (features, components) of two preprocessed blocks, from the singular-vector start."""
    cross = X.T @ Y / (len(X) - 1)
    first_axes, weights = np.linalg.svd(cross, full_matrices=False)[2], []
    for k in range(n_components):
        v = (
            first_axes[k]
            if deflation == "cross_covariance"
            else np.linalg.svd(cross, full_matrices=False)[2][0]
        )
        for _ in range(5000):
            u = update(cross @ v, penalty, values[0], shrink)
            v, last = update(cross.T @ u, penalty, values[1], shrink), v
            if np.abs(v - last).max() < 1e-13:
                break
        weights.append((u, v))
        if deflation == "cross_covariance":
            cross = cross - (u @ cross @ v) * np.outer(u, v)
        else:
            X, Y = residual(X, X @ u), residual(Y, X @ u if deflation == "regression" else Y @ v)
            cross = X.T @ Y / (len(X) - 1)
    return [np.array(own).T for own in zip(*weights, strict=True)]


def residual(block, score):
    return block - np.outer(score, score @ block / (score @ score))


def aligned(weights, reference):
    """`weights` with each column's sign set to agree with the reference's."""
    return weights * np.where((weights * reference).sum(axis=0) < 0, -1, 1)
