"""The study design as arrays: which rows belong together, and what is to be adjusted for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sparsomics import defaults
from sparsomics.design import splits
from sparsomics.errors import InputError

Levels = dict[str, list[str] | None]

_LARGEST_MATCHED_SET = 3


@dataclass(frozen=True)
class Design:
    units: np.ndarray  # (samples,) the subject of each row, numbered from 0; else a number for each row
    strata: np.ndarray  # (samples,) the combination of categorical covariates
    classes: np.ndarray  # (samples,) what splits keep in proportion: the outcome's class, then the stratum
    covariates: np.ndarray | None  # (samples, columns): numbers as they are, categories as indicators
    levels: Levels  # of each covariate; None for a number
    # (samples,) the levels of a covariate that each lie within one subject, as in a paired design; if any
    within: np.ndarray | None = None
    paired_by: str | None = None  # that covariate's name
    splitter: Any = None  # of scikit-learn's kind; without one, subjects are dealt into folds
    subjects: np.ndarray | None = None  # (samples,) their names, if any were given

    @property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    @property
    def n_adjusted(self) -> int:
        """The degrees of freedom that the covariates take."""
        return 0 if self.covariates is None else _rank(self.covariates, self.covariates.mean(axis=0))

    @property
    def n_independent(self) -> int:
        """The subjects, less the covariates that tell whole subjects apart; at most the rows left free."""
        n_between = 0
        if self.covariates is not None and self.within is None:
            first = np.unique(self.units, return_index=True)[1]
            n_between = self.n_adjusted - _rank(self.covariates, self.covariates[first][self.units])
        return min(self.n_units - n_between, len(self.units) - self.n_adjusted)

    def stratified_by(self, classes: np.ndarray) -> "Design":
        return replace(self, classes=np.unique(classes * len(classes) + self.strata, return_inverse=True)[1])

    def folds(self, rows: np.ndarray, n_folds: int, n_repeats: int, seed: list[int]) -> splits.Folds:
        """Folds of the `rows` marked true. A splitter's serve at every depth, while two of them are left."""
        if self._given_folds is not None and len((folds := self._given_folds.among(rows)).training) > 1:
            return folds
        return splits.dealt_folds(self.units, self.classes, rows, n_folds, n_repeats, seed)

    def halves(self, pairs: range, seed: int) -> np.ndarray:
        """Training masks (2 × pairs, samples). The two of a pair share no subject."""
        return splits.halves(self.units, self.classes, pairs, seed)

    @cached_property
    def _given_folds(self) -> splits.Folds | None:
        if self.splitter is None:
            return None
        return splits.splitter_folds(self.splitter, self.units, self.classes, self.units)


def make_design(n_samples: int, subjects: Any = None, covariates: Mapping[str, Any] | None = None) -> Design:
    """A covariate of numbers is adjusted for linearly; any other is a set of categories."""
    covariates = covariates or {}
    for name, column in {"groups": subjects, **covariates}.items():
        if column is not None and len(column) != n_samples:
            raise InputError(f"{name} has {len(column)} values for {n_samples} samples. Give one a sample.")
    levels: Levels = {
        name: None if np.asarray(column).dtype.kind in "fiu" else sorted({str(value) for value in column})
        for name, column in covariates.items()
    }
    categorical = {name: covariates[name] for name, known in levels.items() if known is not None}
    codes = {name: _codes([column], n_samples) for name, column in categorical.items()}
    units = _matched_sets(codes.values(), n_samples) if subjects is None else _codes([subjects], n_samples)
    strata = _codes(categorical.values(), n_samples)
    nested = (name for name, code in codes.items() if _codes([code, units], n_samples).max() == code.max())
    paired_by = next(nested, None)
    return Design(
        units=units,
        strata=strata,
        classes=strata,
        covariates=encode_covariates(covariates, levels),
        levels=levels,
        within=None if paired_by is None else codes[paired_by],
        paired_by=paired_by,
        subjects=None if subjects is None else np.array([str(name) for name in subjects]),
    )


def level_means(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each row, the mean of the rows at its level."""
    return np.bincount(levels, values)[levels] / np.bincount(levels)[levels]


def _matched_sets(covariates: Iterable[np.ndarray], n_samples: int) -> np.ndarray:
    """With no subjects, a covariate of many pairs or triples gives them: a split would leave no residual."""
    for levels in covariates:
        sizes = np.bincount(levels)
        if len(sizes) >= defaults.MIN_UNITS and np.median(sizes) <= _LARGEST_MATCHED_SET:
            return levels
    return np.arange(n_samples)


def _rank(columns: np.ndarray, less: np.ndarray) -> int:
    return int(
        np.linalg.matrix_rank((columns - less) / np.maximum(np.abs(columns).max(axis=0), 1e-300), 1e-9)
    )


def encode_covariates(covariates: Mapping[str, Any], levels: Levels) -> np.ndarray | None:
    """The covariates as a matrix, with the columns that `levels` gave the training samples."""
    columns = []
    for name, known in levels.items():
        if name not in covariates:
            raise InputError(
                f"The model adjusts for the covariate {name!r}. Give its values for these samples."
            )
        if known is None:
            columns.append(np.asarray(covariates[name], np.float64))
            if not np.isfinite(columns[-1]).all():
                raise InputError(
                    f"The covariate {name!r} has a missing value. Fill it in or drop the sample."
                )
            continue
        labels = np.array([str(value) for value in covariates[name]])
        if unknown := sorted(set(labels.tolist()) - set(known)):
            raise InputError(
                f"The covariate {name!r} has the value {unknown[0]!r}, which training did not see."
            )
        columns += [(labels == level).astype(np.float64) for level in known[1:]]
    return np.column_stack(columns) if columns else None


def _codes(columns: Iterable[Iterable[Any]], n_samples: int) -> np.ndarray:
    codes = np.zeros(n_samples, np.int64)
    for column in columns:
        code = np.unique([str(value) for value in column], return_inverse=True)[1]
        codes = np.unique(codes * n_samples + code, return_inverse=True)[1]
    return codes
