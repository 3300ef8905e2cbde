"""What all the estimators share: their arguments, and the way from data to a reported fit."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from sparsomics import defaults
from sparsomics.cohort.prepared import has_values
from sparsomics.config.grids import PENALTIES
from sparsomics.config.spec import PREPROCESS, AnalysisSpec, specify
from sparsomics.config.structure import SOURCES, STRENGTHS
from sparsomics.design.samples import encode_covariates
from sparsomics.design.studies import study_codes
from sparsomics.errors import InputError
from sparsomics.fitting import grid
from sparsomics.fitting.build import Matched, build_study
from sparsomics.fitting.dispatch import fit_study
from sparsomics.fitting.final import FinalFit
from sparsomics.fitting.study import Study
from sparsomics.model_selection.tuning import Tuning, tune
from sparsomics.models.docstrings import with_inherited_sections
from sparsomics.models.inputs import Inputs, Labelled, in_fitted_order
from sparsomics.models.matching import STUDY, match_inputs, warn_of_design
from sparsomics.models.output import LabelledOutput
from sparsomics.models.rows import Rows
from sparsomics.models.saved import Model
from sparsomics.models.sparsity import as_grid, by_block
from sparsomics.models.structure import for_each_block, with_structure
from sparsomics.solvers.alternating.sweep import CONVERGED, EMPTY, ITERATION_LIMIT, STOPPING_REASONS

# With scikit-learn's metadata routing, these reach the estimators' methods without being asked for.
ROUTED = {"covariates": True, "studies": True}


class EmptyComponentWarning(UserWarning):
    """A component has no weights: its penalty removed them all, or the data had nothing left."""


class Encoded(NamedTuple):
    """The design of some new samples."""

    covariates: np.ndarray | None  # with the columns of the fit
    studies: np.ndarray | None  # numbered among these samples


# scikit-learn reads an estimator's arguments from its signature, which a dataclass lets subclasses inherit.
@dataclass(eq=False, repr=False)
class SparseModel(LabelledOutput, BaseEstimator):
    """The base of every estimator, whose docstring inherits these entries.

    Parameters
    ----------
    n_components : int or "auto", default 3
        "auto" adds components for as long as held-out samples support them.
    keep, l1, l1_bound : number, list, tuple or dict, optional
        Set one: the number of features kept; λ in a cost of λ‖w‖₁; or a bound on ‖w‖₁ as a fraction of
        √features. A list has an entry for each component, and None keeps every feature. Several blocks take
        a tuple with an entry for each, or a dict by name. `keep="auto"` chooses the counts.
    shrink : bool
        With `keep`, shrink the kept weights by the largest dropped one, as mixOmics does. The default is
        True for sparse PLS and False for sparse PCA.
    feature_groups, keep_groups : optional
        A block's groups (a label for each feature, a dict of names to features, or a .gmt file), and how many
        of them to keep whole. Like the next ones, they can be given by block.
    graph, smoothness : optional
        A block's neighbours (an adjacency matrix, a table of edges, or chromosomes and positions), and how
        alike their weights are to be.
    max_weight : float, optional
        No entry of the unit weights exceeds this.
    angular : float, optional
        A cost on overlap with the earlier components' weights, from 0 (none) to 1 (orthogonal).
    shared_features : bool, default False
        All components use one panel of features, whose size is `keep`.
    nonnegative : bool, default False
        Allow no weight below zero, except an outcome's.
    n_starts : int or "auto", default "auto"
        "auto" adds starts until more would not help. 1 is the singular-vector start alone.
    init : arrays, optional
        Starting weights for each block, shaped as the fitted ones.
    center, scale : bool, default True
        Give each feature a mean of 0, and a variance of 1.
    top_variance : int or tuple, optional
        Use only this many of each block's most variable features.
    max_missing : float, optional
        Leave out features with a larger share of missing cells (NaN). The default depends on `impute`.
    impute : {"mean", "minimum"} or tuple, default "mean"
        What fills a missing cell. "minimum" suits gaps that mean "below detection".
    tol : float, default 1e-10
        A fit ends when no weight changes by more than this in a sweep.
    max_iter : int, default 2000
    random_state : int, default 0

    Attributes
    ----------
    objective_, converged_, stopping_reason_, starts_ : an entry for each component
    model_ : what `save` writes and `sparsomics.project` takes
    """

    n_components: int | str = defaults.COMPONENTS
    _: KW_ONLY
    keep: Any = None
    l1: Any = None
    l1_bound: Any = None
    shrink: bool = defaults.PLS_SHRINK
    feature_groups: Any = None
    keep_groups: Any = None
    graph: Any = None
    smoothness: Any = None
    max_weight: Any = None
    angular: Any = None
    shared_features: bool = AnalysisSpec.shared_features
    nonnegative: bool = AnalysisSpec.nonnegative
    deflation: str = ""
    n_starts: int | str = AnalysisSpec.n_starts
    init: Any = None
    center: bool = defaults.CENTER
    scale: bool = defaults.SCALE
    top_variance: Any = None
    max_missing: float | None = None
    impute: Any = defaults.IMPUTE
    tol: float = defaults.TOLERANCE
    max_iter: int = defaults.MAX_ITERATIONS
    random_state: Any = defaults.SEED

    _kind: ClassVar[str] = "spls"
    _deflations: ClassVar[tuple[str, ...]] = ()
    _lists_are_grids: ClassVar[bool] = False

    __metadata_request__fit: ClassVar = {"groups": True, **ROUTED}
    __metadata_request__transform: ClassVar = ROUTED
    __metadata_request__inverse_transform: ClassVar = {"covariates": True}

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = with_inherited_sections(cls)

    def read_blocks(self, X: Any, y: Any = None) -> Inputs:
        """X and y as named blocks and any outcome."""
        raise NotImplementedError

    def resolve(
        self, given: Inputs, groups: Any = None, covariates: Any = None, studies: Any = None
    ) -> tuple[AnalysisSpec, Matched]:
        """The specification and the data of the analysis, as the workflow would have them."""
        self._check_arguments()
        spec = specify(self._kind, list(given.blocks), self._options(given), type(self).__name__)
        data = match_inputs(spec, given, groups, covariates, studies, self._read_outcome, self._splitter())
        return spec, with_structure(data, self.feature_groups, self.graph)

    def make_study(
        self, given: Inputs, groups: Any = None, covariates: Any = None, studies: Any = None
    ) -> Study:
        """The study that these arguments and data describe."""
        return build_study(
            *self.resolve(given, groups, covariates, studies), will_split=self._lists_are_grids
        )

    def fit_transform(
        self, X: Any, y: Any = None, groups: Any = None, covariates: Any = None, studies: Any = None
    ) -> Any:
        """`fit`, and then `transform` of X."""
        return self.fit(X, y, groups, covariates, studies).transform(
            X, covariates=covariates, studies=studies
        )

    def save(self, path: str | Path) -> None:
        """Write the fitted model as JSON, for `sparsomics.project` and the command of that name."""
        check_is_fitted(self)
        self.model_.save(path)

    def _options(self, given: Inputs) -> dict[str, Any]:
        """The arguments in the config's words. One not named here sets the spec's field of its name."""
        options, blocks = {each.name: getattr(self, each.name) for each in fields(self)}, list(given.blocks)
        del options["init"]
        count = options.pop("n_components")
        options["components"] = count if count == "auto" else int(count)
        seed = options.pop("random_state")
        options["seed"] = int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31))
        steps = {key: by_block(key, options.pop(key), blocks) for key in PREPROCESS}
        options["preprocess"] = {name: {key: steps[key][name] for key in steps} for name in blocks}
        sources = {key: for_each_block(key, options.pop(key), blocks) for key in SOURCES.values()}
        options["declared"] = {
            name: [key for key in sources if sources[key][name] is not None] for name in blocks
        }
        for name in (*PENALTIES, *STRENGTHS):
            if (argument := options.pop(name)) is not None:
                options[name] = as_grid(name, argument, blocks, lists_are_grids=self._lists_are_grids)
        if not self._lists_are_grids:
            untuned = [*SOURCES] if options.keys() & PENALTIES else [*SOURCES, "keep"]
            return dict.fromkeys(untuned, "all") | options
        return options

    def _read_outcome(self, column: pd.Series) -> np.ndarray:
        raise NotImplementedError

    def _splitter(self) -> Any:
        return None

    def _tune(self, spec: AnalysisSpec, study: Study) -> Tuning:
        if spec.is_tuned:
            return tune(study, keeps_unpromising=False)
        return Tuning(
            np.array([grid.untuned(study, k) for k in range(spec.components)]), list(spec.flattened), []
        )

    def _fit(
        self, given: Inputs, groups: Any, covariates: Any, studies: Any = None
    ) -> tuple[Study, FinalFit]:
        spec, data = self.resolve(given, groups, covariates, studies)
        study = build_study(spec, data, will_split=spec.is_tuned or self._lists_are_grids)
        warn_of_design(study, data)
        tuning = self._tune(spec, study)
        study = study.settled(tuning.flattened)
        fit = fit_study(study, tuning.values, self._initial_weights(given))
        rows = Rows(given.blocks.values(), given.listed)
        # A blank row keeps its place, so that the scores line up with the rows that were given.
        shown = rows.every[
            rows.every.isin(data.samples) | np.all([rows.every.isin(keys) for keys in rows.keys], axis=0)
        ]
        places = pd.Index(data.samples).get_indexer(shown)
        self._samples = rows.labels(shown)
        self._scores = np.where(study.present[:, places] & (places >= 0), fit.scores[:, :, places], np.nan)
        self.model_ = Model.of(study, fit, spec.blocks, [each.features for each in data.blocks], data.samples)
        self._remember(study, given, fit)
        return study, fit

    def _remember(self, study: Study, given: Inputs, fit: FinalFit) -> None:
        self._features = {name: block.features for name, block in given.blocks.items()}
        self._weights, self._levels, self._standardisers = fit.weights, study.design.levels, fit.standardisers
        self._n_features_out = study.n_components
        self.n_features_in_ = study.sources[0].n_features
        self.__dict__.pop("feature_names_in_", None)
        if (names := next(iter(self._features.values()))) is not None and names.inferred_type == "string":
            self.feature_names_in_ = names.to_numpy(object)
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

    def _in_fitted_order(self, name: str, block: Labelled) -> Any:
        width = len(self._standardisers[list(self._features).index(name)].factor)
        label = name.upper() if name in ("x", "y") else name
        return in_fitted_order(block, self._features[name], width, label, type(self).__name__)

    def _project(
        self, name: str, block: Labelled, places: np.ndarray, weights: np.ndarray, encoded: Encoded
    ) -> np.ndarray:
        """Rows `places` of a block, preprocessed as in the fit, times `weights`.

        A place of −1, or a blank row, gives NaN. `encoded` has the design of each place.
        """
        standardiser = self._standardisers[list(self._features).index(name)]
        matrix = self._in_fitted_order(name, block)
        places = np.where(has_values(matrix)[places], places, -1)
        scores = standardiser.project(matrix, weights, encoded.covariates, places, encoded.studies)
        if not np.isfinite(scores).all():
            raise InputError(f"The block {name!r} holds an infinite value. Use NaN for a missing one.")
        return np.where(places[:, None] >= 0, scores, np.nan)

    def _project_first(
        self, block: Labelled, weights: np.ndarray, covariates: Any, studies: Any
    ) -> np.ndarray:
        """Every row of the first block."""
        encoded = self._encode(covariates, studies, Rows([block]))
        return self._project("x", block, np.arange(block.matrix.shape[0]), weights, encoded)

    def _encode(
        self, covariates: Any, studies: Any, rows: Rows, samples: Sequence[Any] | None = None
    ) -> Encoded:
        """Of `samples`, by default the listed ones. After a fit within studies, they are by default one."""
        samples = rows.listed if samples is None else samples
        columns = rows.covariates(covariates, samples)
        if self.model_.study is None:
            if studies is not None:
                raise InputError("The model was fitted without `studies`. Give them to `fit` too.")
            return Encoded(encode_covariates(columns, self._levels), None)
        labels = ["new"] * len(samples) if studies is None else rows.column(studies, samples, "studies")
        columns[STUDY] = np.asarray(labels).astype(str)
        return Encoded(encode_covariates(columns, self._levels, STUDY), study_codes(columns[STUDY]))

    def _restore(self, scores: Labelled, block: int, loadings: np.ndarray, covariates: Any) -> np.ndarray:
        encoded = self._encode(covariates, None, Rows([scores])).covariates
        return self._standardisers[block].restore(scores.matrix @ loadings.T, encoded)

    def _initial_weights(self, given: Inputs) -> list[np.ndarray] | None:
        if self.init is None:
            return None
        starts, blocks = self._init_by_block(), list(given.blocks.values())
        widths = [block.matrix.shape[1] for block in blocks]
        for b, (start, block) in enumerate(zip(starts, blocks, strict=False)):
            is_labelled = isinstance(start, pd.DataFrame) and block.features is not None
            if is_labelled and start.columns.is_unique and start.columns.isin(block.features).all():
                starts[b] = start.reindex(columns=block.features, fill_value=0)
        weights = [np.atleast_2d(np.asarray(start, np.float64)) for start in starts]
        if [start.shape for start in weights] != [(len(weights[0]), width) for width in widths]:
            raise InputError(
                f"init must hold weights for each block, of {widths} features, shaped as the fitted ones."
            )
        return weights

    def _init_by_block(self) -> list[Any]:
        """`init` as (components, features) for each block."""
        return [self.init]

    def _check_arguments(self) -> None:
        if self.n_components != "auto":
            check_scalar(self.n_components, "n_components", Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        check_scalar(self.tol, "tol", Real, min_val=0)
        check_scalar(self.max_missing or 0, "max_missing", Real, min_val=0, max_val=1)
        for top in self.top_variance if isinstance(self.top_variance, list | tuple) else [self.top_variance]:
            check_scalar(1 if top is None else top, "top_variance", Integral, min_val=1)
        for name in ("shared_features", "nonnegative"):
            check_scalar(getattr(self, name), name, (bool, np.bool_))
        if self.n_starts != "auto":
            check_scalar(self.n_starts, "n_starts", Integral, min_val=1)
        if self.deflation not in self._deflations:
            raise InputError(f"deflation is {self.deflation!r}. Choose one of {', '.join(self._deflations)}.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
