"""Put the components of a block under a constraint: choose a pool for them, and search it."""

from typing import NamedTuple

import numpy as np

from sparsomics.errors import InputError
from sparsomics.solvers.alignment import leading_signs
from sparsomics.solvers.alternating.fits import Fits
from sparsomics.solvers.alternating.sweep import CONVERGED, ITERATION_LIMIT
from sparsomics.solvers.method import Method
from sparsomics.solvers.operators.explicit import covariances, scores_of, strongest
from sparsomics.solvers.operators.resamples import Resamples
from sparsomics.solvers.pca.constrained import Breadth, Problem, Solution, best_of
from sparsomics.solvers.pca.pool import WHOLE_BLOCK, Pool, tight_groups

# A sweep costs the cube of the count.
MOST_FEATURES = 1000
REPORTED_BREADTH = Breadth(fewest=1, most=128, sweeps=4000)
_RESAMPLE_BREADTH = Breadth(fewest=1, most=12, sweeps=200)


class Searched(NamedTuple):
    """Solutions hold only the `components` that are not empty, and the leading `features` of the pool."""

    components: np.ndarray
    counts: np.ndarray
    features: np.ndarray
    solutions: list[Solution]
    unit: float  # of the solutions' variances


def counts_under(method: Method, values: np.ndarray, weights: np.ndarray, n_kept: int) -> np.ndarray:
    """`keep` gives the counts. Otherwise each keeps as many as it had on its own."""
    selected = np.count_nonzero(weights, axis=1)
    counts = np.where(selected, np.fmin(values, n_kept), 0) if method.penalty.is_count else selected
    return counts.astype(np.int64)


def make_problem(covariance: np.ndarray, method: Method, counts: np.ndarray, unit: float) -> Problem:
    scaled, counts = np.divide(covariance, unit, dtype=np.float64), np.minimum(counts, len(covariance))
    return Problem(scaled, counts, method.constraint == "uncorrelated", bool(method.penalty.nonnegative))


def search(
    resamples: Resamples, method: Method, first: np.ndarray, counts: np.ndarray, breadth: Breadth, seed: int
) -> Searched:
    """Over a lone resample, from the weights `first` (components, columns) and from other starts."""
    if counts.max() > MOST_FEATURES:
        raise InputError(
            f"constraint {method.constraint!r} takes components of at most {MOST_FEATURES:,} features, and "
            f"one has {counts.max():,}. Ask for sparser components, or drop the constraint."
        )
    rng, components = np.random.default_rng([seed, len(counts)]), np.flatnonzero(counts)
    first, counts, nonnegative = first[components], counts[components], method.penalty.nonnegative
    # A component may have to give way to the others, and take features further down its list.
    reach = int(min(counts.sum() + counts.max(), 3 * counts.max())) + 8
    features = np.arange(first.shape[1])
    if len(features) > WHOLE_BLOCK:
        gradients = covariances(resamples, scores_of(resamples, first))
        near = strongest(gradients if nonnegative else np.abs(gradients), reach).ravel()
        groups = tight_groups(resamples, int(counts.max()), WHOLE_BLOCK, rng) if breadth.most > 1 else near
        features = np.concatenate([np.flatnonzero(first.any(axis=0)), near, groups])
    pool = Pool(resamples, features)
    unit = float(pool.covariance.diagonal().max())
    solutions = make_problem(pool.covariance, method, counts, unit).search(
        first[:, pool.features], breadth, rng
    )

    while len(pool) < pool.is_kept.sum():
        best = best_of(solutions)
        wanted = strongest(pool.gradients(best.weights, nonnegative), reach).ravel()
        if not len(pool.lacks(wanted)):
            break
        pool.add(wanted)
        problem = make_problem(pool.covariance, method, counts, unit)
        wider = problem.finish(problem.improve(pool.padded(best.weights)))
        if (wider.converged, wider.merit - 1e-6 * abs(wider.merit)) <= (best.converged, best.merit):
            break
        solutions = [wider if solution is best else solution for solution in solutions]
    return Searched(components, counts, pool.features, solutions, unit)


def by_variance(solution: Solution, counts: np.ndarray) -> np.ndarray:
    """The order that puts the larger variance first, among components with the same count."""
    order = np.arange(len(counts))
    for count in np.unique(counts):
        alike = np.flatnonzero(counts == count)
        order[alike] = alike[np.argsort(-solution.variances[alike].round(9), kind="stable")]
    return order


def constrain(resamples: Resamples, method: Method, values: np.ndarray, fits: list[Fits], seed: int) -> None:
    """Refine, in place, the components that `fits` found one after another in each of many resamples.

    `values` is (components, resamples, 1).
    """
    breadth = _RESAMPLE_BREADTH if method.n_starts != 1 else Breadth(1, 1, 0)
    for index in resamples.each:
        lone = resamples.take(np.array([index]))
        first = np.array([each.weights[0][index] for each in fits])
        n_kept = int(lone.blocks[0].n_kept[0])
        counts = counts_under(method, values[:, index, 0], first, n_kept)
        if is_free(method, counts, n_kept):
            continue
        found = search(lone, method, first, counts, breadth, seed)
        best = best_of(found.solutions)
        order, weights = by_variance(best, found.counts), np.zeros((len(found.counts), first.shape[1]))
        weights[:, found.features[: best.weights.shape[1]]] = best.weights[order]
        weights *= leading_signs(weights)[:, None]
        scores = scores_of(lone, weights)
        for row, k in enumerate(found.components):
            fits[k].weights[0][index], fits[k].scores[index, 0, : lone.n_samples] = weights[row], scores[row]
            fits[k].objective[index] = best.variances[order[row]] * found.unit
            fits[k].status[index] = CONVERGED if best.converged else ITERATION_LIMIT


def is_free(method: Method, counts: np.ndarray, n_kept: int) -> bool:
    """Whether the constraint holds by itself, as it does for dense components and for empty ones."""
    return not counts.any() or (not method.penalty.nonnegative and bool(np.isin(counts, (0, n_kept)).all()))
