"""A block's ordinary principal components, after the same preprocessing as its sparse ones."""

from dataclasses import dataclass, replace

import numpy as np

from sparsomics.fitting.dispatch import fit_study
from sparsomics.fitting.study import Study
from sparsomics.solvers.pca.variance import adjusted_variance, loadings


@dataclass(frozen=True)
class Dense:
    """A feature that the preprocessing left out has zeros, as has a component past the block's rank."""

    weights: np.ndarray  # (components, features), of unit length
    scores: np.ndarray  # (components, samples)
    loadings: np.ndarray  # (features, components): covariances with the scores scaled to unit variance
    variance: np.ndarray  # (components,)
    total_variance: float


def dense_components(study: Study) -> Dense:
    """As many as the study has sparse components. Its penalty, constraint and starts play no part."""
    plain = replace(study, method=study.method.baseline())
    fit = fit_study(plain, np.full((study.n_components, 1), np.nan))
    scores = fit.scores[:, 0]
    variance = adjusted_variance(scores)
    standard_loadings = loadings(fit.products[0][:, :, 0], scores) * np.sqrt(variance)
    return Dense(fit.weights[0], scores, standard_loadings, variance, float(fit.total_variance[0]))
