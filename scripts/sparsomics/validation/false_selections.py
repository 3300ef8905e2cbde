"""Shah and Samworth's (2013) bound on false selections over complementary half-samples.

It assumes that the null features are exchangeable, with r-concave distributions of their selection counts.
"""

from functools import cache

import numpy as np

# The selector keeps as many features as give one expected false selection at this frequency.
DESIGN_FREQUENCY = 0.75


def expected_false(n_selected: float, n_features: int, frequency: float, n_pairs: int) -> float:
    """At most this many null features reach `frequency`, if the selector keeps `n_selected` on average."""
    share = n_selected / n_features
    in_both = _tail_bound(share**2, 2 * frequency - 1, n_pairs, -1 / 2)
    in_either = _tail_bound(share, frequency, 2 * n_pairs, -1 / 4)
    return n_features * min(in_both, in_either)


@cache
def selector_size(n_features: int, n_pairs: int, allowed: int = 1) -> int:
    """The features that the fixed selector may keep for `allowed` false ones. The data play no part."""
    low, high = 1, max(1, n_features // 2)
    while low < high:
        middle = (low + high + 1) // 2
        if expected_false(middle, n_features, DESIGN_FREQUENCY, n_pairs) <= allowed:
            low = middle
        else:
            high = middle - 1
    return low


def frequency_threshold(
    n_selected: float, n_features: int, n_pairs: int, allowed: float
) -> tuple[float, float]:
    """The lowest frequency, from the designed one to 1, whose bound is within `allowed`; and its bound."""
    low, high = int(np.ceil(DESIGN_FREQUENCY * 2 * n_pairs)), 2 * n_pairs
    while low < high:
        middle = (low + high) // 2
        if expected_false(n_selected, n_features, middle / (2 * n_pairs), n_pairs) <= allowed:
            high = middle
        else:
            low = middle + 1
    return low / (2 * n_pairs), expected_false(n_selected, n_features, low / (2 * n_pairs), n_pairs)


def _tail_bound(mean: float, threshold: float, trials: int, r: float) -> float:
    """The largest P(X ≥ threshold) over r-concave distributions on 0, 1/trials, …, 1 with at most this mean.

    The extreme distribution is proportional to (a + i)^(1/r) for i up to some k, with an atom at k + 1.
    """
    expected, cut = mean * trials, int(np.ceil(threshold * trials - 1e-9))
    if expected == 0:
        return 0.0
    if cut <= 2 * expected + 1:
        return min(1.0, expected / max(cut, 1e-300))  # Markov's bound
    counts = np.arange(trials + 1)
    ends = np.arange(cut - 1, trials + 1)
    inside = counts <= ends[:, None]

    # For each k, the a at which the mean is met without an atom. It falls as k grows.
    low, high = np.full(len(ends), -25.0), np.full(len(ends), 15.0)
    for _ in range(22):
        middle = (low + high) / 2
        shape = inside / (np.exp(middle)[:, None] + counts) ** round(-1 / r)
        too_large = shape @ (counts - expected) > 0
        low, high = np.where(too_large, low, middle), np.where(too_large, middle, high)

    offsets = np.exp(np.linspace(high[1:], high[:-1], 5))
    shape = inside[:-1] / (offsets[..., None] + counts) ** round(-1 / r)
    atom = np.maximum(shape @ (expected - counts), 0) / (ends[1:] - expected)
    return float(((shape[..., cut:].sum(axis=-1) + atom) / (shape.sum(axis=-1) + atom)).max())
