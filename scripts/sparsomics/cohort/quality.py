"""Descriptions of a whole block for the report. Nothing here changes a value or drops a sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sparsomics.io.matrix import Matrix, observed, reduce

OUTLIER_ABOVE = 3.5
MAD_TO_SD = 1.4826
LEAST_SPREAD = 0.05  # of the log distance: samples that differ by a few percent are not outliers


@dataclass(frozen=True)
class Moments:
    """Each feature's count, mean and variance over its observed values, row offsets included."""

    count: np.ndarray
    mean: np.ndarray
    variance: np.ndarray

    @classmethod
    def of(cls, values: Matrix, offsets: np.ndarray | None) -> Self:
        n = values.shape[0]
        count = n - reduce(values, lambda cells, *_: np.isnan(cells), "column")
        total = reduce(values, lambda cells, *_: observed(cells), "column")
        if isinstance(values, np.ndarray):
            mean = total / np.maximum(count, 1)
            squares = reduce(values, lambda cells, _, j: observed(cells - mean[j]) ** 2, "column")
        else:
            shift = np.zeros(n) if offsets is None else offsets
            total += shift.sum() - reduce(values, lambda cells, i, _: np.isnan(cells) * shift[i], "column")
            mean = total / np.maximum(count, 1)
            squares = n * (shift.var() + (shift.mean() - mean) ** 2)
            squares += reduce(values, lambda cells, i, j: _excess(cells, shift[i] - mean[j]), "column")
        return cls(count, mean, np.maximum(squares, 0) / np.maximum(count - 1, 1))

    @property
    def standardised(self) -> bool:
        """Whether the standard deviations are closer to 1 than sampling alone would leave them."""
        usable = (self.count > 2) & (self.variance > 0)
        if usable.sum() < 2:
            return False
        count, variance = self.count[usable], self.variance[usable]
        # Either n or n - 1 may have been the divisor, and a few samples may have gone since.
        error = min(np.median(np.abs(np.sqrt(variance * ratio) - 1)) for ratio in (1, (count - 1) / count))
        margin = 0.3 / np.sqrt(np.median(count))
        centred = np.median(np.abs(self.mean[usable])) < margin
        return bool(error < 1e-4 or (centred and error < margin / np.sqrt(2)))


def _excess(cells: np.ndarray, zero: np.ndarray) -> np.ndarray:
    """What stored cells add to a sum of squared deviations in which every cell was taken as zero."""
    return observed(cells + zero) ** 2 - zero**2


def outlier_scores(values: Matrix, offsets: np.ndarray | None, moments: Moments) -> np.ndarray:
    """For each sample, a robust z-score of the log of its root mean square standardised value."""
    n, p = values.shape
    mean, weight = moments.mean, np.divide(1, moments.variance, out=np.zeros(p), where=moments.variance > 0)
    if isinstance(values, np.ndarray):
        squares = reduce(values, lambda cells, _, j: observed(cells - mean[j]) ** 2 * weight[j], "row")
    else:
        shift = np.zeros(n) if offsets is None else offsets
        squares = shift**2 * weight.sum() - 2 * shift * (weight @ mean) + weight @ mean**2
        squares += reduce(values, lambda cells, i, j: _excess(cells, shift[i] - mean[j]) * weight[j], "row")
    present = p - reduce(values, lambda cells, *_: np.isnan(cells), "row")
    distance = np.log(np.maximum(squares / np.maximum(present, 1), 1e-12)) / 2
    distance -= np.median(distance)
    return distance / max(MAD_TO_SD * np.median(np.abs(distance)), LEAST_SPREAD)
