"""Standardise each feature within each study, so that studies share no shift and no scale."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

# A variance below this share of the mean square is rounding error.
_ROUNDING = 1e-26
_CANCELLATION = 1e-12


class StudySpread(NamedTuple):
    """What the standardising took away, for the variance filter and for fits that keep the units."""

    studies: np.ndarray  # (samples,)
    variances: np.ndarray  # (features, studies)

    def pooled(self, training: np.ndarray) -> np.ndarray:
        """(resamples, features): each feature's mean variance within the training rows' studies."""
        counts = training @ _members(self.studies)
        return counts @ self.variances.T / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def standardise(values: np.ndarray, studies: np.ndarray, n_studies: int) -> np.ndarray:
    """Change `values` (features, samples) in place, leaving NaN as it is. Returns the variances."""
    members, missing = np.eye(n_studies)[studies], np.isnan(values)
    counts = ~missing @ members if missing.any() else members.sum(axis=0)
    values[missing] = 0
    means = values @ members / np.maximum(counts, 1)
    values -= means @ members.T
    values[missing] = 0
    variances = values**2 @ members / np.maximum(counts - 1, 1)
    variances[variances <= _ROUNDING * means**2] = 0
    values *= _inverse_root(variances) @ members.T
    values[missing] = np.nan
    return variances


def rescale(values: sparse.csr_array, studies: np.ndarray, n_studies: int) -> np.ndarray:
    """As `standardise` for a sparse block without gaps, whose centring is left to the covariates."""
    members = np.eye(n_studies)[studies]
    counts = np.maximum(members.sum(axis=0), 1)
    raw_squares = values.astype(np.float64).power(2) @ members
    squares = raw_squares - (values @ members) ** 2 / counts
    variances = np.where(squares > _CANCELLATION * raw_squares, squares, 0) / np.maximum(counts - 1, 1)
    features = np.repeat(np.arange(len(variances), dtype=np.int32), np.diff(values.indptr))
    values.data = (
        values.data
        * _inverse_root(variances).astype(values.dtype)[features, studies.astype(np.int32)[values.indices]]
    )
    return variances


def _members(studies: np.ndarray) -> np.ndarray:
    return np.eye(studies.max() + 1)[studies]


def _inverse_root(variances: np.ndarray) -> np.ndarray:
    return np.where(variances > 0, variances, np.inf) ** -0.5
