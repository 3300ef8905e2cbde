"""Sparse partial least squares between two blocks."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from sparsomics import defaults
from sparsomics.config.spec import AnalysisSpec
from sparsomics.errors import InputError
from sparsomics.models.base import ROUTED, Encoded, SparseModel
from sparsomics.models.cross_validated import CrossValidated
from sparsomics.models.inputs import Inputs, Labelled, labelled
from sparsomics.models.rows import Rows
from sparsomics.solvers.operators.deflation import PLS_DEFLATIONS
from sparsomics.solvers.operators.projector import deflated_scores
from sparsomics.solvers.operators.studies import standardise
from sparsomics.solvers.pca.variance import loadings


@dataclass(eq=False, repr=False, kw_only=True)
class LinkedModel(SparseModel):
    """What the models of two or more blocks share.

    Parameters
    ----------
    objective : {"covariance", "correlation"}, default "covariance"
        "correlation" gives regularised sparse CCA, which needs `keep`.
    ridge : float or "auto", default "auto"
        For that, how far each block's correlation matrix is shrunk towards the identity, from 0 to 1.
        "auto" is kept features / (those + samples).
    search : "auto", "plain", "flattened" or list, default "auto"
        Where the sparsity is tuned, "auto" also searches blocks whose own strongest axes are flattened, and
        held-out correlation chooses. A list fixes the search of each component.
    """

    objective: str = "covariance"
    ridge: float | str = "auto"

    __metadata_request__predict: ClassVar = ROUTED
    __metadata_request__score: ClassVar = ROUTED
    search: Any = AnalysisSpec.search


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePLS(RegressorMixin, MultiOutputMixin, LinkedModel):
    """Sparse weights u and v that maximise uᵀSv over the unit balls, with S = XᵀY / (n − 1).

    Parameters
    ----------
    deflation : {"canonical", "regression", "cross_covariance"}, default "canonical"
        With "regression", Y is the response. "cross_covariance" is PMA's.

    Attributes
    ----------
    x_weights_, y_weights_ : (features, components), unit length, applying to the deflated blocks
    x_rotations_ : (features, components), applying to the preprocessed, undeflated X
    x_scores_, y_scores_ : (samples, components)
    x_loadings_, y_loadings_ : (features, components), each block's regression on the scores that deflate it

    Examples
    --------
    >>> from sparsomics import SparsePLS, simulate
    >>> X, Y = simulate.planted_cohort(60, (200, 50), support=10, strengths=1.5).blocks
    >>> model = SparsePLS(2, keep=(10, 5)).fit(X, Y)
    >>> (model.get_weights("y") != 0).sum().tolist()
    [5, 5]
    >>> model.predict(X).shape
    (60, 50)
    """

    deflation: str = defaults.PLS_DEFLATION

    _deflations: ClassVar[tuple[str, ...]] = PLS_DEFLATIONS

    def fit(self, X: Any, y: Any, groups: Any = None, covariates: Any = None, studies: Any = None) -> Self:
        """Fit the components.

        Parameters
        ----------
        X, y : array, sparse matrix, DataFrame or AnnData
            The two blocks, with samples in rows. Labelled rows are matched by name.
        groups : vector, optional
            The subject of each sample. A subject's samples are never split between folds.
        covariates : table, dict or vector, optional
            Columns to regress out. Text and codes such as batch numbers are categories.
        studies : vector, optional
            The study of each sample. Every feature is standardised within each study.
        """
        _, fit = self._fit(self.read_blocks(X, y), groups, covariates, studies)
        x_scores, y_scores = fit.scores[:, 0], fit.scores[:, 1]
        self.x_weights_, self.y_weights_ = (weights.T for weights in fit.weights)
        self.x_scores_, self.y_scores_ = self._scores[:, 0].T, self._scores[:, 1].T
        self.x_rotations_ = self.x_weights_ @ fit.deflation_matrix[:, 0, :, 0].T
        self.x_loadings_ = loadings(fit.products[0][:, :, 0], x_scores)
        self._y_on_x_scores = loadings(fit.products[1][:, :, 0], x_scores)
        is_response = self.deflation == "regression"
        self.y_loadings_ = (
            self._y_on_x_scores if is_response else loadings(fit.products[1][:, :, 1], y_scores)
        )
        self._deflation_matrix = fit.deflation_matrix
        self._y_is_vector = len(y.shape if hasattr(y, "shape") else np.asarray(y).shape) == 1
        return self

    def read_blocks(self, X: Any, y: Any = None) -> Inputs:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        return Inputs({"x": labelled(X, "X"), "y": labelled(y, "Y", vector_is_column=True)})

    def _options(self, given: Inputs) -> dict[str, Any]:
        return super()._options(given) | {"model": "pair"}

    def transform(self, X: Any, y: Any = None, covariates: Any = None, studies: Any = None) -> Any:
        """The scores of X, or with `y` the scores of both, in the order of X's samples."""
        check_is_fitted(self)
        if y is None:
            block = labelled(X, "X")
            scores = self._project_first(block, self.x_rotations_, covariates, studies)
            return self._output(scores, block.samples)
        blocks = self.read_blocks(X, y).blocks
        samples = (rows := Rows(blocks.values())).shared()
        encoded = self._encode(covariates, studies, rows, samples)
        direct = [
            self._project(name, blocks[name], keys.get_indexer(samples), weights, encoded)
            for name, keys, weights in zip(blocks, rows.keys, (self.x_weights_, self.y_weights_), strict=True)
        ]
        return tuple(
            self._output(deflated_scores(self._deflation_matrix, direct, b), rows.labels(samples))
            for b in range(2)
        )

    def inverse_transform(self, X: Any, covariates: Any = None) -> np.ndarray:
        """X as its scores reconstruct it, in its own units."""
        check_is_fitted(self)
        return self._restore(labelled(X, "X"), 0, self.x_loadings_, covariates)

    def predict(self, X: Any, covariates: Any = None, studies: Any = None) -> np.ndarray:
        """Y in its own units, by least squares on the scores of X. With studies, in SDs within each."""
        check_is_fitted(self)
        rows = Rows([block := labelled(X, "X")])
        predicted = self._predict(block, rows, rows.listed, self._encode(covariates, studies, rows))
        return predicted[:, 0] if self._y_is_vector else predicted

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, covariates: Any = None, studies: Any = None
    ) -> float:
        """R² of `predict`, averaged over Y's features, with labelled samples and features matched by name."""
        check_is_fitted(self)
        blocks = self.read_blocks(X, y).blocks
        samples = (rows := Rows(blocks.values())).shared()
        observed = self._in_fitted_order("y", blocks["y"])[rows.keys[1].get_indexer(samples)]
        observed = observed.toarray() if sparse.issparse(observed) else observed
        encoded = self._encode(covariates, studies, rows, samples)
        if encoded.studies is not None:
            observed = observed.astype(np.float64)
            standardise(observed.T, encoded.studies, encoded.studies.max() + 1)
        if sample_weight is not None:
            sample_weight = rows.take(sample_weight, samples, "sample_weight")
        predicted = self._predict(blocks["x"], rows, samples, encoded)
        return r2_score(observed, predicted, sample_weight=sample_weight)

    def _predict(self, block: Labelled, rows: Rows, samples: Any, encoded: Encoded) -> np.ndarray:
        scores = self._project("x", block, rows.keys[0].get_indexer(samples), self.x_rotations_, encoded)
        return self._standardisers[1].restore(scores @ self._y_on_x_scores.T, encoded.covariates)

    @property
    def coef_(self) -> np.ndarray:
        """(Y's features, X's features) in the data's units. It can be large, so it is formed on request."""
        x, y = self._standardisers
        return (self._y_on_x_scores / np.where(y.factor > 0, y.factor, np.inf)[:, None]) @ (
            self.x_rotations_.T * x.factor
        )

    def _init_by_block(self) -> list[Any]:
        return [np.transpose(weights) for weights in self.init]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePLSCV(CrossValidated, SparsePLS):
    """`SparsePLS` with each component's sparsity chosen on held-out correlation.

    Examples
    --------
    >>> from sparsomics import SparsePLSCV, simulate
    >>> X, Y = simulate.planted_cohort(60, (200, 50), support=10, strengths=1.5).blocks
    >>> tuned = SparsePLSCV(1, keep=[1, 10, 50]).fit(X, Y)
    >>> tuned.best_params_["keep"]
    ([10], [10])
    """
