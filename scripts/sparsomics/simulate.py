"""Cohorts with a planted truth: for tests, for benchmarks, and to see what a study's size can recover.

A block is  factors · weights + private modules + batch shifts + covariate · slopes + noise.
Factors, modules and the covariate are standard normal. The planted features lie at random positions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparsomics import defaults
from sparsomics.errors import InputError
from sparsomics.solvers.alignment import match


@dataclass(frozen=True)
class Population:
    """The truth that samples are drawn from. Each list has an entry a block."""

    weights: list[np.ndarray]  # factors × features
    factor_correlation: np.ndarray  # factors × factors
    modules: list[np.ndarray]  # modules × features
    batch_shifts: list[np.ndarray]  # batches × features
    slopes: list[np.ndarray]  # 0 or 1 × features
    noise: float
    noise_correlation: float


@dataclass(frozen=True)
class PlantedCohort:
    """Samples from a `population`. `subjects` and `covariates` can be passed to the estimators."""

    blocks: list[np.ndarray]  # samples × features
    factors: np.ndarray  # samples × factors
    subjects: list[str] | None
    covariates: dict[str, Any]  # "batch": labels, "covariate": numbers; each only if it was planted
    population: Population

    @property
    def weights(self) -> list[np.ndarray]:
        """The true weights of each block, factors × features."""
        return self.population.weights

    def fresh(self, n_samples: int, seed: int = defaults.SEED, *, confounded: bool = True) -> "PlantedCohort":
        """Draw unrelated new samples from the same truth, sharing no draw with any planted cohort.

        `confounded=False` leaves out the batches and the covariate, as a perfect adjustment would.
        """
        population = self.population
        if not confounded:
            nothing = [weights[:0] for weights in population.weights]
            population = replace(population, batch_shifts=nothing, slopes=nothing)
        return _draw(population, n_samples, None, 0.0, np.random.default_rng([seed, 2]))

    def support_recovery(self, weights: np.ndarray, block: int = 0) -> dict[str, np.ndarray]:
        """For each factor, the precision, recall and F1 of the features that its component selects.

        `weights` is components × features. A factor that no component is left for scores 0.
        """
        truth, weights = self.weights[block], np.atleast_2d(weights)
        _require(
            weights.shape[1] == truth.shape[1],
            f"weights have shape {weights.shape}: give components × {truth.shape[1]} features",
        )
        padded = np.vstack([weights, np.zeros_like(truth)])
        planted, selected = truth != 0, padded[match(truth, padded)[0]] != 0
        hits, n_planted, n_selected = (mask.sum(axis=1) for mask in (planted & selected, planted, selected))
        return {
            "precision": hits / np.maximum(n_selected, 1),
            "recall": hits / np.maximum(n_planted, 1),
            "f1": 2 * hits / np.maximum(n_planted + n_selected, 1),
        }


def planted_cohort(
    n_samples: int,
    features: int | Sequence[int] = (200, 200),
    *,
    support: int | Sequence[int] = 20,
    strengths: float | Sequence[float] = 0.7,
    strength_spread: float = 0.0,
    factor_correlation: float | np.ndarray = 0.0,
    cross_share: float = 0.0,
    cross_loadings: tuple[float, float] = (0.1, 0.2),
    noise: float = 1.0,
    noise_correlation: float = 0.0,
    modules: int = 0,
    module_size: int = 20,
    module_strength: float = 1.0,
    batches: int = 0,
    batch_effect: float = 1.0,
    covariate_effect: float = 0.0,
    subject_sizes: int | Sequence[int] | None = None,
    subject_similarity: float = 0.95,
    seed: int = defaults.SEED,
) -> PlantedCohort:
    """Plant factors that all blocks share, and draw `n_samples` samples. The truth does not depend on n.

    Parameters
    ----------
    n_samples : int
    features : int or sequence
        The width of each block.
    support : int or sequence
        The features that each factor has to itself in a block: one number, or one for each block.
    strengths, strength_spread : float or sequence, and float
        The size of each factor's weights, which get random signs, and how far they vary about it. `()`
        plants no shared signal.
    factor_correlation : float or matrix
    cross_share, cross_loadings : float, and (float, float)
        The share of planted features with a second weight, and the range of its size.
    noise, noise_correlation : float
        Its standard deviation, and ρ: the noise of features i and j of a block correlates at ρ^|i − j|.
    modules, module_size, module_strength : int, int and float
        Factors that one block has alone, each on other features.
    batches, batch_effect : int and float
        Equal groups of subjects. Each shifts each feature by N(0, `batch_effect`²).
    covariate_effect : float
        The standard deviation of the features' slopes on one numeric covariate.
    subject_sizes : int or sequence, optional
        The samples of a subject, repeated until there are `n_samples`: 3, or (1, 2, 3, 4, 5).
    subject_similarity : float
        The correlation between two samples of a subject, in factors, modules and noise alike.
    seed : int

    Returns
    -------
    PlantedCohort
        It has `blocks`, `factors` and the true `weights`, and `fresh(n)` draws new samples. Pass its
        `subjects` to `fit` as `groups`, and its `covariates` as they are.

    Examples
    --------
    >>> from sparsomics import simulate
    >>> [block.shape for block in simulate.planted_cohort(30, (200, 50)).blocks]
    [(30, 200), (30, 50)]
    """
    widths, levels = np.atleast_1d(features), np.atleast_1d(strengths)
    _require(np.size(support) in (1, len(widths)), f"support is {support}: give one number, or one a block")
    _require(0 <= cross_share <= 1, f"cross_share is {cross_share}: give a share from 0 to 1")
    _require(cross_share == 0 or len(levels) > 1, "cross-loadings need two factors: give more strengths")
    _require(abs(noise_correlation) < 1, f"noise_correlation is {noise_correlation}: keep it within ±1")
    _require(0 <= subject_similarity <= 1, f"subject_similarity is {subject_similarity}: give 0 to 1")

    rng = np.random.default_rng([seed, 1])
    weights, private = [], []
    for width, size in zip(widths, np.broadcast_to(support, widths.shape), strict=True):
        planted = size * len(levels)
        needed = planted + modules * module_size
        _require(needed <= width, f"factors and modules need {needed} features, but a block has {width}")
        positions = rng.permutation(width)
        weights.append(_plant(width, positions[:planted], levels, strength_spread, rng))
        _add_cross_loadings(weights[-1], positions[: round(cross_share * planted)], cross_loadings, rng)
        private.append(_plant(width, positions[planted:needed], np.full(modules, module_strength), 0.0, rng))
    population = Population(
        weights=weights,
        factor_correlation=_correlation_matrix(factor_correlation, len(levels)),
        modules=private,
        batch_shifts=[rng.normal(0, batch_effect, (batches, width)) for width in widths],
        slopes=[rng.normal(0, covariate_effect, (int(covariate_effect > 0), width)) for width in widths],
        noise=noise,
        noise_correlation=noise_correlation,
    )
    return _draw(population, n_samples, subject_sizes, subject_similarity, rng)


def speed_cohort(seed: int = defaults.SEED) -> PlantedCohort:
    """500 × (5,000 + 2,000), with three factors on 50 features a block each."""
    return planted_cohort(500, (5000, 2000), support=50, strengths=(1.0, 0.8, 0.6), seed=seed)


def recovery_cohort(
    strength: float | Sequence[float] = 0.7, *, seed: int = defaults.SEED, **options: Any
) -> PlantedCohort:
    """100 × (2,000 + 500), with a factor on 20 features a block: 0.5 is weak and 0.7 strong.

    A list of strengths plants a factor for each. `options` go to `planted_cohort`.
    """
    return planted_cohort(100, (2000, 500), strengths=strength, seed=seed, **options)


def _plant(
    width: int, positions: np.ndarray, levels: np.ndarray, spread: float, rng: np.random.Generator
) -> np.ndarray:
    """Deal `positions` out to the factors in turn, so that any leading part of them is balanced."""
    weights = np.zeros((len(levels), width))
    owner = np.resize(np.arange(len(levels)), len(positions))
    sizes = levels[owner] + rng.uniform(-spread, spread, len(owner))
    weights[owner, positions] = sizes * rng.choice([-1, 1], len(owner))
    return weights


def _add_cross_loadings(
    weights: np.ndarray, positions: np.ndarray, sizes: tuple[float, float], rng: np.random.Generator
) -> None:
    if count := len(positions):
        first = np.abs(weights[:, positions]).argmax(axis=0)
        second = (first + rng.integers(1, len(weights), count)) % len(weights)
        weights[second, positions] = rng.uniform(*sizes, count) * rng.choice([-1, 1], count)


def _correlation_matrix(given: float | np.ndarray, n_factors: int) -> np.ndarray:
    matrix = np.asarray(given, dtype=np.float64)
    if matrix.ndim == 0:
        matrix = np.where(np.eye(n_factors), 1.0, matrix)
    _require(
        matrix.shape == (n_factors, n_factors)
        and np.allclose(matrix, matrix.T)
        and np.allclose(np.diag(matrix), 1)
        and bool(np.all(np.linalg.eigvalsh(matrix) > 0)),
        f"factor_correlation must give a positive definite correlation matrix for {n_factors} factors",
    )
    return matrix


def _draw(
    population: Population,
    n_samples: int,
    subject_sizes: int | Sequence[int] | None,
    similarity: float,
    rng: np.random.Generator,
) -> PlantedCohort:
    _require(n_samples >= 1, f"n_samples is {n_samples}: ask for at least 1")
    sizes = np.resize(1 if subject_sizes is None else subject_sizes, n_samples)
    _require(sizes.min() >= 1, f"subject_sizes is {subject_sizes}: each subject needs a sample")
    subject = np.repeat(np.arange(n_samples), sizes)[:n_samples]
    n_subjects = subject[-1] + 1

    def normal(width: int) -> np.ndarray:
        by_sample = rng.standard_normal((n_samples, width))
        if subject_sizes is None:
            return by_sample
        common = rng.standard_normal((n_subjects, width))[subject]
        return np.sqrt(similarity) * common + np.sqrt(1 - similarity) * by_sample

    factors = normal(len(population.factor_correlation)) @ np.linalg.cholesky(population.factor_correlation).T
    n_batches = len(population.batch_shifts[0])
    batch = (rng.permutation(n_subjects) % max(n_batches, 1))[subject]
    covariate = normal(len(population.slopes[0]))

    blocks = []
    for index, weights in enumerate(population.weights):
        block = population.noise * _autocorrelate(normal(weights.shape[1]), population.noise_correlation)
        block += factors @ weights
        block += normal(len(population.modules[index])) @ population.modules[index]
        block += covariate @ population.slopes[index]
        if n_batches:
            block += population.batch_shifts[index][batch]
        blocks.append(block)

    covariates: dict[str, Any] = {}
    if n_batches:
        covariates["batch"] = [f"batch_{number + 1}" for number in batch]
    if covariate.size:
        covariates["covariate"] = covariate[:, 0]
    subjects = None if subject_sizes is None else [f"subject_{number + 1}" for number in subject]
    return PlantedCohort(blocks, factors, subjects, covariates, population)


def _autocorrelate(noise: np.ndarray, correlation: float) -> np.ndarray:
    if correlation:
        noise[:, 1:] *= np.sqrt(1 - correlation**2)
        for feature in range(1, noise.shape[1]):
            noise[:, feature] += correlation * noise[:, feature - 1]
    return noise


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)
