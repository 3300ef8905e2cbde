"""A pool: the few hundred features of a wide block that may matter, and their covariance.

Many starts cost little there. Passes over the whole block then add any feature that the answer would want.
"""

import numpy as np
from scipy import sparse

from sparsomics.solvers.alignment import unit_rows
from sparsomics.solvers.operators.explicit import (
    columns_of,
    covariances,
    scores_of,
    strongest,
    sums_of,
    training_columns,
)
from sparsomics.solvers.operators.resamples import Resamples

# Up to this many features, the pool is the whole block.
WHOLE_BLOCK = 300
_SEED_PRODUCTS, _FEWEST_SEEDS, _MOST_SEEDS = 3e8, 64, 1024
# A product with a sparse matrix costs this many times more for each value.
_SPARSE_COST = 10
_SPARE_AXES = 6
_SCOUT_KEEP = 16


class Pool:
    """Over one resample of one block. `features` are positions among the block's columns."""

    def __init__(self, resamples: Resamples, features: np.ndarray) -> None:
        self.resamples, self.is_kept = resamples, resamples.blocks[0].operand.factor[0] > 0
        self.features = np.unique(features[self.is_kept[features]])
        values = training_columns(resamples, self.features)
        self._parts, self.covariance = [values], values @ values.T

    def __len__(self) -> int:
        return len(self.features)

    def lacks(self, features: np.ndarray) -> np.ndarray:
        return np.setdiff1d(features[self.is_kept[features]], self.features)

    def add(self, features: np.ndarray) -> None:
        """New features go last, so that weights on the pool need only zeros appended."""
        if not len(new := self.lacks(features)):
            return
        values = training_columns(self.resamples, new)
        across = np.hstack([values @ part.T for part in self._parts])
        self.covariance = np.block([[self.covariance, across.T], [across, values @ values.T]])
        self.features, self._parts = np.append(self.features, new), [*self._parts, values]

    def padded(self, weights: np.ndarray) -> np.ndarray:
        return np.pad(weights, [(0, 0), (0, len(self) - weights.shape[1])])

    def scores(self, weights: np.ndarray) -> np.ndarray:
        """Of weights on the pool, up to scale, and zero on held-out rows."""
        training = self.resamples.training[0]
        scores = np.zeros((len(weights), len(training)))
        edges = np.cumsum([len(part) for part in self._parts])[:-1]
        by_part = np.split(weights.astype(self.covariance.dtype), edges, axis=1)
        scores[:, training] = sum(
            sparse.csr_array(on_part) @ part for on_part, part in zip(by_part, self._parts, strict=True)
        )
        return scores

    def gradients(self, weights: np.ndarray, nonnegative: bool) -> np.ndarray:
        """How strongly each column of the block covaries with the scores of `weights` on the pool."""
        products = covariances(self.resamples, self.scores(weights))
        return products if nonnegative else np.abs(products)


def affordable(resamples: Resamples, products: float) -> int:
    """How many vectors can be multiplied with the block for the price of so many dense products."""
    values = resamples.blocks[0].block.values
    return int(products / max(values.size, 1) / (_SPARSE_COST if sparse.issparse(values) else 1))


def scout(
    resamples: Resamples, groups: np.ndarray, known: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """From each row of `groups`, two steps towards a component that the `known` scores leave unexplained.

    A module shows in the sum of a group that has just one of its members, so one product tries many features.
    Returns the variance that each scout reached with `count` features, and its squared covariances.
    """
    basis = np.linalg.qr(known.T)[0].astype(resamples.blocks[0].dtype)

    def step(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        scores = sums_of(resamples, columns, weights)
        scores -= scores @ basis @ basis.T
        return covariances(resamples, unit_rows(scores) * np.sqrt(resamples.n_samples - 1))

    rows = step(groups, np.resize([1, -1], groups.shape))
    np.put_along_axis(rows, groups, 0, axis=1)
    leaders = strongest(np.abs(rows), min(count, _SCOUT_KEEP))
    explained = np.square(step(leaders, np.take_along_axis(rows, leaders, axis=1)))
    return np.partition(explained, -count, axis=1)[:, -count:].sum(axis=1), explained


def tight_groups(resamples: Resamples, count: int, n_features: int, rng: np.random.Generator) -> np.ndarray:
    """About `n_features` neighbours of those random features that explain most of their `count` nearest.

    This finds small groups of like features, which leave no mark on the principal axes.
    """
    block = resamples.blocks[0]
    varying = np.flatnonzero(block.squares[0] > 0)
    n_seeds = min(_MOST_SEEDS, affordable(resamples, _SEED_PRODUCTS))
    if n_seeds < _FEWEST_SEEDS:
        return varying[:0]
    seeds = rng.permutation(varying)[:n_seeds]
    explained = np.square(
        covariances(resamples, columns_of(resamples, seeds) / np.sqrt(block.squares[0, seeds, None]))
    )
    count = min(count, explained.shape[1])
    strength = np.partition(explained, -count, axis=1)[:, -count:].sum(axis=1)
    chosen = np.zeros(explained.shape[1], bool)
    for seed in np.argsort(-strength, kind="stable"):
        if not chosen[seeds[seed]]:
            chosen[strongest(explained[seed], 2 * count)] = True
            if np.count_nonzero(chosen) >= n_features:
                break
    return np.flatnonzero(chosen)


def along_axes(resamples: Resamples, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The features that sparse components would take, one after another, if a few rough axes were all."""
    scores = rng.standard_normal((len(counts) + _SPARE_AXES, resamples.n_samples)) * resamples.training
    for _ in range(2):
        products = covariances(resamples, scores)
        scores = scores_of(resamples, products / (np.abs(products).max() or 1)) * resamples.training
        scores = np.linalg.qr(scores.T)[0].T
    loadings, chosen = covariances(resamples, scores), []
    loadings /= np.abs(loadings).max() or 1
    for count in counts:
        direction = loadings[:, np.einsum("kp,kp->p", loadings, loadings).argmax()].copy()
        for _ in range(3):
            along = (direction / (np.linalg.norm(direction) or 1)) @ loadings
            support = strongest(np.abs(along), count)
            direction = loadings[:, support] @ along[support]
        chosen.append(strongest(np.abs(along), count + 1))
        direction /= np.linalg.norm(direction) or 1
        loadings -= direction[:, None] * (direction @ loadings)
    return np.concatenate(chosen)
