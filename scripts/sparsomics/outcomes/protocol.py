"""The protocol of an outcome. Each kind has a module beside this one, and an entry in kinds.py."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from sparsomics.errors import InputError
from sparsomics.solvers.alignment import centred_unit_rows
from sparsomics.solvers.operators.block import Source

# A column follows from others if regression on them leaves under this share of its variance.
_COPY_ERROR = 1e-3


class Metric(NamedTuple):
    name: str
    values: np.ndarray  # for each way of counting the samples
    chance: float
    limits: tuple[float, float] = (0, 1)
    of_class: str | None = None  # None for the outcome as a whole
    # For a rate, the samples that it is a rate of. Without any error among them it is still uncertain.
    trials: np.ndarray | None = None


class Likelihood(NamedTuple):
    deviance: float
    score: np.ndarray  # (terms,) the gradient of the log likelihood
    information: np.ndarray  # (terms, terms)


@dataclass(frozen=True)
class Outcome(ABC):
    """What the blocks are fitted against. `values` has a row for each sample."""

    name: str
    values: np.ndarray

    kind: ClassVar[str]
    comparison: ClassVar[str]  # the metric by which one model is said to predict better than another
    # Whether predictions are in the outcome's own units, so that they must include the covariates' effect.
    is_additive: ClassVar[bool] = False
    # Whether predictions only compare samples with each other, so that they have no intercept.
    is_relative: ClassVar[bool] = False
    # Whether the response, which must then be one column, differs by training set.
    learns_response: ClassVar[bool] = False
    # The features of a block that a signature takes, where cross-validation prefers no other number.
    usual_panel_size: ClassVar[int] = 30

    @property
    def labels(self) -> list[str]:
        """Of the response's columns."""
        return [self.name]

    @property
    def n_directions(self) -> int:
        """The rank of the centred response, and so the most components that can each be new."""
        return 1

    @property
    def strata(self) -> np.ndarray | None:
        """(samples,) codes that every split keeps in proportion, if any."""
        return None

    @property
    def given_columns(self) -> dict[str, np.ndarray]:
        """By the name that the user gave it, each column as numbers (samples, columns)."""
        return {self.name: self.response()}

    @property
    def coding(self) -> dict[str, Any]:
        """What a saved model notes beside its name, for `kinds.blank_outcome`."""
        return {}

    @property
    @abstractmethod
    def known(self) -> np.ndarray:
        """Which samples have the outcome."""

    @abstractmethod
    def response(self, training: np.ndarray | None = None) -> np.ndarray:
        """(samples, columns) that the blocks covary with. Only `training` rows (or all) are learnt from."""

    @abstractmethod
    def check(self, units: np.ndarray | None = None) -> None:
        """Refuse an outcome that cannot be fitted or, given each row's subject, split into folds."""

    @abstractmethod
    def likelihood(self, linear: np.ndarray, terms: np.ndarray) -> Likelihood:
        """At a linear predictor (samples, outputs), by the effects of `terms` (terms, samples, outputs)."""

    def predicted(self, linear: np.ndarray) -> np.ndarray:
        """The predictions (samples, outputs) that a linear predictor stands for."""
        return linear

    @abstractmethod
    def metrics(self, predicted: np.ndarray, baseline: np.ndarray, counts: np.ndarray) -> Iterator[Metric]:
        """The headline first. `baseline` is predicted without any block.

        Each row of `counts` says how often each sample counts.
        """

    def decide(self, predicted: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        """One value for each sample; missing where its prediction is NaN."""
        return predicted[:, 0]

    @abstractmethod
    def observed(self) -> dict[str, np.ndarray]:
        """The first columns of the table of predictions."""

    def details(self, predicted: np.ndarray) -> dict[str, np.ndarray]:
        """Its last columns."""
        return {}

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, values=self.values[rows])

    def refuse_confounding(self, covariates: np.ndarray | None) -> None:
        if covariates is not None and _follows_from(self.response(), covariates):
            raise InputError(
                f"The covariates determine the outcome {self.name!r}, so adjusting for them leaves nothing "
                "to predict. Remove the covariate that does, or choose another outcome."
            )

    def refuse_copy(self, block: str, features: Iterable[Any], source: Source) -> None:
        """A table of mutations or clinical values may hold the outcome, which would then predict itself."""
        named = {name.strip().casefold(): name for name in self.given_columns}
        for place, feature in enumerate(features):
            if (name := named.get(str(feature).strip().casefold())) is None:
                continue
            column = source.matrix[:, [place]]
            values = np.ravel(column.toarray() if sparse.issparse(column) else column).astype(np.float64)
            values = values if source.rows is None else values[source.rows]
            if (known := np.isfinite(values)).sum() <= self.n_directions + 1:
                continue
            if _follows_from(values[known], self.given_columns[name][known]):
                raise InputError(
                    f"The block {block!r} holds the outcome {name!r} as a feature, so it would "
                    "predict itself. Remove that feature, or leave the block out (see `spls.outcome_blocks`)."
                )


def _follows_from(values: np.ndarray, terms: np.ndarray) -> bool:
    values, terms = values - values.mean(axis=0), centred_unit_rows(terms.T).T
    return bool(np.var(values - terms @ np.linalg.lstsq(terms, values)[0]) < _COPY_ERROR * np.var(values))
