"""The study design as arrays: which rows belong together, and what is to be adjusted for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sparsomics import defaults
from sparsomics.design import splits
from sparsomics.design.studies import leave_one_out, study_codes
from sparsomics.errors import InputError

Levels = dict[str, list[str] | None]

_LARGEST_MATCHED_SET = 3


@dataclass(frozen=True)
class Design:
    units: np.ndarray  # (samples,) the subject of each row, numbered from 0; else a number for each row
    strata: np.ndarray  # (samples,) the combination of categorical covariates
    classes: np.ndarray  # (samples,) what splits keep in proportion: outcome, blocks present, then stratum
    covariates: np.ndarray | None  # (samples, columns): numbers as they are, categories as indicators
    levels: Levels  # of each covariate; None for a number
    # (samples,) levels that folds do not part, if any: the subjects of a paired design, or else the studies
    within: np.ndarray | None = None
    paired_by: str | None = None  # the covariate whose levels each lie within one subject
    splitter: Any = None  # of scikit-learn's kind; without one, subjects are dealt into folds
    subjects: np.ndarray | None = None  # (samples,) their names, if any were given
    studies: np.ndarray | None = None  # (samples,) numbered as their levels
    study_column: str | None = None  # the covariate that holds them
    categories: tuple[np.ndarray, ...] = ()  # the codes (samples,) of each categorical covariate
    outcome_classes: np.ndarray | None = None
    # Two rows that were found to be one sample, and the block that showed it. They share a unit.
    repeats: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.int64))
    dropped_links: Sequence[tuple[int, int]] = ()  # pairs of blocks that too few subjects have both of

    @property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def n_adjusted(self) -> int:
        """The degrees of freedom that the covariates take."""
        return 0 if self.covariates is None else _rank(self.covariates, self.covariates.mean(axis=0))

    @cached_property
    def n_independent(self) -> int:
        """The subjects, less the covariates that tell whole subjects apart; at most the rows left free."""
        n_between = 0
        if self.covariates is not None and self.paired_by is None:
            first = np.unique(self.units, return_index=True)[1]
            n_between = self.n_adjusted - _rank(self.covariates, self.covariates[first][self.units])
        return min(self.n_units - n_between, len(self.units) - self.n_adjusted)

    def stratified_by(self, classes: np.ndarray) -> "Design":
        finer = np.unique(classes * len(classes) + self.classes, return_inverse=True)[1]
        return replace(self, classes=finer, outcome_classes=classes)

    @property
    def study_names(self) -> list[str]:
        return self.levels.get(self.study_column or "") or []

    @property
    def recentred(self) -> list[np.ndarray]:
        """Sets of levels of which training may miss whole ones. Those are centred on their own rows."""
        if self.within is None:
            return []
        return [*(codes for codes in self.categories if not np.array_equal(codes, self.within)), self.within]

    def folds(self, rows: np.ndarray, n_folds: int, n_repeats: int, seed: list[int]) -> splits.Folds:
        """Folds of the `rows` marked true. A splitter's, or the studies, serve while two are left."""
        if self._given_folds is not None and len((folds := self._given_folds.among(rows)).training) > 1:
            return folds
        return splits.dealt_folds(self.units, self.classes, rows, n_folds, n_repeats, seed)

    def halves(self, pairs: range, seed: int) -> np.ndarray:
        """Training masks (2 × pairs, samples). The two of a pair share no subject."""
        return splits.halves(self.units, self.classes, pairs, seed)

    @cached_property
    def _given_folds(self) -> splits.Folds | None:
        if self.splitter is None:
            return None if self.studies is None else leave_one_out(self.studies, self.units)
        classes = self.strata if self.outcome_classes is None else self.outcome_classes
        groups = self.units if self.studies is None else self.studies
        return splits.splitter_folds(self.splitter, self.units, classes, groups)


def make_design(
    n_samples: int,
    subjects: Any = None,
    covariates: Mapping[str, Any] | None = None,
    study: str | None = None,
    present: np.ndarray | None = None,
) -> Design:
    """A covariate of numbers is adjusted for linearly; any other is a set of categories.

    `study` names the one that holds the studies. `present` (blocks, samples) says who has which block.
    """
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
    studies = None if study is None else study_codes(covariates[study])
    lacking = [] if present is None else [rows for rows in present if not rows.all()]
    return Design(
        units=units,
        strata=strata,
        classes=np.unique(_codes(lacking, n_samples) * n_samples + strata, return_inverse=True)[1],
        covariates=encode_covariates(covariates, levels),
        levels=levels,
        within=studies if paired_by is None else codes[paired_by],
        paired_by=paired_by,
        subjects=None if subjects is None else np.array([str(name) for name in subjects]),
        studies=studies,
        study_column=study,
        categories=tuple(codes.values()),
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


def encode_covariates(
    covariates: Mapping[str, Any], levels: Levels, study: str | None = None
) -> np.ndarray | None:
    """The covariates as a matrix, with the columns that `levels` gave the training samples.

    A new level of the covariate `study` counts as the average one.
    """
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
        is_new = ~np.isin(labels, known)
        if is_new.any() and name != study:
            unseen = min(labels[is_new].tolist())
            raise InputError(f"The covariate {name!r} has the value {unseen!r}, which training did not see.")
        columns += [np.where(is_new, 1 / len(known), labels == level) for level in known[1:]]
    return np.column_stack(columns) if columns else None


def _codes(columns: Iterable[Iterable[Any]], n_samples: int) -> np.ndarray:
    codes = np.zeros(n_samples, np.int64)
    for column in columns:
        code = np.unique([str(value) for value in column], return_inverse=True)[1]
        codes = np.unique(codes * n_samples + code, return_inverse=True)[1]
    return codes
