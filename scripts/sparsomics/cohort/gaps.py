"""Telling gaps that mean "below detection" from values that are missing at random."""

import numpy as np

from sparsomics.io.matrix import Matrix, Summary, observed, reduce

LEAST_CORRELATION = 0.3
LEAST_Z = 3


def gaps_are_low_values(values: Matrix, from_spectra: bool = False) -> bool:
    """True for mass spectrometry, and wherever the features with lower values have more gaps.

    Gaps that fall at random leave a feature's observed mean unrelated to their number.
    """
    if not np.isnan((values if isinstance(values, np.ndarray) else values.data).sum()):
        return False
    if from_spectra:
        return True
    if (summary := Summary.of(values)).whole and summary.high <= 10:  # calls and scores have no such limit
        return False
    n = values.shape[0]
    gaps = reduce(values, lambda cells, *_: np.isnan(cells), "column")
    seen = gaps < n
    means = reduce(values, lambda cells, *_: observed(cells), "column")[seen] / (n - gaps[seen])
    gaps = gaps[seen]
    if len(gaps) < 4 or not np.ptp(gaps) or not np.ptp(means):
        return False
    correlation = np.corrcoef(_ranks(gaps), _ranks(means))[0, 1]
    # Where few features have gaps, the ties among the rest cap the correlation.
    ceiling = np.corrcoef(np.sort(_ranks(gaps)), np.arange(len(gaps)))[0, 1]
    return bool(-correlation > max(LEAST_CORRELATION * ceiling, LEAST_Z / np.sqrt(len(gaps) - 1)))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Tied values share their mean rank."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[which]
