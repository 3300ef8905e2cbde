"""Sparse PLS of many blocks at once, among themselves or against an outcome."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from sparsomics import defaults
from sparsomics.cohort.prepared import has_values
from sparsomics.config.spec import AnalysisSpec
from sparsomics.errors import InputError
from sparsomics.links import unreached
from sparsomics.models.base import ROUTED, Encoded
from sparsomics.models.cross_validated import CrossValidated
from sparsomics.models.inputs import Inputs, blocks_by_name, is_collection, read_collection
from sparsomics.models.pls import LinkedModel
from sparsomics.models.rows import Rows
from sparsomics.models.signature import signature_table
from sparsomics.outcomes.predictor import Predictions


@dataclass(eq=False, repr=False, kw_only=True)
class JointSparsePLS(LinkedModel):
    """Sparse weights for each block that maximise the sum of the linked scores' covariances.

    Given a number `y`, it also predicts that.

    Parameters
    ----------
    links : float or list, optional
        The strength of every link between blocks, or a list of (a, b) and (a, b, strength). By default 1,
        or 0.1 beside an outcome, to which each block has a link of 1.
    weighting : "equal", "size" or dict, default "equal"
        A factor for each block's links. "size" is 1 / √features, and a dict gives numbers by name.
    samples : {"all", "complete"}, default "all"
        "all" gives each link the samples that have both its blocks. A sample lacks a block if that has no
        row for it, or a row of NaN. "complete" uses only the samples that have every block.
    deflation : {"canonical", "regression"}, default "canonical"
        With "regression", the last block is the response. An outcome is always a response.
    panel_size : int or "auto", default "auto"
        The most features of each block that predict an outcome. "auto" takes all that the components keep
        or, where their sparsity is automatic, as many as cross-validation prefers.

    Attributes
    ----------
    weights_ : by block, (features, components), applying to the deflated block
    scores_ : by block, (samples, components), with NaN where a sample lacks the block
    samples_ : the names of those rows
    explained_variance_ratio_ : by block, (components,), the share of the block that its own scores explain
    links_ : (blocks, blocks) after weighting, with any outcome last
    signature_ : with an outcome, a table of the features that predict it, and their coefficients
    outcome_weights_, outcome_scores_ : the same of the outcome's standardised column or class indicators

    Examples
    --------
    >>> from sparsomics import JointSparsePLS, simulate
    >>> rna, protein, lipid = simulate.planted_cohort(60, (200, 50, 30), support=10, strengths=1.5).blocks
    >>> model = JointSparsePLS(1, keep=10).fit({"rna": rna, "protein": protein, "lipid": lipid})
    >>> model.get_scores().shape
    (60, 3)
    """

    links: Any = AnalysisSpec.links
    weighting: Any = AnalysisSpec.weighting
    samples: str = "all"
    deflation: str = defaults.PLS_DEFLATION
    panel_size: int | str = AnalysisSpec.panel_size

    _deflations: ClassVar[tuple[str, ...]] = ("canonical", "regression")

    def fit(
        self, X: Any, y: Any = None, groups: Any = None, covariates: Any = None, studies: Any = None
    ) -> Self:
        """Fit the components.

        Parameters
        ----------
        X : dict or list of blocks, MuData, or one block
            A block is an array, sparse matrix, DataFrame or AnnData. Labelled rows are matched by name.
        y : vector, optional
            The outcome.
        groups : vector, optional
            The subject of each sample. A subject's samples are never split between folds.
        covariates : table, dict or vector, optional
            Columns to regress out. Text and codes such as batch numbers are categories.
        studies : vector, optional
            The study of each sample. Every feature is standardised within each study.
        """
        study, fit = self._fit(self.read_blocks(X, y), groups, covariates, studies)
        numbered = list(enumerate(self._features))
        self.weights_ = {name: fit.weights[b].T for b, name in numbered}
        self.scores_ = {name: self._scores[:, b].T for b, name in numbered}
        self.explained_variance_ratio_ = {name: fit.share_reconstructed(b) for b, name in numbered}
        self.samples_ = self._samples
        self.links_ = study.method.links
        if y is not None:
            self.outcome_weights_, self.outcome_scores_ = fit.weights[-1].T, self._scores[:, -1].T
            self.signature_ = signature_table(self.model_)
        return self

    def read_blocks(self, X: Any, y: Any = None) -> Inputs:
        if len(blocks_by_name(X)) < 1 + (y is None):
            raise InputError(f"{type(self).__name__} needs two blocks, or a block and an outcome y.")
        return read_collection(X, y)

    def transform(self, X: Any, covariates: Any = None, studies: Any = None) -> Any:
        """The scores (samples, components) of each block given, by name; of a lone block, just its scores.

        A sample that lacks a block has NaN there. The scores of a MuData are labelled, and so are those of
        blocks with samples that the first one lacks.
        """
        given, rows = self._read_new(X)
        scores = self._deflated(given, rows, rows.every, self._encode(covariates, studies, rows, rows.every))
        needs_names = given.listed is not None or len(rows.every) > len(rows.listed)
        by_name = {
            name: self._output(scores[:, b].T, rows.labels(rows.every), needs_names=needs_names)
            for b, name in enumerate(self._features)
            if name in given.blocks
        }
        return by_name if is_collection(X) else by_name["x"]

    def predict(self, X: Any, covariates: Any = None, studies: Any = None) -> np.ndarray:
        """The outcome, from any of the blocks. Rows are a MuData's samples, or else the first block's."""
        return self._predict(X, covariates, studies).values[0, :, 0]

    def score(self, X: Any, y: Any, covariates: Any = None, studies: Any = None) -> float:
        """R² of the predictions."""
        return float(r2_score(self._observed(X, y), self.predict(X, covariates, studies)))

    def _options(self, given: Inputs) -> dict[str, Any]:
        if (y := given.outcome) is None:
            return super()._options(given) | {"model": "joint"}
        name = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
        design = {
            "outcome": str(name or "outcome"),
            "event": None if given.event is None else str(given.event.name),
        }
        if self.panel_size != "auto":
            check_scalar(self.panel_size, "panel_size", Integral, min_val=1)
        return super()._options(given) | {"model": "outcome", "design": design}

    def _read_outcome(self, column: pd.Series) -> np.ndarray:
        if (numbers := column.infer_objects()).dtype.kind not in "fiub" or np.isinf(numbers).any():
            raise InputError("y must hold finite numbers. For classes, use SparsePLSDA.")
        return numbers.to_numpy(np.float64)

    def _read_new(self, X: Any) -> tuple[Inputs, Rows]:
        check_is_fitted(self)
        given, names = read_collection(X), list(self._features)
        if unknown := [name for name in given.blocks if name not in names]:
            raise InputError(f"The model has no block {unknown[0]!r}. Name them as in the fit: {names}.")
        rows = Rows(given.blocks.values(), given.listed)
        meetings = np.array([[keys.isin(other).any() for other in rows.keys] for keys in rows.keys])
        if given.listed is None and unreached(meetings.tolist()):
            rows.check_overlap(0)
        return given, rows

    def _observed(self, X: Any, y: Any) -> pd.Series:
        _, rows = self._read_new(X)
        return rows.column(y, rows.listed, "y")

    def _predict(self, X: Any, covariates: Any, studies: Any) -> Predictions:
        given, rows = self._read_new(X)
        if (predictor := self.model_.predictor) is None:
            raise InputError("The model was fitted without an outcome, so it has nothing to predict. Give y.")
        encoded = self._encode(covariates, studies, rows)
        opinions = np.full((len(predictor.panels), len(rows.listed), len(predictor.outcome.labels)), np.nan)
        for (name, block), keys in zip(given.blocks.items(), rows.keys, strict=True):
            b, matrix = list(self._features).index(name), self._in_fitted_order(name, block)
            places = keys.get_indexer(rows.listed)
            places[~has_values(matrix)[places]] = -1
            columns = self.model_.columns[b][predictor.panels[b].features]
            values = self._standardisers[b].apply(
                matrix, columns, encoded.covariates, None, places, encoded.studies
            )
            if not np.isfinite(values).all():
                raise InputError(f"The block {name!r} holds an infinite value. Use NaN for a missing one.")
            opinions[b, places >= 0] = predictor.panels[b].opinion(values.T)[places >= 0]
        if (blank := np.isnan(opinions).all(axis=(0, 2))).any():
            raise InputError(f"The sample {rows.labels(rows.listed)[blank][0]!r} has no value. Leave it out.")
        return predictor.completed([predictor.weighing.linear(opinions)], encoded.covariates)

    def _deflated(self, given: Inputs, rows: Rows, samples: pd.Index, encoded: Encoded) -> np.ndarray:
        """Scores (components, blocks, samples), NaN where a sample lacks a block."""
        direct = np.full((self.model_.n_components, len(self.model_.blocks), len(samples)), np.nan)
        for (name, block), keys in zip(given.blocks.items(), rows.keys, strict=True):
            b, places = list(self._features).index(name), keys.get_indexer(samples)
            direct[:, b] = self._project(name, block, places, self.weights_[name], encoded).T
        return self.model_.deflate(direct)

    def _init_by_block(self) -> list[Any]:
        return [np.transpose(weights) for weights in blocks_by_name(self.init).values()]


@dataclass(eq=False, repr=False, kw_only=True)
class JointSparsePLSCV(CrossValidated, JointSparsePLS):
    """`JointSparsePLS` with its sparsity chosen on held-out correlation, a block at a time.

    Examples
    --------
    >>> from sparsomics import JointSparsePLSCV, simulate
    >>> blocks = simulate.planted_cohort(60, (200, 50, 30), support=10, strengths=1.5).blocks
    >>> JointSparsePLSCV(1, keep=[1, 10]).fit(blocks).best_params_
    {'keep': ([10], [10], [10])}
    """


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePLSDA(ClassifierMixin, JointSparsePLS):
    """`JointSparsePLS` against the classes `y`: sPLS-DA for one block, and DIABLO for several.

    Attributes
    ----------
    classes_ : (classes,), in sorted order

    Examples
    --------
    >>> from sparsomics import SparsePLSDA, simulate
    >>> cohort = simulate.planted_cohort(60, (200, 50), support=10, strengths=1.5)
    >>> is_ill = cohort.factors[:, 0] > 0
    >>> model = SparsePLSDA(1, keep=10).fit(cohort.blocks, is_ill)
    >>> new = cohort.fresh(100)
    >>> model.score(new.blocks, new.factors[:, 0] > 0) > 0.8
    True
    """

    __metadata_request__predict_proba: ClassVar = ROUTED

    def read_blocks(self, X: Any, y: Any = None) -> Inputs:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        return super().read_blocks(X, y)

    @property
    def classes_(self) -> np.ndarray:
        return self._classes

    def predict_proba(self, X: Any, covariates: Any = None, studies: Any = None) -> np.ndarray:
        """(samples, `classes_`), as risks in a population like the training samples."""
        return self._predict(X, covariates, studies).values[0]

    def predict(self, X: Any, covariates: Any = None, studies: Any = None) -> np.ndarray:
        """The class whose probability rose most above its prevalence, which treats all classes alike."""
        (probabilities,), prevalence = self._predict(X, covariates, studies)
        return self.classes_[(probabilities / prevalence).argmax(axis=1)]

    def score(self, X: Any, y: Any, covariates: Any = None, studies: Any = None) -> float:
        """Balanced accuracy of the predictions."""
        return float(balanced_accuracy_score(self._observed(X, y), self.predict(X, covariates, studies)))

    def _read_outcome(self, column: pd.Series) -> np.ndarray:
        values = np.asarray(column)
        if values.dtype.kind == "f" and (values != values.round()).any():
            raise InputError("y is continuous. Give classes, or use JointSparsePLS for a number.")
        self._classes = np.unique(values)
        return values.astype(object)


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePLSDACV(CrossValidated, SparsePLSDA):
    """`SparsePLSDA` with its sparsity chosen by held-out correlation with the classes.

    Examples
    --------
    >>> from sparsomics import SparsePLSDACV, simulate
    >>> cohort = simulate.planted_cohort(60, (200, 50), support=10, strengths=1.5)
    >>> is_ill = cohort.factors[:, 0] > 0
    >>> model = SparsePLSDACV(1).fit(cohort.blocks, is_ill)
    >>> new = cohort.fresh(100)
    >>> model.score(new.blocks, new.factors[:, 0] > 0) > 0.8
    True
    """
