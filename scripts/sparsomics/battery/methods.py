"""The methods under test, each turning a case into an `PatternEstimate`."""

import time
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sparsomics.battery.cases import Case
from sparsomics.models.pca import SparsePCA
from sparsomics.rotation.result import Rotation
from sparsomics.rotation.search import RotationWarning, rotate

ORTHOGONAL: dict[str, dict[str, Any]] = {
    "varimax": {"criterion": "varimax"},
    "geomin orthogonal": {"criterion": "geomin"},
    "lp orthogonal": {"criterion": "lp"},
}
OBLIQUE: dict[str, dict[str, Any]] = {
    "quartimin": {"criterion": "quartimin"},
    "oblimin": {"criterion": "oblimin"},
    "oblimin -0.5": {"criterion": "oblimin", "gamma": -0.5},
    "oblimin +0.5": {"criterion": "oblimin", "gamma": 0.5},
    "geomin": {"criterion": "geomin"},
    "lp": {"criterion": "lp"},
    "lp 0.5": {"criterion": "lp", "power": 0.5},
}


@dataclass(frozen=True)
class PatternEstimate:
    """A pattern (features × components) with its factor correlations, and how the optimiser fared."""

    pattern: np.ndarray
    correlation: np.ndarray
    stop: str = "converged"
    optimisation: dict[str, Any] = field(default_factory=dict)
    rotation: Rotation | None = None


def unrotated(case: Case) -> PatternEstimate:
    return PatternEstimate(case.loadings, np.eye(case.loadings.shape[1]))


def rotated(
    case: Case, options: dict[str, Any], *, oblique: bool, n_starts: int, seed: int
) -> PatternEstimate:
    began = time.process_time()
    with warnings.catch_warnings(action="ignore", category=RotationWarning):  # each run gets a label instead
        rotation = rotate(case.loadings, **options, oblique=oblique, n_starts=n_starts, random_state=seed)
    seconds = time.process_time() - began
    families, best = rotation.families, rotation.best
    optimisation = {
        "initial_criterion": rotation.starts[0].criterion[0],
        "criterion": rotation.criterion_value,
        "gradient_norm": best.gradient_norm[-1],
        "iterations": len(best.criterion) - 1,
        "best_start": best.kind,
        "converged_starts": sum(start.stop == "converged" for start in rotation.starts),
        "starts": n_starts,
        "families": len(families),
        "equally_good_families": int(np.sum(families.objective == families.objective[0])),
        "saturated": rotation.saturated,
        "cpu_seconds": seconds,
    }
    return PatternEstimate(rotation.pattern, rotation.factor_correlation, best.stop, optimisation, rotation)


def sparse_pca(case: Case, *, n_starts: int, seed: int) -> PatternEstimate:
    """Sparse PCA that is told the true mean count of loadings a component, or p / k if the truth is dense.

    Its pattern is the unit weights times the spread of their plain, undeflated scores.
    """
    n_features, k = case.pattern.shape
    keep = n_features // k if case.pattern.all() else round(np.count_nonzero(case.pattern) / k)
    began = time.process_time()
    model = SparsePCA(k, keep=keep, scale=False, n_starts=n_starts, random_state=seed).fit(case.samples)
    optimisation = {
        "iterations": model.n_iter_,
        "starts": n_starts,
        "cpu_seconds": time.process_time() - began,
    }
    scores = case.samples @ model.components_.T
    stop = "converged" if model.converged_.all() else "max_iter"
    return PatternEstimate(
        model.components_.T * scores.std(axis=0, ddof=1), np.corrcoef(scores.T), stop, optimisation
    )
