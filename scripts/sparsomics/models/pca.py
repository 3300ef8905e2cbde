"""Sparse principal components of one block."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from sparsomics import defaults
from sparsomics.models.base import CrossValidated, SparseModel
from sparsomics.models.inputs import Labelled, labelled
from sparsomics.solvers.deflation import PCA_DEFLATIONS
from sparsomics.solvers.variance import adjusted_variance, loadings


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePCA(SparseModel):
    """Sparse unit weights w that maximise the variance wᵀSw, one component after another.

    The arguments are those of `SparsePLS`, for one block. `deflation` is "score" or "projection" (PMA's).

    Attributes
    ----------
    components_ : (components, features), applying to the deflated block
    explained_variance_, explained_variance_ratio_ : (components,), adjusted so that nothing counts twice
    """

    shrink: bool = False
    deflation: str = defaults.PCA_DEFLATION

    _deflations: ClassVar[tuple[str, ...]] = PCA_DEFLATIONS

    def fit(self, X: Any, y: Any = None, groups: Any = None, covariates: Any = None) -> Self:
        fit = self._fit(self.read_blocks(X), groups, covariates)
        scores = fit.scores[:, 0]
        self.components_, self.scores_ = fit.weights[0], scores.T
        self.rotations_ = self.components_.T @ fit.mixing[:, 0, :, 0].T
        self.loadings_ = loadings(fit.products[0][:, :, 0], scores)
        self.explained_variance_ = adjusted_variance(scores)
        self.explained_variance_ratio_ = self.explained_variance_ / (fit.total_variance[0] or 1)
        return self

    def read_blocks(self, X: Any, y: Any = None) -> list[Labelled]:
        return [labelled(X, "X")]

    def transform(self, X: Any, covariates: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return self._project(X, 0, self.rotations_, covariates)

    def inverse_transform(self, X: Any, covariates: Any = None) -> np.ndarray:
        """The block as these scores reconstruct it, in its own units."""
        return self._restore(X, 0, self.loadings_, covariates)


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePCACV(CrossValidated, SparsePCA):
    """`SparsePCA` at the sparsest grid point that holds 90% of the best held-out variance."""
