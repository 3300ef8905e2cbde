"""How simple a pattern looks, by measures that no rotation criterion optimises. Simple does not mean true."""

import numpy as np

HYPERPLANE_CUTOFFS = (0.05, 0.10, 0.15)


def simplicity(weights: np.ndarray) -> dict[str, float]:
    """The measures of a pattern (components × features). Features with no loading at all are left out.

    hyperplane_<c>  the number of loadings smaller than c in size, out of `loadings`
    gini            Gini's coefficient of a component's |loadings|, averaged:
                    0 if all are equal, and towards 1 if few matter
    hofmann         Hofmann's complexity, (Σ L²)² / Σ L⁴ for a feature, averaged:
                    1 if each has one loading, at most k
    """
    sizes = np.abs(weights[:, weights.any(axis=0)])
    counts = {f"hyperplane_{cutoff:.2f}": int((sizes < cutoff).sum()) for cutoff in HYPERPLANE_CUTOFFS}
    return {"loadings": sizes.size, **counts, "gini": _gini(sizes), "hofmann": _hofmann(sizes)}


def _gini(sizes: np.ndarray) -> float:
    ordered = np.sort(sizes[sizes.any(axis=1)], axis=1)
    count = ordered.shape[1]
    ranks = 2 * np.arange(1, count + 1) - count - 1
    return float(np.mean(ordered @ ranks / (count * ordered.sum(axis=1))))


def _hofmann(sizes: np.ndarray) -> float:
    squares = (sizes / sizes.max(axis=0)) ** 2
    return float(np.mean(squares.sum(axis=0) ** 2 / (squares**2).sum(axis=0)))
