"""The reported sparse PCA of a large block, searched on a covariance matrix instead of the data.

A tall block has a small covariance. Of a wide one, a pool stands in until a full pass confirms it.
"""

import numpy as np

from sparsomics import defaults
from sparsomics.fitting.full_data import Components, FullData, record_starts
from sparsomics.fitting.grid import usable_widths
from sparsomics.fitting.study import Study
from sparsomics.solvers.operators.explicit import strongest
from sparsomics.solvers.pca.pool import Pool, affordable, along_axes, scout, tight_groups
from sparsomics.solvers.pca.power import OneByOne, iterate, one_by_one

_TALL_SAMPLES, _TALL_SHAPE, _TALL_WIDTH = 2000, 8, 1000
_WIDE_VALUES = 10**6
_MOST_POOL_CELLS = 2**27
_MARGIN = 8
_GROUP_FEATURES = 200
_FIRST_STARTS = 3
# One member's covariance with its module must stand out in the sum of a scout's group.
_SAMPLES_PER_MEMBER, _LARGEST_GROUP = 40, 128
_SCOUT_PRODUCTS = 2e8
# Multiples of a typical scout's variance, and of the weakest component's.
_ABOVE_NOISE, _RIVAL = 2.0, 0.7


def suits(study: Study, values: np.ndarray) -> bool:
    method, width = study.method, usable_widths(study)[0]
    if method.deflation != "score" or method.n_starts != "auto":
        return False
    if _is_tall(study):
        return width * study.n_samples <= _MOST_POOL_CELLS
    size = 2 * (values + _MARGIN).sum()
    is_large = study.sources[0].matrix.size >= _WIDE_VALUES and size * study.n_samples <= _MOST_POOL_CELLS
    return bool(method.penalty.is_count and is_large and size <= min(width / 2, 2500))


def fit_pooled(full_data: FullData, values: np.ndarray) -> tuple[Components, bool]:
    """The fit, and whether it stands clear of the noise. If not, faint modules may lie outside the pool."""
    method, resamples, rng = (
        full_data.study.method,
        full_data.resamples,
        np.random.default_rng(full_data.study.seed),
    )
    levels = method.penalty.levels(values[:, 0], np.array(full_data.n_kept))
    if _is_tall(full_data.study):
        pool = Pool(resamples, np.arange(len(full_data.columns)))
        found = one_by_one(pool.covariance, method, levels, None, defaults.MAX_STARTS - 1, rng)
        return _finish(full_data, pool, levels, found, found), True

    counts = levels.astype(np.int64)
    groups = tight_groups(resamples, int(counts.max()), _GROUP_FEATURES, rng)
    pool = Pool(resamples, np.concatenate([along_axes(resamples, counts, rng), groups]))
    found = one_by_one(pool.covariance, method, levels, None, _FIRST_STARTS, rng)
    noise = _add_rivals(pool, found, counts, rng)
    found = searched = one_by_one(
        pool.covariance, method, levels, pool.padded(found.weights), defaults.STARTS - 1, rng
    )
    while True:
        gradients = pool.gradients(found.rotations, method.penalty.nonnegative)
        # Shrinking depends on the largest weight that was dropped.
        needed = [
            strongest(gradient, count + method.penalty.shrink)
            for gradient, count in zip(gradients, counts, strict=True)
        ]
        unmet = [k for k, wanted in enumerate(needed) if found.weights[k].any() and len(pool.lacks(wanted))]
        if not unmet:
            return _finish(full_data, pool, levels, found, searched), _weakest(found) >= _ABOVE_NOISE * noise
        pool.add(
            np.concatenate([strongest(gradients[k], counts[k] + counts[k] // 2 + _MARGIN) for k in unmet])
        )
        found = one_by_one(pool.covariance, method, levels, pool.padded(found.weights), 0, rng)


def _add_rivals(pool: Pool, found: OneByOne, counts: np.ndarray, rng: np.random.Generator) -> float:
    """Scout the block for modules that could beat a component. Returns a typical scout's variance."""
    resamples, features = pool.resamples, rng.permutation(np.flatnonzero(pool.is_kept))
    size = int(np.clip(resamples.n_samples // _SAMPLES_PER_MEMBER, 1, min(len(features), _LARGEST_GROUP)))
    n_scouts = min(int(np.clip(affordable(resamples, _SCOUT_PRODUCTS), 16, 128)), len(features) // size)
    groups, count = features[: n_scouts * size].reshape(-1, size), min(counts.max(), len(features))
    strength, explained = scout(resamples, groups, pool.scores(found.rotations), count)
    leaders = strongest(strength, len(counts))
    pool.add(
        strongest(explained[leaders[strength[leaders] > _RIVAL * _weakest(found)]], count + _MARGIN).ravel()
    )
    return float(np.median(strength))


def _weakest(found: OneByOne) -> float:
    return min(fits.objective[best] for fits, best in zip(found.tried, found.best, strict=True))


def _is_tall(study: Study) -> bool:
    width = usable_widths(study)[0]
    return width <= _TALL_WIDTH and study.n_samples >= max(_TALL_SAMPLES, _TALL_SHAPE * width)


def _finish(
    full_data: FullData, pool: Pool, levels: np.ndarray, found: OneByOne, searched: OneByOne
) -> Components:
    """Continue each component in float64, on its support and the features next in line."""
    method, n_components, n_samples = full_data.study.method, len(levels), full_data.study.n_samples
    gradients = found.rotations @ pool.covariance
    sizes = np.where(
        found.weights != 0, np.inf, gradients if method.penalty.nonnegative else np.abs(gradients)
    )
    near = [np.sort(strongest(size, np.isinf(size).sum() + _MARGIN)) for size in sizes]
    parts = full_data.exact_columns([pool.features[chosen] for chosen in near])
    scale = float(pool.covariance.diagonal().max())
    weights = np.zeros((n_components, len(full_data.columns)))
    scores, directions = np.zeros((2, n_components, n_samples))
    finished, starts = [], []
    for k, (chosen, part, tried, best) in enumerate(
        zip(near, parts, searched.tried, searched.best, strict=True)
    ):
        shared = part @ directions[:k].T
        covariance = (part @ part.T - shared @ shared.T) / (n_samples - 1)
        fit = iterate(
            covariance, method, levels[k], found.weights[k : k + 1, chosen].astype(np.float64), scale
        )
        weights[k, pool.features[chosen]] = result = fit.weights[0][0]
        scores[k] = result @ part - result @ shared @ directions[:k]
        directions[k] = scores[k] / (np.linalg.norm(scores[k]) or 1)
        finished.append(
            (fit.objective[0], fit.status[0], min(fit.sweeps[0] + tried.sweeps[best], method.max_iter))
        )
        kinds = ["singular vector"] + ["single feature"] * (len(tried.status) - 1)
        record = record_starts(
            kinds, tried.weights[0][:, None], tried.merit(), tried.status, tried.sweeps, best
        )
        starts.append(record._replace(objective=tried.objective, trace=tried.trace))
    objective, status, sweeps = map(np.array, zip(*finished, strict=True))
    return Components(weights, scores, objective, status, sweeps, starts)
