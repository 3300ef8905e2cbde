"""How much a held-out correlation owes to single subjects. Scores are (components, samples)."""

import numpy as np

from sparsomics.solvers.alignment import unit_rows

_MOST_TRIMMED = 3
_SUBJECTS_PER_TRIMMED = 20


def fisher(correlation: np.ndarray) -> np.ndarray:
    return np.arctanh(np.clip(correlation, -1 + 1e-12, 1 - 1e-12))


def without_each(first: np.ndarray, second: np.ndarray, units: np.ndarray) -> np.ndarray:
    """(components, subjects): the cosine of two scores, with each subject left out in turn."""
    cross, *squares = (
        products.sum(axis=1, keepdims=True) - by_unit(products, units)
        for products in (first * second, first**2, second**2)
    )
    lengths = np.sqrt(np.maximum(squares, 0).prod(axis=0))
    return cross / np.where(lengths > 0, lengths, np.inf)


def jackknife_variance(left_out: np.ndarray) -> np.ndarray:
    """On Fisher's scale. It allows for outliers, uneven noise and related rows alike."""
    return (left_out.shape[1] - 1) * fisher(left_out).var(axis=1)


def trimmed_correlation(first: np.ndarray, second: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Without the few subjects that add most to it."""
    count = np.clip((units.max() + 1) // _SUBJECTS_PER_TRIMMED, 1, _MOST_TRIMMED)
    leading = np.argsort(by_unit(first * second, units), axis=1)[:, -count:]
    kept = (units != leading[:, :, None]).all(axis=1)
    first, second = (
        unit_rows((scores - scores.mean(axis=1, keepdims=True, where=kept)) * kept)
        for scores in (first, second)
    )
    return np.vecdot(first, second)


def by_unit(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(units, row) for row in values])
