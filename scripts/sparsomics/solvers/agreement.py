"""How well scores agree: between the blocks of one fit, and between two fits."""

import numpy as np

from sparsomics.solvers.alignment import centred_unit_rows, match_similarity, unit_rows


def centred(scores: np.ndarray, training: np.ndarray, kept: np.ndarray | bool = True) -> np.ndarray:
    """Scores less their training mean, and zero outside the `kept` samples.

    A held-out fold is too small to be centred on its own.
    """
    return (scores - (np.vecdot(scores, training) / np.maximum(training.sum(axis=-1), 1))[..., None]) * kept


def cosines(scores: np.ndarray, present: np.ndarray) -> np.ndarray:
    """(…, blocks, blocks) from (…, blocks, samples), each over the samples that have both blocks."""
    directions = unit_rows(scores)
    lengths = np.sqrt(np.square(directions) @ present.T.astype(np.float64))
    return directions @ directions.mT / np.maximum(lengths * lengths.mT, 1e-300)


def correlations(scores: np.ndarray, present: np.ndarray) -> np.ndarray:
    """As `cosines`, for scores that are not yet centred."""
    return cosines(centred(scores, present, present), present)


def linked_mean(by_pair: np.ndarray, links: np.ndarray) -> np.ndarray:
    """The mean of (…, blocks, blocks) over the linked pairs, weighted by their links."""
    return (by_pair * link_shares(by_pair, links)).sum(axis=(-2, -1))


def link_shares(by_pair: np.ndarray, links: np.ndarray) -> np.ndarray:
    """The weights of that mean. A pair with an empty score says nothing, so it has none."""
    counted = links * (by_pair != 0)
    return counted / np.maximum(counted.sum(axis=(-2, -1), keepdims=True), 1e-300)


def score_similarity(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Correlations (components, components) between two fits' scores (components, blocks, samples).

    They are averaged over the blocks, so that all blocks of a component are matched and flipped together.
    """
    first, second = (centred_unit_rows(scores) for scores in (first, second))
    return first.reshape(len(first), -1) @ second.reshape(len(second), -1).T / first.shape[1]


def match_scores(reference: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order and signs that line `other` up with `reference`.

    Scores, unlike weights, also match when two fits chose different members of a group of like features.
    """
    return match_similarity(score_similarity(reference, other))
