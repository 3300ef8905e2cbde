"""What all the estimators share: their arguments, and the way from data to a reported fit."""

import warnings
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from sparsomics import defaults
from sparsomics.design.samples import encode_covariates, make_design
from sparsomics.errors import InputError
from sparsomics.fitting.dispatch import fit_study
from sparsomics.fitting.final import FinalFit
from sparsomics.fitting.study import Resampling, Study
from sparsomics.model_selection.tuning import tune
from sparsomics.models import inputs
from sparsomics.models.inputs import Labelled
from sparsomics.models.saved import Model
from sparsomics.models.sparsity import as_argument, read_sparsity
from sparsomics.solvers.alternating.sweep import CONVERGED, EMPTY, ITERATION_LIMIT, STOPPING_REASONS
from sparsomics.solvers.method import Method, all_linked
from sparsomics.solvers.operators.block import Preprocessing, Source
from sparsomics.solvers.penalties import Penalty


class EmptyComponentWarning(UserWarning):
    """A component has no weights: its penalty removed them all, or the data had nothing left."""


# scikit-learn reads an estimator's arguments from its signature, which a dataclass lets subclasses inherit.
@dataclass(eq=False, repr=False)
class SparseModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    n_components: int = defaults.COMPONENTS
    _: KW_ONLY
    keep: Any = None
    l1: Any = None
    l1_bound: Any = None
    shrink: bool = defaults.PLS_SHRINK
    deflation: str = ""
    n_starts: int | str = "auto"
    init: Any = None
    center: bool = defaults.CENTER
    scale: bool = defaults.SCALE
    top_variance: Any = None
    max_missing: float = defaults.MAX_MISSING
    tol: float = defaults.TOLERANCE
    max_iter: int = defaults.MAX_ITERATIONS
    random_state: Any = defaults.SEED

    _deflations: ClassVar[tuple[str, ...]] = ()
    _lists_are_grids: ClassVar[bool] = False

    def make_study(self, blocks: list[Labelled], groups: Any = None, covariates: Any = None) -> Study:
        """The analysis that these arguments and data describe, as the workflow would build it."""
        self._check_arguments()
        rows = inputs.matched_rows(blocks)
        filters = (
            self.top_variance
            if isinstance(self.top_variance, tuple | list)
            else [self.top_variance] * len(blocks)
        )
        sources = []
        for block, own_rows, top in zip(blocks, rows, filters, strict=True):
            if top is not None:
                check_scalar(top, "top_variance", Integral, min_val=1)
            sources.append(
                Source(block.matrix, Preprocessing(self.center, self.scale, top, self.max_missing), own_rows)
            )
        if (n_samples := sources[0].n_samples) < 2:
            raise InputError(f"A covariance needs at least 2 samples, and there is {n_samples} sample.")
        subjects = (
            None
            if groups is None
            else inputs.complete(inputs.by_sample(groups, blocks[0], rows[0]), "groups")
        )
        design = make_design(n_samples, subjects, inputs.covariate_columns(covariates, blocks[0], rows[0]))
        name, grid = read_sparsity(self, len(blocks), lists_are_grids=self._lists_are_grids)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        return Study(
            sources, design, self._method(name, len(blocks)), grid, self.n_components, self._plan(), int(seed)
        )

    def fit_transform(self, X: Any, y: Any = None, groups: Any = None, covariates: Any = None) -> np.ndarray:
        return self.fit(X, y, groups, covariates).transform(X, covariates=covariates)

    def save(self, path: str | Path) -> None:
        """Write the fitted model as JSON, for `sparsomics.project` and the command of that name."""
        check_is_fitted(self)
        self.model_.save(path)

    def block_names(self) -> list[str]:
        return ["x"]

    def _method(self, penalty: str, n_blocks: int) -> Method:
        return Method(
            all_linked(n_blocks),
            Penalty(penalty, self.shrink),
            self.deflation,
            self.n_starts,
            self.tol,
            self.max_iter,
        )

    def _plan(self) -> Resampling:
        return Resampling()

    def _values(self, study: Study) -> np.ndarray:
        return np.array(study.grid, np.float64)[:, :, 0].T

    def _fit(self, blocks: list[Labelled], groups: Any, covariates: Any) -> FinalFit:
        return self._fit_study(self.make_study(blocks, groups, covariates), blocks)

    def _fit_study(self, study: Study, blocks: list[Labelled]) -> FinalFit:
        fit = fit_study(study, self._values(study), self._initial_weights(study))
        self._remember(study, blocks, fit)
        return fit

    def _remember(self, study: Study, blocks: list[Labelled], fit: FinalFit) -> None:
        self._names = [
            None if block.features is None else block.features.to_numpy(object) for block in blocks
        ]
        self._levels, self._standardisers = study.design.levels, fit.standardisers
        features = [
            range(block.matrix.shape[1]) if own is None else own
            for block, own in zip(blocks, self._names, strict=True)
        ]
        samples, rows = blocks[0].samples, study.sources[0].rows
        if samples is not None:
            samples = (samples if rows is None else samples[rows]).tolist()
        self.model_ = Model.of(study, fit, self.block_names(), features, samples)
        self._n_features_out = self.n_components
        self.n_features_in_ = study.sources[0].n_features
        self.__dict__.pop("feature_names_in_", None)
        if self._names[0] is not None and blocks[0].features.inferred_type == "string":  # type: ignore[union-attr]
            self.feature_names_in_ = self._names[0]
        self.objective_, self.n_iter_, self.starts_ = fit.objective, int(fit.sweeps.max()), fit.starts
        self.converged_ = fit.status == CONVERGED
        self.stopping_reason_ = [STOPPING_REASONS[status] for status in fit.status]
        if unfinished := (np.flatnonzero(fit.status == ITERATION_LIMIT) + 1).tolist():
            warnings.warn(self._unfinished(unfinished, fit), stacklevel=4)
        if empty := (np.flatnonzero(fit.status == EMPTY) + 1).tolist():
            message = (
                f"Components {empty} are empty: the penalty removed every weight, or no covariance was left."
            )
            warnings.warn(message, EmptyComponentWarning, stacklevel=4)

    def _unfinished(self, components: list[int], fit: FinalFit) -> Warning:
        return ConvergenceWarning(
            f"Components {components} did not converge in {self.max_iter} iterations. Raise max_iter."
        )

    def _project(
        self, data: Any, block: int, weights: np.ndarray, covariates: Any, label: str = ""
    ) -> np.ndarray:
        """New samples of one block, preprocessed as in the fit, times `weights`."""
        label, standardiser = label or "XY"[block], self._standardisers[block]
        given = inputs.labelled(data, label, vector_is_column=block > 0)
        matrix = inputs.in_fitted_order(
            given, self._names[block], len(standardiser.factor), label, type(self).__name__
        )
        scores = standardiser.project(matrix, weights, self._encode(covariates, given))
        if not np.isfinite(scores).all():
            raise InputError(f"{label} holds an infinite value. Use NaN for a value that is missing.")
        return scores

    def _encode(self, covariates: Any, samples: Labelled | None = None) -> np.ndarray | None:
        return encode_covariates(
            inputs.covariate_columns(covariates, samples or Labelled(None, None, None)), self._levels
        )

    def _restore(self, scores: Any, block: int, loadings: np.ndarray, covariates: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._standardisers[block].restore(np.asarray(scores) @ loadings.T, self._encode(covariates))

    def _initial_weights(self, study: Study) -> list[np.ndarray] | None:
        if self.init is None:
            return None
        weights = [np.atleast_2d(np.asarray(own, np.float64)) for own in self._init_by_block()]
        widths = [source.n_features for source in study.sources]
        if [own.shape for own in weights] != [(len(weights[0]), width) for width in widths]:
            raise InputError(
                f"init must hold weights for each block, of {widths} features, shaped as the fitted ones."
            )
        return weights

    def _init_by_block(self) -> list[Any]:
        """`init` as (components, features) for each block."""
        return [self.init]

    def _check_arguments(self) -> None:
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        check_scalar(self.tol, "tol", Real, min_val=0)
        check_scalar(self.max_missing, "max_missing", Real, min_val=0, max_val=1)
        if self.n_starts != "auto":
            check_scalar(self.n_starts, "n_starts", Integral, min_val=1)
        if self.deflation not in self._deflations:
            raise InputError(f"deflation is {self.deflation!r}. Choose one of {', '.join(self._deflations)}.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class CrossValidated:
    """Makes an estimator choose its sparsity: a list is a grid, and with no grid the counts are chosen.

    Sets `best_params_`, which fits the plain estimator, and `cv_results_`, with a row for each grid point.
    """

    cv: int = defaults.FOLDS
    n_repeats: int = defaults.REPEATS

    _lists_are_grids: ClassVar[bool] = True

    def _plan(self) -> Resampling:
        check_scalar(self.cv, "cv", Integral, min_val=2)
        check_scalar(self.n_repeats, "n_repeats", Integral, min_val=1)
        return Resampling(folds=self.cv, repeats=self.n_repeats)

    def _values(self, study: Study) -> np.ndarray:
        tuning, name = tune(study), study.method.penalty.name
        self.best_params_ = {name: as_argument(name, tuning.values[:, : study.n_measured])}
        self.cv_results_ = pd.DataFrame(tuning.records(name, self.block_names()))  # type: ignore[attr-defined]
        return tuning.values
