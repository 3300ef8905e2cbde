"""A class or a number that the blocks are fitted against."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from sparsomics import defaults
from sparsomics.errors import InputError
from sparsomics.solvers.alignment import centred_unit_rows
from sparsomics.solvers.operators.block import Source

# A column follows from others if regression on them leaves under this share of its variance.
_COPY_ERROR = 1e-3


@dataclass(frozen=True)
class Outcome:
    name: str
    values: np.ndarray  # (samples,) numbers, or indices into `classes`
    classes: list[str] | None

    @classmethod
    def of(cls, name: str, column: Sequence[Any] | np.ndarray) -> Self:
        """An array of floats is a number. Anything else is classes, in sorted order."""
        if isinstance(column, np.ndarray) and column.dtype.kind == "f":
            return cls(name, column.astype(np.float64), None)
        classes, codes = np.unique(np.asarray(column), return_inverse=True)
        return cls(name, codes, [str(own) for own in classes])

    @property
    def matrix(self) -> np.ndarray:
        """(samples, columns): the number, or an indicator of each class."""
        return self.values[:, None] if self.classes is None else np.eye(len(self.classes))[self.values]

    @property
    def n_directions(self) -> int:
        """The rank of the centred matrix, and so the most components that can each be new."""
        return 1 if self.classes is None else len(self.classes) - 1

    def check(self, units: np.ndarray | None = None) -> None:
        """Refuse an outcome that cannot be fitted or, given each row's subject, split into folds."""
        if len(np.unique(self.values)) < 2:
            kind = "value" if self.classes is None else "class"
            raise InputError(
                f"The outcome {self.name!r} has only one {kind} in these samples. Choose another."
            )
        if self.classes is None or units is None:
            return
        sizes = [len(np.unique(units[self.values == code])) for code in range(len(self.classes))]
        small = [
            f"{name!r} has {size}"
            for name, size in zip(self.classes, sizes, strict=True)
            if size < defaults.MIN_CLASS_UNITS
        ]
        if small:
            unit = "samples" if len(np.unique(units)) == len(units) else "subjects"
            raise InputError(
                f"A class of {self.name!r} is too small to split into folds, which takes "
                f"{defaults.MIN_CLASS_UNITS} {unit} with every block: {', '.join(small[:5])}. "
                "Merge it with another class, or leave those samples' outcome blank."
            )

    def refuse_confounding(self, covariates: np.ndarray | None) -> None:
        if covariates is not None and _follows_from(self.matrix, covariates):
            raise InputError(
                f"The covariates determine the outcome {self.name!r}, so adjusting for them leaves nothing "
                "to predict. Remove the covariate that does, or choose another outcome."
            )

    def refuse_copy(self, block: str, features: Iterable[Any], source: Source) -> None:
        """A table of mutations or clinical values may hold the outcome, which would then predict itself."""
        for place, feature in enumerate(features):
            if str(feature).strip().casefold() != self.name.strip().casefold():
                continue
            column = source.matrix[:, [place]]
            values = np.ravel(column.toarray() if sparse.issparse(column) else column).astype(np.float64)
            values = values if source.rows is None else values[source.rows]
            if (known := np.isfinite(values)).sum() <= self.n_directions + 1:
                continue
            if _follows_from(values[known], self.matrix[known]):
                raise InputError(
                    f"The block {block!r} holds the outcome {self.name!r} as a feature, so it would predict "
                    "itself. Remove that feature, or leave the block out (see `spls.outcome_blocks`)."
                )


def _follows_from(values: np.ndarray, terms: np.ndarray) -> bool:
    values, terms = values - values.mean(axis=0), centred_unit_rows(terms.T).T
    return bool(np.var(values - terms @ np.linalg.lstsq(terms, values)[0]) < _COPY_ERROR * np.var(values))


def is_known(column: Sequence[Any] | np.ndarray) -> np.ndarray:
    """Which samples have an outcome: None and NaN are missing."""
    return np.array([value is not None and value == value for value in column], bool)
