"""Find components that carry nothing of their own: empty, duplicated or nearly collinear ones."""

from dataclasses import dataclass

import numpy as np

from sparsomics.solvers.alignment import unit_rows

# A score's spread relative to the widest one's, below which it is rounding error.
ZERO_SPREAD = 1e-8
DUPLICATE_COSINE = 0.999
# The share of a score's variance that other components explain: a variance inflation factor of 100.
COLLINEAR_SHARE = 0.99


@dataclass(frozen=True)
class Collapse:
    """The arrays have an entry a component. Of two like components, the later one is flagged."""

    zero: np.ndarray
    duplicated: np.ndarray
    collinear: np.ndarray
    max_cosine: float  # between the weights of two components
    max_correlation: float  # between the scores of two components
    condition_number: float  # of the standardised scores; infinite if one is zero or redundant

    @property
    def collapsed(self) -> bool:
        return bool((self.zero | self.duplicated | self.collinear).any())

    @property
    def labels(self) -> list[str]:
        """For each component: "zero", "duplicated", "collinear" or "none"."""
        flags = [self.zero, self.duplicated, self.collinear]
        return np.select(flags, ["zero", "duplicated", "collinear"], "none").tolist()


def check_collapse(
    weights: np.ndarray, scores: np.ndarray | None = None, *, correlation: np.ndarray | None = None
) -> Collapse:
    """Check `weights` (components × features) and their `scores` (samples × components).

    In place of scores, give their `correlation` (or covariance) matrix. With neither, the cosines between
    the weights stand in for it.
    """
    rows = unit_rows(weights)
    cosines = rows @ rows.T
    if scores is not None:
        centred = scores - np.mean(scores, axis=0, dtype=np.float64)
        correlation = centred.T @ centred
    covariance = cosines if correlation is None else np.asarray(correlation, dtype=np.float64)

    spread = np.sqrt(np.maximum(np.diag(covariance), 0))
    zero = ~rows.any(axis=1) | ~(spread > ZERO_SPREAD * np.fmax.reduce(spread))
    spread = np.where(zero, 1.0, spread)
    standardised = np.where(zero | zero[:, None], 0.0, covariance / np.outer(spread, spread))

    nearest_earlier = np.abs(np.tril(cosines, -1)).max(axis=1)
    eigenvalues = np.linalg.eigvalsh(standardised)
    singular = eigenvalues[0] <= len(rows) * np.finfo(float).eps * eigenvalues[-1]
    return Collapse(
        zero=zero,
        duplicated=~zero & (nearest_earlier > DUPLICATE_COSINE),
        collinear=~zero & (_unexplained_by_earlier(standardised) < 1 - COLLINEAR_SHARE),
        max_cosine=float(nearest_earlier.max()),
        max_correlation=float(np.abs(np.tril(standardised, -1)).max()),
        condition_number=np.inf if singular else float(np.sqrt(eigenvalues[-1] / eigenvalues[0])),
    )


def _unexplained_by_earlier(correlation: np.ndarray) -> np.ndarray:
    """The pivots of a Cholesky factorisation that passes over redundant components."""
    remainder = correlation.copy()
    pivots = np.empty(len(remainder))
    for component in range(len(remainder)):
        pivots[component] = remainder[component, component]
        if pivots[component] > ZERO_SPREAD:
            remainder -= np.outer(remainder[component], remainder[component]) / pivots[component]
    return pivots
