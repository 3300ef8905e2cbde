"""Folds and half-samples. A subject is never split, and each draw has its own seed."""

import numpy as np

from sparsomics.design.samples import Design

TUNING, OUTER, HALVES, PERMUTATIONS = range(4)


def folds(design: Design, rows: np.ndarray, n_folds: int, n_repeats: int, seed: list[int]) -> np.ndarray:
    """Training masks (repeats × folds, samples) that split the `rows` marked true."""
    masks = []
    for repeat in range(n_repeats):
        order = _dealing_order(design, rows, np.random.default_rng([*seed, repeat]))
        count = min(n_folds, len(order))
        masks += [rows & ~_rows_of(design, order[fold::count]) for fold in range(count)]
    return np.array(masks)


def halves(design: Design, pairs: range, seed: int) -> np.ndarray:
    """Training masks (2 × pairs, samples). The two of a pair share no subject."""
    masks = []
    for pair in pairs:
        rng = np.random.default_rng([seed, HALVES, pair])
        order = _dealing_order(design, np.ones(len(design.units), bool), rng)
        if len(order) % 2:
            order = np.delete(order, rng.integers(len(order)))
        masks += [_rows_of(design, order[half::2]) for half in range(2)]
    return np.array(masks)


def _dealing_order(design: Design, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The units in random order within their classes, so that dealing them keeps the proportions."""
    units, first = np.unique(design.units[rows], return_index=True)
    shuffled = rng.permutation(len(units))
    return units[shuffled[np.argsort(design.classes[rows][first][shuffled], kind="stable")]]


def _rows_of(design: Design, units: np.ndarray) -> np.ndarray:
    chosen = np.zeros(design.n_units, bool)
    chosen[units] = True
    return chosen[design.units]
