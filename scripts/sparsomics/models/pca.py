"""Sparse principal components of one block."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from sparsomics import defaults
from sparsomics.config.spec import AnalysisSpec
from sparsomics.errors import InputError
from sparsomics.fitting.build import build_study
from sparsomics.fitting.dense import dense_components
from sparsomics.fitting.final import FinalFit
from sparsomics.fitting.study import Study
from sparsomics.model_selection import path
from sparsomics.models.base import SparseModel
from sparsomics.models.cross_validated import CrossValidated
from sparsomics.models.inputs import Inputs, Labelled, labelled
from sparsomics.models.pca_covariance import samples_like
from sparsomics.solvers.operators.deflation import PCA_DEFLATIONS
from sparsomics.solvers.pca.axes import SOLVERS
from sparsomics.solvers.pca.bound import variance_bounds
from sparsomics.solvers.pca.variance import CONSTRAINTS, FEASIBLE, explained, loadings, violations


class InfeasibleWarning(UserWarning):
    """No components were found that meet the constraint with these counts."""


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePCA(SparseModel):
    """Sparse unit weights w that maximise the variance wᵀSw. With no sparsity, this is ordinary PCA.

    Parameters
    ----------
    deflation : {"score", "projection"}, default "score"
        "projection" is PMA's.
    constraint : {"orthogonal", "uncorrelated"}, optional
        Refine all components together, undeflated, to orthogonal weights or uncorrelated scores.
    ridge : float, default 0
        Above zero, `l1` becomes the elastic net of Zou, Hastie and Tibshirani (2006).
    robust : bool, default False
        Clip each feature at Huber's limits, which `transform` applies too.
    solver : {"auto", "exact", "lanczos", "restarted", "randomized"}, default "auto"
        How dense components are computed.

    Attributes
    ----------
    components_ : (components, features), applying to the deflated block
    rotations_ : (features, components), applying to the preprocessed, undeflated block
    scores_ : (samples, components)
    loadings_ : (features, components), the block's regression on the scores
    explained_variance_, explained_variance_ratio_ : (components,), adjusted so that nothing counts twice
    projected_variance_ratio_ : (components,), of the block, added by projecting it on each further score
    plain_variance_ratio_ : (components,), wᵀSw / tr S, whose sum counts shared variance twice
    violation_, feasible_ : the largest |cosine| or |correlation| that is to be zero; whether it is

    Examples
    --------
    >>> from sparsomics import SparsePCA, simulate
    >>> X, _ = simulate.planted_cohort(60, (200, 50), support=10, strengths=1.5).blocks
    >>> model = SparsePCA(2, keep=[10, 5]).fit(X)
    >>> (model.get_weights() != 0).sum().tolist()
    [10, 5]
    """

    shrink: bool = defaults.PCA_SHRINK
    deflation: str = defaults.PCA_DEFLATION
    constraint: str | None = AnalysisSpec.constraint
    ridge: float = AnalysisSpec.ridge
    robust: bool = AnalysisSpec.robust
    solver: str = AnalysisSpec.solver

    _kind: ClassVar[str] = "spca"
    _deflations: ClassVar[tuple[str, ...]] = PCA_DEFLATIONS

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, covariates: Any = None, studies: Any = None
    ) -> Self:
        """Fit the components.

        Parameters
        ----------
        X : array, sparse matrix, DataFrame or AnnData
            Samples in rows, and NaN for a missing value.
        y : ignored
        groups : vector, optional
            The subject of each sample. A subject's samples are never split between folds.
        covariates : table, dict or vector, optional
            Columns to regress out. Text and codes such as batch numbers are categories.
        studies : vector, optional
            The study of each sample. Every feature is standardised within each study.
        """
        self._describe(*self._fit(self.read_blocks(X), groups, covariates, studies))
        return self

    def fit_covariance(self, S: Any, mean: Any = None) -> Self:
        """Fit a covariance matrix, which `scale` turns into correlations. `transform` subtracts `mean`."""
        self._describe(*self._fit(Inputs({"x": self._read_covariance(S, mean)}), None, None))
        del self.scores_
        return self

    def read_blocks(self, X: Any, y: Any = None) -> Inputs:
        return Inputs({"x": labelled(X, "X")})

    def transform(self, X: Any, covariates: Any = None, studies: Any = None) -> Any:
        """The scores (samples, components) of new samples, given any covariates of the fit."""
        check_is_fitted(self)
        block = labelled(X, "X")
        return self._output(self._project_first(block, self.rotations_, covariates, studies), block.samples)

    def inverse_transform(self, X: Any, covariates: Any = None) -> np.ndarray:
        """The block as these scores reconstruct it, in its own units."""
        check_is_fitted(self)
        return self._restore(labelled(X, "X"), 0, self.loadings_, covariates)

    def variance_path(
        self,
        X: Any = None,
        *,
        covariance: Any = None,
        covariates: Any = None,
        studies: Any = None,
        counts: Any = path.COUNTS,
    ) -> pd.DataFrame:
        """Each component's variance at other counts, beside dense PCA. Give what was fitted."""
        study, scores = self._study_of_fit(X, covariance, covariates, studies)
        selected = np.count_nonzero(self.components_, axis=1)
        return pd.DataFrame(
            path.variance_path(study, scores, selected, dense_components(study).variance, counts)
        )

    def upper_bound(
        self, X: Any = None, *, covariance: Any = None, covariates: Any = None, studies: Any = None
    ) -> float:
        """A share of the variance that no component with as many features as the first can exceed."""
        study, _ = self._study_of_fit(X, covariance, covariates, studies)
        dense, count = dense_components(replace(study, n_components=1)), np.count_nonzero(self.components_[0])
        bounds = variance_bounds(study.resample(study.all_rows), np.array([count]), dense.variance[0])
        return float(bounds[0] / (dense.total_variance or 1))

    def _study_of_fit(
        self, X: Any, covariance: Any, covariates: Any, studies: Any
    ) -> tuple[Study, np.ndarray]:
        check_is_fitted(self)
        if (X is None) == (covariance is None):
            raise InputError("Give either X or covariance: the one that the model was fitted on.")
        if X is None:
            block = self._read_covariance(covariance, self._standardisers[0].centre if self.center else None)
            X = pd.DataFrame(block.matrix, columns=block.features)
        block = labelled(X, "X")
        block = Labelled(self._in_fitted_order("x", block), block.samples, self._features["x"])
        spec, data = self.resolve(Inputs({"x": block}), None, covariates, studies)
        scores = self._project_first(block, self.rotations_, covariates, studies)
        return build_study(spec, data, will_split=False), scores[data.rows[0]].T

    def _read_covariance(self, S: Any, mean: Any) -> Labelled:
        if self.robust or self._lists_are_grids:
            what = "A robust fit" if self.robust else "Cross-validation"
            raise InputError(f"{what} needs the samples, which a covariance matrix lacks. Use `fit`.")
        if mean is not None and not self.center:
            raise InputError("mean is given, but center is False. Leave one of them out.")
        return samples_like(S, mean)

    def _describe(self, study: Study, fit: FinalFit) -> None:
        scores, products, deflation_matrix = (
            fit.scores[:, 0],
            fit.products[0][:, :, 0],
            fit.deflation_matrix[:, 0, :, 0],
        )
        self.components_, self.scores_ = fit.weights[0], self._scores[:, 0].T
        self.rotations_, self.loadings_ = self.components_.T @ deflation_matrix.T, loadings(products, scores)
        variances, total = explained(products, scores, deflation_matrix), fit.total_variance[0] or 1
        self.explained_variance_ = variances.adjusted
        self.explained_variance_ratio_ = variances.adjusted / total
        self.projected_variance_ratio_ = variances.projected / total
        self.plain_variance_ratio_ = variances.plain / total
        self.violation_ = float(violations(self.components_, scores, study.method.constraint).max())
        self.feasible_ = not self.violation_ > FEASIBLE

    def _unfinished(self, components: list[int], fit: FinalFit) -> Warning:
        if self.constraint in CONSTRAINTS:
            return self._unfinished_together(
                violations(fit.weights[0], fit.scores[:, 0], self.constraint).max()
            )
        return super()._unfinished(components, fit)

    def _unfinished_together(self, violation: float) -> Warning:
        if violation > FEASIBLE:
            return InfeasibleWarning(
                f"No {self.constraint} components were found with these counts: two overlap by "
                f"{violation:.2g}. Keep more features, or fit fewer components."
            )
        return ConvergenceWarning("The components meet the constraint, but did not converge. Raise n_starts.")

    def _check_arguments(self) -> None:
        super()._check_arguments()
        check_scalar(self.ridge or 0, "ridge", Real, min_val=0, max_val=np.inf, include_boundaries="left")
        check_scalar(self.robust, "robust", (bool, np.bool_))
        for name, allowed in (("constraint", (None, "none", *CONSTRAINTS)), ("solver", SOLVERS)):
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f"{name} is {value!r}. Choose one of {', '.join(map(str, allowed))}.")


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePCACV(CrossValidated, SparsePCA):
    """`SparsePCA` with each component's sparsity chosen to maximise its shared variance / √(features kept).

    A grid is judged on held-out samples. With none, features join while each adds at least half as much
    variance as the average member, up to 100.

    Examples
    --------
    >>> from sparsomics import SparsePCACV, simulate
    >>> X, _ = simulate.planted_cohort(60, (200, 50), support=10, strengths=1.5).blocks
    >>> SparsePCACV(1, keep=[3, 10, 50]).fit(X).best_params_
    {'keep': [10]}
    """
