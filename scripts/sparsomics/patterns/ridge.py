"""Ridge regression of one block on several others that samples may lack, in its kernel form."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from sparsomics import defaults
from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.errors import InputError
from sparsomics.solvers.operators.block import spans

# The ratios of noise to signal that each feature chooses from. A kernel's diagonal is about 1.
_RIDGES = np.geomspace(0.03, 300, 13)
_LEAST_WEIGHT = 1e-3
_PIECE_CELLS = 2**22


def dense_rows(
    block: PreparedBlock, rows: np.ndarray, columns: np.ndarray | slice = slice(None)
) -> np.ndarray:
    values = block.values[rows][:, columns]
    values = np.array(values.toarray() if sparse.issparse(values) else values, np.float64)
    if np.isinf(values).any():
        raise InputError(f"{block.name} holds an infinite value. Use NaN for a value that is missing.")
    return values if block.row_offsets is None else values + block.row_offsets[rows, None]


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each column, without its gaps. An empty column has the mean NaN."""
    table = pd.DataFrame(values)
    return table.mean().to_numpy(), table.std().fillna(0).to_numpy()


class _Standardised:
    """A block's most variable features, standardised on the training samples that have it."""

    def __init__(self, block: PreparedBlock, rows: np.ndarray, training: np.ndarray) -> None:
        self._block, self._rows = block, rows
        seen = rows[training][rows[training] >= 0]
        pieces = spans(len(block.features), _PIECE_CELLS // len(training))
        means, spreads = np.hstack([_moments(dense_rows(block, seen, piece)) for piece in pieces])
        self._columns = np.argsort(-spreads)[: min(defaults.WORKFLOW_TOP_VARIANCE, np.count_nonzero(spreads))]
        self._means = means[self._columns]
        self._scales = spreads[self._columns] * np.sqrt(len(self._columns))
        self.training, self.absent = self.of(training), rows[training] < 0
        self.kernel = self.training @ self.training.T

    def favour(self, targets: np.ndarray) -> None:
        """Weight each feature by its squared covariances with the `targets` (training samples, columns)."""
        relevance = (targets @ targets.T @ self.training * self.training).sum(axis=0).clip(1e-12)
        gains = np.sqrt(relevance * len(relevance) / relevance.sum())
        self._scales, self.training = self._scales / gains, self.training * gains
        self.kernel = self.training @ self.training.T

    def of(self, samples: np.ndarray) -> np.ndarray:
        """Zero in a gap, and for a sample without the block."""
        rows = self._rows[samples]
        values = (dense_rows(self._block, rows, self._columns) - self._means) / self._scales
        return np.nan_to_num(values) * (rows >= 0)[:, None]


class _Solution(NamedTuple):
    coefficients: np.ndarray  # (training samples, targets)
    r_squared: float  # by leaving one out


class Predictors:
    """All that is learnt from the `training` samples, whose values of the block to impute are `observed`."""

    def __init__(
        self,
        blocks: Mapping[str, PreparedBlock],
        rows: Mapping[str, np.ndarray],
        training: np.ndarray,
        observed: np.ndarray,
    ) -> None:
        self.means, self._spreads = _moments(observed)
        standard = np.nan_to_num((observed - self.means) / np.where(self._spreads > 0, self._spreads, 1))
        # Two predictions of each feature are averaged: by itself, and through the principal axes.
        self._axes = np.linalg.svd(standard, full_matrices=False)[2]
        self._targets = np.hstack([standard, standard @ self._axes.T])
        self._blocks = {name: _Standardised(block, rows[name], training) for name, block in blocks.items()}
        # A block counts as much as it predicts alone, so that one of noise does not dilute the others.
        self._weights = {name: max(self._solve({name: 1}).r_squared, _LEAST_WEIGHT) for name in blocks}
        for block in self._blocks.values():
            block.favour(standard)

    def predict(self, given: Sequence[str], samples: np.ndarray) -> np.ndarray:
        """(samples, features) from the blocks `given`."""
        total = sum(self._weights[name] for name in given)
        shares = {name: self._weights[name] / total for name in given}
        direct, by_axis = np.hsplit(self._solve(shares).coefficients, [len(self.means)])
        coefficients, standard = (
            (direct + by_axis @ self._axes) / 2,
            np.zeros((len(samples), len(self.means))),
        )
        for name, share in shares.items():
            block = self._blocks[name]
            for piece in spans(len(samples), _PIECE_CELLS // max(block.training.shape)):
                standard[piece] += share * (block.of(samples[piece]) @ block.training.T) @ coefficients
        return self.means + standard * self._spreads

    def _solve(self, shares: Mapping[str, float]) -> _Solution:
        """Each target takes the ridge of the highest marginal likelihood.

        What a block would have explained in a sample that lacks it is noise in that sample.
        """
        blocks = [(share, self._blocks[name]) for name, share in shares.items()]
        usable = ~np.all([block.absent for _, block in blocks], axis=0)
        coefficients, targets = np.zeros_like(self._targets), self._targets[usable]
        if not targets.any():
            return _Solution(coefficients, 0.0)
        kernel = np.sum([share * (block.kernel + np.diag(block.absent)) for share, block in blocks], axis=0)
        eigenvalues, vectors = np.linalg.eigh(kernel[np.ix_(usable, usable)])
        turned, inverses = vectors.T @ targets, 1 / (eigenvalues + _RIDGES[:, None])
        deviances = (
            len(targets) * np.log((inverses @ turned**2).clip(1e-300)) - np.log(inverses).sum(1)[:, None]
        )
        chosen = inverses[deviances.argmin(axis=0)].T
        coefficients[usable] = vectors @ (chosen * turned)
        left_out = coefficients[usable] / (vectors**2 @ chosen)
        return _Solution(coefficients, 1 - np.square(left_out).sum() / np.square(targets).sum())
