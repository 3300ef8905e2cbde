"""Sparse PLS of many blocks at once, among themselves or against an outcome."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import balanced_accuracy_score, r2_score
from sklearn.utils.validation import check_is_fitted

from sparsomics import defaults
from sparsomics.errors import InputError
from sparsomics.fitting.linking import linked
from sparsomics.fitting.study import Study
from sparsomics.models import inputs
from sparsomics.models.base import CrossValidated
from sparsomics.models.inputs import Labelled, blocks_by_name, is_collection
from sparsomics.models.pls import LinkedModel
from sparsomics.models.saved import has_values
from sparsomics.outcomes.outcome import Outcome


@dataclass(eq=False, repr=False, kw_only=True)
class JointSparsePLS(LinkedModel):
    """Sparse weights for each block that maximise the sum of the linked scores' covariances.

    X is a mapping of names to blocks, a list of DataFrames or arrays, a MuData, or one block. `y`, if given,
    is a number to predict. The other arguments are those of `SparsePLS`; `keep`, `l1` and `l1_bound` have an
    entry for each block, in order or by name.

    Parameters
    ----------
    links
        The strength of every link between blocks, or a list of (a, b) and (a, b, strength). By default 1,
        or 0.1 beside an outcome, to which each block has a link of 1.
    weighting
        "equal", "size" (1 / √features), or a number for each block by name. It multiplies a block's links.
    deflation
        "canonical", or "regression" with the last block as the response. An outcome is always a response.

    Attributes
    ----------
    weights_ : by block, (features, components), applying to the deflated block
    scores_ : by block, (samples, components)
    explained_variance_ratio_ : by block, (components,), the share of the block that its own scores explain
    links_ : (blocks, blocks) after weighting, with any outcome last
    model_ : what `save` writes and `project` takes
    outcome_weights_, outcome_scores_ : the same of the outcome's standardised column or class indicators
    """

    links: Any = None
    weighting: Any = "equal"
    deflation: str = defaults.PLS_DEFLATION

    _deflations: ClassVar[tuple[str, ...]] = ("canonical", "regression")

    def fit(self, X: Any, y: Any = None, groups: Any = None, covariates: Any = None) -> Self:
        """Rows with one `groups` label are a subject. `covariates` are regressed out of every block."""
        blocks = self.read_blocks(X, y)
        study = self.make_study(blocks, groups, covariates)
        fit = self._fit_study(study, blocks)
        numbered = list(enumerate(self.block_names()))
        self.weights_ = {name: fit.weights[b].T for b, name in numbered}
        self.scores_ = {name: fit.scores[:, b].T for b, name in numbered}
        self.explained_variance_ratio_ = {name: fit.share_reconstructed(b) for b, name in numbered}
        self.links_ = study.method.links
        if y is not None:
            self.outcome_weights_, self.outcome_scores_ = fit.weights[-1].T, fit.scores[:, -1].T
        return self

    def read_blocks(self, X: Any, y: Any = None) -> list[Labelled]:
        """Also takes note of the blocks' names and of the outcome, for `make_study`."""
        given = blocks_by_name(X)
        if len(given) < 1 + (y is None):
            raise InputError(f"{type(self).__name__} needs two blocks, or a block and an outcome y.")
        self._block_names, self._y = list(given), y
        return [inputs.labelled(data, name) for name, data in given.items()]

    def block_names(self) -> list[str]:
        return self._block_names

    def make_study(self, blocks: list[Labelled], groups: Any = None, covariates: Any = None) -> Study:
        study, outcome = super().make_study(blocks, groups, covariates), None
        if self._y is not None:
            y = inputs.by_sample(self._y, blocks[0], study.sources[0].rows)
            if np.shape(y) not in ((study.n_samples,), (study.n_samples, 1)):
                raise InputError(f"y has the shape {np.shape(y)}. Give one value for each of the samples.")
            if pd.isna(values := np.ravel(y)).any():
                raise InputError("y has a missing value. Fill it in or drop the sample.")
            column = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y
            outcome = self._outcome(str(getattr(column, "name", None) or "outcome"), values)
            outcome.check(study.design.units if self._lists_are_grids else None)
            for name, block, source in zip(self.block_names(), blocks, study.sources, strict=True):
                outcome.refuse_copy(name, [] if block.features is None else block.features, source)
        return linked(study, self.block_names(), self.links, self.weighting, outcome)

    def transform(self, X: Any, covariates: Any = None) -> Any:
        """The scores (samples, components) of each block given, by name; of a lone block, just its scores."""
        scores, given = self._scores(X, covariates), blocks_by_name(X)
        by_name = {name: scores[:, b].T for b, name in enumerate(self.block_names()) if name in given}
        return by_name if is_collection(X) else by_name["x"]

    def predict(self, X: Any, covariates: Any = None) -> np.ndarray:
        """The outcome, from any of the blocks. Rows are the first block's samples."""
        return self._predict(X, covariates)[:, 0]

    def score(self, X: Any, y: Any, covariates: Any = None) -> float:
        """R² of the predictions."""
        return float(r2_score(inputs.by_sample(y, _first(X), None), self.predict(X, covariates)))

    def _outcome(self, name: str, values: np.ndarray) -> Outcome:
        if (numbers := pd.Series(values).infer_objects()).dtype.kind not in "fiub" or np.isinf(numbers).any():
            raise InputError("y must hold finite numbers. For classes, use SparsePLSDA.")
        return Outcome.of(name, numbers.to_numpy(np.float64))

    def _predict(self, X: Any, covariates: Any) -> np.ndarray:
        scores = self._scores(X, covariates, skip_blank=True)
        if self.model_.predictor is None:
            raise InputError("The model was fitted without an outcome, so it has nothing to predict. Give y.")
        return self.model_.predictor.predict(scores, self._encode(covariates, _first(X)))

    def _scores(self, X: Any, covariates: Any, *, skip_blank: bool = False) -> np.ndarray:
        """(components, blocks, the first block's samples), NaN where a sample lacks a block.

        With `skip_blank`, a row without any value counts as lacking, if the sample has another block.
        """
        check_is_fitted(self)
        given, names, first = blocks_by_name(X), self.block_names(), _first(X)
        if unknown := [name for name in given if name not in names]:
            raise InputError(f"The model has no block {unknown[0]!r}. Name them as in the fit: {names}.")
        direct = np.full((self.n_components, len(self.model_.blocks), first.matrix.shape[0]), np.nan)
        measured = np.zeros(direct.shape[1:], bool)
        for name, data in given.items():
            b, block = names.index(name), inputs.labelled(data, name)
            rows = inputs.rows_like(first, block)
            own = self._project(data, b, self.weights_[name], covariates, name)
            direct[:, b, rows >= 0] = own[rows[rows >= 0]].T
            measured[b] = (rows >= 0) & has_values(block.matrix)[rows]
        if skip_blank:
            direct[:, ~measured & measured.any(axis=0)] = np.nan
        return self.model_.deflate(direct)

    def _init_by_block(self) -> list[Any]:
        return [np.transpose(own) for own in blocks_by_name(self.init).values()]


@dataclass(eq=False, repr=False, kw_only=True)
class JointSparsePLSCV(CrossValidated, JointSparsePLS):
    """`JointSparsePLS` with its sparsity chosen on held-out correlation, a block at a time."""


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePLSDA(ClassifierMixin, JointSparsePLS):
    """`JointSparsePLS` against the classes `y`: sPLS-DA for one block, and DIABLO for several."""

    def read_blocks(self, X: Any, y: Any = None) -> list[Labelled]:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        return super().read_blocks(X, y)

    @property
    def classes_(self) -> np.ndarray:
        return self._classes

    def predict_proba(self, X: Any, covariates: Any = None) -> np.ndarray:
        """(samples, `classes_`), with all classes taken as equally likely beforehand."""
        return self._predict(X, covariates)

    def predict(self, X: Any, covariates: Any = None) -> np.ndarray:
        """The likeliest class, from any of the blocks. Rows are the first block's samples."""
        likeliest = self.predict_proba(X, covariates).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, covariates: Any = None) -> float:
        """Balanced accuracy of the predictions."""
        return float(
            balanced_accuracy_score(inputs.by_sample(y, _first(X), None), self.predict(X, covariates))
        )

    def _outcome(self, name: str, values: np.ndarray) -> Outcome:
        if values.dtype.kind == "f" and (values != values.round()).any():
            raise InputError("y is continuous. Give classes, or use JointSparsePLS for a number.")
        self._classes, codes = np.unique(values, return_inverse=True)
        return Outcome(name, codes, [str(own) for own in self._classes])


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePLSDACV(CrossValidated, SparsePLSDA):
    """`SparsePLSDA` with its sparsity chosen by held-out correlation with the classes."""


def _first(X: Any) -> Labelled:
    for name, data in blocks_by_name(X).items():
        return inputs.labelled(data, name)
    raise InputError("X has no block. Give at least one.")
