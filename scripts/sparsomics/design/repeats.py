"""Find samples that were entered more than once under different ids, exactly or with measurement error.

Copies are far closer to each other than to their next neighbour, and than samples of this cohort usually are
to theirs. Members of a cluster and replicates of a treatment are not: they have more neighbours just as near.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

# As many features as tell samples apart well. More would only cost time.
ENOUGH_FEATURES = 200
_FEWEST_FEATURES = 10
_FEWEST_VALUES = 6
_NEIGHBOURS = 8
_MOST_NEAR_COPIES = 3
# Copies lie within this share of the distance to other samples, or less if chance could bring rows as near.
_NEAR = 0.5
_FALSE_PAIRS = 0.02
_EXACT = 0.01
# A taller cohort is searched within the leaves of random trees.
_SEARCHED_WHOLE = 2000
_LEAF_ROWS = 256
_TREES = 6


def repeated_pairs(values: np.ndarray) -> np.ndarray:
    """The pairs (pairs, 2) of rows of `values` (samples, features; NaN allowed) that are one sample."""
    points = _standardised(values)
    if points.shape[1] < _FEWEST_FEATURES or len(points) < 5:
        return np.empty((0, 2), np.int64)
    neighbours, distances = _nearest(points, min(_NEIGHBOURS, len(points) - 1))
    # A cohort that is all in pairs may hold duplicates of treatments, so its copies must be twice as near.
    usual = max(np.median(distances[:, 0]), np.median(distances[:, 1]) / 2)
    # Rows that are nearly empty resemble each other without being copies.
    others = np.minimum(distances[:, 1:], np.linalg.norm(points, axis=1)[:, None])
    is_exact = distances[:, :-1] < _EXACT * others
    is_near = distances[:, :-1] < _near_share(distances) * np.minimum(others, usual)
    is_near[:, _MOST_NEAR_COPIES:] = False
    n_copies = ((is_exact | is_near) * np.arange(1, neighbours.shape[1])).max(axis=1)
    rows, n_copies = np.flatnonzero(n_copies), n_copies[n_copies > 0]
    # Among coarse values, rows tie by chance, and then others nearly tie with them.
    is_apart = (points[rows] != points[neighbours[rows, n_copies]]).sum(axis=1) >= _FEWEST_FEATURES
    row, rank = np.nonzero(np.arange(neighbours.shape[1]) < (n_copies * is_apart)[:, None])
    pairs = np.sort(np.column_stack([rows[row], neighbours[rows[row], rank]]), axis=1)
    pairs, votes = np.unique(pairs, axis=0, return_counts=True)
    return pairs[votes == 2]


def joined(labels: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """`labels` (samples,) numbered from 0, with those of each pair of rows made one."""
    from scipy.sparse.csgraph import connected_components  # slow to import, and seldom needed

    graph = sparse.coo_array((np.ones(len(pairs)), tuple(labels[pairs].T)), (labels.max() + 1,) * 2)
    return connected_components(graph, directed=False)[1][labels].astype(np.int64)


def is_graded(values: np.ndarray) -> np.ndarray:
    """Which features take enough values to tell samples apart, unlike mutations or copy-number calls."""
    steps = np.diff(np.sort(_some_rows(values), axis=0), axis=0)
    return (steps > 0).sum(axis=0) + 1 >= _FEWEST_VALUES


def _some_rows(values: np.ndarray) -> np.ndarray:
    return values[:: len(values) // _SEARCHED_WHOLE + 1]


def _standardised(values: np.ndarray) -> np.ndarray:
    values = values[:, is_graded(values)]
    some = _some_rows(values)
    middle = np.nanmedian(some, axis=0) if np.isnan(some).any() else np.median(some, axis=0)
    return np.nan_to_num((values - middle) / np.nanstd(some, axis=0), copy=False).astype(np.float32)


def _near_share(distances: np.ndarray) -> float:
    """In d dimensions, the nearest row lies within a share r of the next one's distance with chance r^d.

    Twice as many neighbours lie within 2^(1/d) times the distance. A cluster's edge only lowers that d.
    """
    logs, half = np.log2(np.maximum(distances, 1e-30)), distances.shape[1] // 2
    inverse_dimension = np.median(logs[:, 1::2] - logs[:, :half], axis=0).min()
    return min(_NEAR, (_FALSE_PAIRS / len(distances)) ** inverse_dimension)


def _nearest(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` nearest rows and their distances, the nearest first."""
    rng, n_trees = np.random.default_rng(0), 1 if len(points) <= _SEARCHED_WHOLE else _TREES
    found = np.empty((len(points), n_trees, count), np.int64)
    squares = np.empty(found.shape, np.float32)
    for tree in range(n_trees):
        for rows, leaf in _leaves(
            np.arange(len(points)), points, rng, _LEAF_ROWS if n_trees > 1 else len(points)
        ):
            leaf = leaf - leaf.mean(axis=0)
            lengths = np.vecdot(leaf, leaf)
            between = lengths[:, None] + lengths - 2 * (leaf @ leaf.T)
            np.fill_diagonal(between, np.inf)
            nearest = np.argpartition(between, count - 1, axis=1)[:, :count]
            found[rows, tree], squares[rows, tree] = rows[nearest], np.take_along_axis(between, nearest, 1)
    found, squares = _sorted_by(found.reshape(len(points), -1), squares.reshape(len(points), -1))
    squares[:, 1:][found[:, 1:] == found[:, :-1]] = np.inf
    squares, found = _sorted_by(squares, found)
    return found[:, :count], np.sqrt(np.maximum(squares[:, :count], 0))


def _leaves(
    rows: np.ndarray, points: np.ndarray, rng: np.random.Generator, size: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Halve the rows along the line between two of them, again and again. Near rows seldom get parted."""
    if len(rows) <= size:
        yield rows, points
        return
    first, second = points[rng.choice(len(rows), 2, replace=False)]
    order = np.argpartition(points @ (first - second), len(rows) // 2)
    for half in np.split(order, [len(rows) // 2]):
        yield from _leaves(rows[half], points[half], rng, size)


def _sorted_by(keys: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(keys, axis=1)
    return np.take_along_axis(keys, order, 1), np.take_along_axis(values, order, 1)
