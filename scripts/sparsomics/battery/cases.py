"""The planted problems, B0 to B6. Patterns here are features × components."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from sparsomics.rotation.descent import random_start
from sparsomics.simulate import PlantedCohort, planted_cohort

PRIMARY_LOADING = 0.8
PRIMARY_SPREAD = 0.1
FACTOR_CORRELATION = 0.3
CROSS_SHARE = 0.3
NOISE = 0.6
LADDER = (0.5, 0.1, 0.01, 0.001)  # the smallest singular value of H, before its rows are scaled
SAMPLE_SIZES = (125, 500, 2000, 8000)


@dataclass(frozen=True)
class Case:
    """`loadings` is what a rotation gets, and `samples` what sparse PCA gets, where it applies."""

    name: str
    pattern: np.ndarray
    correlation: np.ndarray
    loadings: np.ndarray
    samples: np.ndarray | None = None


def cases(n_features: int, k: int, *, oblique: bool, seed: int) -> Iterator[Case]:
    """Every case for methods of one kind. Factors correlate only for those that can say so."""
    identity = np.eye(k)
    mixing, other_mixing = random_start(k, seed, index=0), random_start(k, seed, index=1)

    def cohort(cross_share: float = 0.0) -> PlantedCohort:
        return planted_cohort(
            1,
            n_features,
            support=n_features // k,
            strengths=[PRIMARY_LOADING] * k,
            strength_spread=PRIMARY_SPREAD,
            factor_correlation=FACTOR_CORRELATION if oblique else 0.0,
            cross_share=cross_share,
            noise=NOISE,
            seed=seed,
        )

    def exact(name: str, pattern: np.ndarray, correlation: np.ndarray, turn: np.ndarray) -> Case:
        loadings = pattern @ np.linalg.cholesky(correlation) @ turn
        # These 2k rows have mean zero, and exactly the covariance that the loadings imply.
        samples = np.vstack([loadings.T, -loadings.T]) * np.sqrt(k - 0.5)
        return Case(name, pattern, correlation, loadings, samples)

    clean = cohort()
    simple, correlation = clean.weights[0].T, clean.population.factor_correlation
    yield exact("B0", simple, identity, identity)
    yield exact("B1", simple, correlation, mixing)
    yield exact("B2", cohort(CROSS_SHARE).weights[0].T, correlation, mixing)
    dense = np.random.default_rng([seed, 3]).normal(0, PRIMARY_LOADING / np.sqrt(k), simple.shape)
    yield exact("B3", dense, identity, identity)

    for smallest in LADDER if oblique else ():
        skew = mixing * np.geomspace(1, smallest, k) @ other_mixing
        skew /= np.linalg.norm(skew, axis=1, keepdims=True)
        yield Case(f"B4-{smallest}", simple, skew @ skew.T, simple @ skew)

    ambiguous = _three_clusters_in_one_plane(simple)
    yield Case("B5", ambiguous, identity, ambiguous @ mixing)

    for n_samples in SAMPLE_SIZES:
        samples = clean.fresh(n_samples, seed + n_samples).blocks[0]
        variances, axes = eigh(np.cov(samples.T), subset_by_index=(n_features - k, n_features - 1))
        yield Case(f"B6-{n_samples}", simple, correlation, (axes * np.sqrt(variances))[:, ::-1], samples)


def _three_clusters_in_one_plane(simple: np.ndarray) -> np.ndarray:
    """Spread the first two factors' features over three like clusters, 60° apart: no pair of axes is best."""
    pattern = simple.copy()
    members = np.flatnonzero(simple[:, :2].any(axis=1))
    pattern[members] = 0
    members = members[: len(members) // 3 * 3]
    angles = np.arange(len(members)) * np.pi / 3
    pattern[members, :2] = PRIMARY_LOADING * np.column_stack([np.cos(angles), np.sin(angles)])
    return pattern
