"""Compare solutions whose components come in any order and sign. A solution is components × features."""

import numpy as np

SIGN_TIE = 1e-9


def unit_rows(weights: np.ndarray) -> np.ndarray:
    """Scale the last axis to unit length, in float64. A row of zeros stays as it is."""
    weights = np.asarray(weights, dtype=np.float64)
    lengths = np.linalg.norm(weights, axis=-1, keepdims=True)
    return weights / np.where(lengths > 0, lengths, 1.0)


def centred_unit_rows(values: np.ndarray) -> np.ndarray:
    """Centre the last axis first, so that the products of two rows are their correlation."""
    return unit_rows(values - values.mean(axis=-1, keepdims=True))


def match_similarity(similarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each row its own column, maximising the summed |similarity|.

    `similarity` is signed, k × m with m ≥ k. Returns each row's column, and ±1 (never 0) for that pair.
    """
    strength = np.abs(similarity)
    rows = np.arange(len(strength))
    if len(rows) > strength.shape[1]:
        raise ValueError(f"cannot match {len(rows)} components one to one with {strength.shape[1]}")
    order = strength.argmax(axis=1)
    # Distinct first choices are already optimal, and most jobs then never pay for the import.
    if len(set(order.tolist())) < len(rows):
        from scipy.optimize import linear_sum_assignment

        order = linear_sum_assignment(strength, maximize=True)[1]
    return order, np.where(similarity[rows, order] < 0, -1.0, 1.0)


def match(reference: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Match on |cosine|, so that `other[order] * signs[:, None]` lines up with `reference`."""
    return match_similarity(unit_rows(reference) @ unit_rows(other).T)


def leading_signs(weights: np.ndarray) -> np.ndarray:
    """±1 for each row, to make its largest |weight| positive.

    Weights within a relative 1e-9 of the largest tie, and the first of them decides, so that rounding
    cannot flip a component. A row of zeros gets +1.
    """
    size = np.abs(weights)
    leader = (size >= size.max(axis=-1, keepdims=True) * (1 - SIGN_TIE)).argmax(axis=-1)
    return np.where(np.take_along_axis(weights, leader[..., None], axis=-1)[..., 0] < 0, -1.0, 1.0)


def subspace_agreement(a: np.ndarray, b: np.ndarray) -> float:
    """Mean squared cosine of the principal angles between two row spaces: 1 if equal, 0 if orthogonal.

    A dimension that only one of them has counts as a right angle.
    """
    basis_a, basis_b = _row_basis(a), _row_basis(b)
    overlap = np.sum((basis_a @ basis_b.T) ** 2)
    return min(1.0, float(overlap) / max(len(basis_a), len(basis_b), 1))


def _row_basis(weights: np.ndarray) -> np.ndarray:
    columns, singular, _ = np.linalg.svd(unit_rows(weights).T, full_matrices=False)
    return columns.T[singular > max(np.shape(weights)) * np.finfo(float).eps]
