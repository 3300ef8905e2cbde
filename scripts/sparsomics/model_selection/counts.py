"""How many features a sparse PLS component keeps.

Held-out correlation hardly changes with the count, so it finds the pattern but not its size. A block keeps
the features that correlate with the linked blocks' scores: clearly, by Benjamini and Hochberg's rule, and at
least half as strongly as the best. Those scores were fitted to the same samples, so this is a way to choose a
count and not an error guarantee.
"""

import numpy as np
from scipy import special

from sparsomics.fitting.study import Study
from sparsomics.solvers.alternating.state import DeflationState

_FALSE_DISCOVERY_RATE = 0.05
_SHARE_OF_BEST = 0.5


def count_features(study: Study, state: DeflationState, scores: np.ndarray) -> np.ndarray:
    """(resamples, blocks) from the `scores` of a pilot fit of `state`. A count may be 0.

    Counting again from the new fit would spiral down on a weak signal, so it is done once.
    """
    counts = np.zeros((state.current.count, len(study.sources)))
    for b in range(study.n_measured):
        shares, freedom = squared_correlations(study, state, scores, b)
        # The best of many features is lucky too, so it is taken at its lower 95% limit.
        best = np.arctanh(np.sqrt(shares[:, 0].clip(max=1 - 1e-12))) - special.ndtri(0.975) / np.sqrt(freedom)
        n_strong = (shares >= _SHARE_OF_BEST * np.tanh(best.clip(0))[:, None] ** 2).sum(axis=1)
        counts[:, b] = np.minimum(n_strong, count_clear(shares, freedom))
    return counts


def squared_correlations(
    study: Study, state: DeflationState, scores: np.ndarray, b: int
) -> tuple[np.ndarray, np.ndarray]:
    """Of a block's features with the linked scores (resamples, columns), largest first; and their freedom.

    A feature that the filters left out has NaN.
    """
    resamples, block = state.current, state.current.blocks[b]
    training = resamples.training & block.present
    partner = study.method.links[b] @ scores * np.sign(resamples.row_weights)
    partner[:, : study.n_samples] *= training
    length = np.linalg.norm(partner[:, : study.n_samples], axis=1, keepdims=True)
    products = block.transposed_times(partner / np.where(length > 0, length, 1), resamples.each)
    products = products * (block.operand.factor > 0)
    if study.method.is_nonnegative(b):
        products = products.clip(0)
    shares = np.square(products, dtype=np.float64) / np.where(block.squares > 0, block.squares, np.nan)
    n_units = [len(np.unique(study.design.units[rows])) for rows in training]
    n_independent = np.minimum(n_units, training.sum(axis=1) - study.design.n_adjusted)
    return -np.sort(-shares.clip(max=1), axis=1), np.maximum(n_independent - 2 - state.component, 1)


def count_clear(shares: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """(resamples,) how many of the sorted squared correlations pass Benjamini and Hochberg's rule."""
    # The thresholds are monotone, so some thousands of ranks decide any count that is worth keeping.
    n_tested, ranks = np.isfinite(shares).sum(axis=1, keepdims=True), np.arange(1, 2001)[: shares.shape[1]]
    p_values = special.betainc(freedom[:, None] / 2, 0.5, 1 - shares[:, : len(ranks)])
    counts = (ranks * (p_values * n_tested <= _FALSE_DISCOVERY_RATE * ranks)).max(axis=1)
    return np.where(counts == len(ranks), n_tested[:, 0], counts)
