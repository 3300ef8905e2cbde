"""Folds and half-samples. A subject is never split, and each draw has its own seed."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from sparsomics.errors import InputError

TUNING, OUTER, HALVES, PERMUTATIONS = range(4)


class Folds(NamedTuple):
    """Masks (folds, samples). A splitter may leave a row out of both."""

    training: np.ndarray
    held_out: np.ndarray

    @property
    def repeat(self) -> np.ndarray:
        """(folds,) numbered from 0. Within a repeat, no row is held out twice."""
        numbers, seen = np.zeros(len(self.held_out), np.int64), np.zeros_like(self.held_out[0])
        for fold, rows in enumerate(self.held_out):
            if (seen & rows).any():
                numbers[fold:], seen[:] = numbers[fold] + 1, False
            seen |= rows
        return numbers

    def among(self, rows: np.ndarray) -> "Folds":
        """The folds that still train and test on something when only `rows` are left."""
        training, held_out = self.training & rows, self.held_out & rows
        useful = (training.sum(axis=1) > 1) & held_out.any(axis=1)
        return Folds(training[useful], held_out[useful])


def dealt_folds(
    units: np.ndarray, classes: np.ndarray, rows: np.ndarray, n_folds: int, n_repeats: int, seed: list[int]
) -> Folds:
    held_out = []
    for repeat in range(n_repeats):
        order = _dealing_order(units[rows], classes[rows], np.random.default_rng([*seed, repeat]))
        count = min(n_folds, len(order))
        held_out += [rows & np.isin(units, order[fold::count]) for fold in range(count)]
    return Folds(rows & ~np.array(held_out), np.array(held_out))


def splitter_folds(splitter: Any, units: np.ndarray, classes: np.ndarray, groups: np.ndarray) -> Folds:
    """A scikit-learn splitter's own folds; or, where they would part a subject, its folds of the subjects."""
    folds = _masks(splitter, classes, groups)
    first = np.unique(units, return_index=True)[1]
    if any((masks != masks[:, first[units]]).any() for masks in folds):
        try:
            folds = Folds(*(masks[:, units] for masks in _masks(splitter, classes[first], groups[first])))
        except (IndexError, ValueError) as error:
            raise InputError(
                "cv puts the samples of one subject in different folds, and cannot split whole subjects "
                "instead. Give folds that keep each subject together, or a number of folds."
            ) from error
    if (folds.training & folds.held_out).any():
        raise InputError("cv tests on samples that it trains on. Give folds that keep the two apart.")
    if len((folds := folds.among(np.ones(len(units), bool))).training) < 2:
        raise InputError("cv gives fewer than 2 folds with samples to train and test on. Give more.")
    return folds


def halves(units: np.ndarray, classes: np.ndarray, pairs: range, seed: int) -> np.ndarray:
    masks = []
    for pair in pairs:
        rng = np.random.default_rng([seed, HALVES, pair])
        order = _dealing_order(units, classes, rng)
        if len(order) % 2:
            order = np.delete(order, rng.integers(len(order)))
        masks += [np.isin(units, order[half::2]) for half in range(2)]
    return np.array(masks)


def _masks(splitter: Any, classes: np.ndarray, groups: np.ndarray) -> Folds:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        pairs = list(splitter.split(np.zeros((len(classes), 1)), classes, groups))
    training, held_out = np.zeros((2, len(pairs), len(classes)), bool)
    for fold, (train, test) in enumerate(pairs):
        training[fold, train] = held_out[fold, test] = True
    return Folds(training, held_out)


def _dealing_order(units: np.ndarray, classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The units in random order within their classes, so that dealing them keeps the proportions."""
    units, first = np.unique(units, return_index=True)
    shuffled = rng.permutation(len(units))
    return units[shuffled[np.argsort(classes[first][shuffled], kind="stable")]]
