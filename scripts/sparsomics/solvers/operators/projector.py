"""A finished fit as a linear map, for samples that it has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics.solvers.operators.block import Source, spans
from sparsomics.solvers.operators.deflation import regressors
from sparsomics.solvers.operators.preprocessing import KEPT, learn, learn_adjustment
from sparsomics.solvers.operators.resamples import resample_block
from sparsomics.solvers.operators.studies import standardise

_PIECE_CELLS = 2**21


@dataclass(frozen=True)
class Standardiser:
    """Learnt preprocessing in the data's own units: (x − centre − covariates·slopes) × factor."""

    fill: np.ndarray  # (features,) what stands in for a missing cell
    centre: np.ndarray
    slopes: np.ndarray  # (covariates, features)
    factor: np.ndarray  # zero for a feature that was left out
    filter_reason: np.ndarray  # an index into preprocessing.FILTER_REASONS
    limits: np.ndarray | None = None  # (2, features), at which a robust fit clips the values first

    def apply(
        self,
        matrix: Any,
        columns: np.ndarray,
        covariates: np.ndarray | None = None,
        offsets: np.ndarray | None = None,
        rows: np.ndarray | None = None,
        studies: np.ndarray | None = None,
    ) -> np.ndarray:
        """The preprocessed values of some columns, dense. A row of −1 gives zeros, as in the engine.

        `studies` numbers the samples' studies, if the fit was within studies. They need not be the fit's.
        """
        values = matrix[:, columns] if rows is None else matrix[:, columns][rows]
        values = np.asarray(values.toarray() if sparse.issparse(values) else values, np.float64)
        if offsets is not None:
            values = values + offsets[:, None]
        present = np.ones(len(values), bool) if rows is None else rows >= 0
        if studies is not None:
            values = np.where(present[:, None], values, np.nan)
            standardise(values.T, studies, studies.max() + 1)
        if self.limits is not None:
            values = np.where(np.isinf(values), values, np.clip(values, *self.limits[:, columns]))
        values = np.where(np.isnan(values), self.fill[columns], values) - self.centre[columns]
        if covariates is not None:
            values -= covariates @ self.slopes[:, columns]
        values[~present] = 0
        for study in [] if studies is None else np.unique(studies[present]):
            values[present & (studies == study)] -= values[present & (studies == study)].mean(axis=0)
        return values * self.factor[columns]

    def project(
        self,
        matrix: Any,
        weights: np.ndarray,
        covariates: np.ndarray | None = None,
        rows: np.ndarray | None = None,
        studies: np.ndarray | None = None,
    ) -> np.ndarray:
        """The preprocessed matrix times `weights` (features, outputs). It reads only the features in use."""
        used = np.flatnonzero(weights.any(axis=1))
        scores = np.zeros((matrix.shape[0] if rows is None else len(rows), weights.shape[1]))
        for span in spans(len(used), max(1, _PIECE_CELLS // matrix.shape[0])):
            scores += self.apply(matrix, used[span], covariates, None, rows, studies) @ weights[used[span]]
        return scores

    def restore(self, standardised: np.ndarray, covariates: np.ndarray | None = None) -> np.ndarray:
        """Back to the data's units. A feature that was left out comes back as its centre."""
        values = standardised / np.where(self.factor > 0, self.factor, np.inf) + self.centre
        return values if covariates is None else values + covariates @ self.slopes


def learn_standardiser(
    source: Source,
    filter_reason: np.ndarray,
    covariates: np.ndarray | None,
    weights: np.ndarray,
    scores: np.ndarray,
) -> tuple[Standardiser, np.ndarray, np.ndarray]:
    """One pass over all rows in float64. `filter_reason` is the filters' verdict on each feature in the fit.

    Returns the preprocessing, and the preprocessed block Z's products `scores @ Z` and `weights @ Z.T`.
    """
    source, training = source.unfiltered(), np.ones((1, source.n_samples), bool)
    adjustment = learn_adjustment(training, covariates, source.present)
    fill, factor = np.empty((2, source.n_features))
    coefficients = np.empty((adjustment.basis.shape[1], source.n_features))
    products, direct = np.zeros((len(scores), source.n_features)), np.zeros((len(weights), source.n_samples))
    for span in spans(
        source.n_features, max(1, _PIECE_CELLS * source.n_features // max(1, source.matrix.size))
    ):
        block = source.store(np.float64, span)
        learnt = learn(block, source.preprocessing, training, adjustment)
        fill[span], factor[span] = learnt.fill[0] + block.shift, learnt.factor[0]
        coefficients[:, span] = adjustment.recipe[0].T @ learnt.effects[0]
        coefficients[0, span] += block.shift
        part = resample_block(block, learnt, adjustment, training, center=source.preprocessing.center)
        columns = span.start + part.columns
        products[:, columns] = part.transposed_times(scores, np.zeros(len(scores), np.int64))
        direct += part.times(weights[:, columns], np.zeros(len(weights), np.int64))
    if source.studies is not None and source.preprocessing.impute == "mean":
        fill[:] = 0  # new values are centred within their study first, though sparse ones were not
    kept = filter_reason == KEPT
    return (
        Standardiser(fill, coefficients[0], coefficients[1:], factor * kept, filter_reason),
        products * kept,
        direct,
    )


def deflation_matrix(deflation: str, direct: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """How deflated scores follow from direct ones, which are the undeflated blocks times the weights.

    Both are (components, blocks, samples) on the training rows. Score (k, b) is the sum of
    `deflation_matrix[k, b, j, c] * direct[j, c]`.
    """
    n_components, n_blocks, _ = scores.shape
    result = np.eye(n_components * n_blocks).reshape(n_components, n_blocks, n_components, n_blocks)
    for k, b in np.ndindex(n_components, n_blocks):
        on, remainder = regressors(deflation, b, n_blocks), direct[k, b]
        for earlier in range(k if on else 0):
            removed = scores[earlier, on] * scores[:, b].any(axis=0)
            squares = np.vecdot(removed, removed)
            amounts = removed @ remainder / np.where(squares > 0, squares, np.inf) / len(on)
            remainder = remainder - amounts @ removed
            result[k, b] -= np.tensordot(amounts, result[earlier, on], 1)
    return result


def deflated_scores(deflation_matrix: np.ndarray, direct: Sequence[np.ndarray], block: int) -> np.ndarray:
    """One block's scores (samples, components) from the direct scores of the blocks that they depend on."""
    needed = [c for c in range(len(direct)) if deflation_matrix[:, block, :, c].any()]
    return np.sum([direct[c] @ deflation_matrix[:, block, :, c].T for c in needed], axis=0)
