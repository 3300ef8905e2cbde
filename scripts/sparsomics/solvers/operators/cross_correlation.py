"""How strongly single features of one block correlate with those of another, in every resample at once."""

from typing import NamedTuple

import numpy as np

from sparsomics.solvers.operators.block import spans
from sparsomics.solvers.operators.resamples import Resampled, Resamples, rows_of

_BUDGET = 1e7  # multiplications a resample
_FEWEST_PROBES = 32
_CACHED_CELLS = 2**18


class Probes(NamedTuple):
    """Some features of the narrower block of a pair, each against every feature of the wider."""

    block: int
    scores: np.ndarray  # (resamples, probes, samples) their values
    # Each (resamples, probes): the sums of their correlations to the power 2, 4 and 8.
    squares: np.ndarray
    fourth_powers: np.ndarray
    eighth_powers: np.ndarray


def probe(resamples: Resamples, pair: tuple[int, int], n_pairs: int) -> Probes:
    """As many as the pair's share of the budget allows, in an order that is random but always the same."""
    b, c = sorted(pair, key=lambda block: resamples.blocks[block].filter_reason.shape[1])
    narrow, wide, count = resamples.blocks[b], resamples.blocks[c], resamples.count
    affordable = int(_BUDGET / n_pairs / (resamples.n_samples * max(wide.n_kept.max(), 1)))
    order = np.random.default_rng(0).random(narrow.filter_reason.shape[1:])[narrow.columns]
    columns = np.argsort(order + (narrow.squares == 0), axis=1)[:, : max(affordable, _FEWEST_PROBES)]
    weights = np.take_along_axis(_inverse_lengths(narrow), columns, axis=1)
    columns, weights = (np.broadcast_to(part, (count, part.shape[1])) for part in (columns, weights))
    scores = np.empty((*columns.shape, resamples.n_samples), narrow.dtype)
    for place in range(columns.shape[1]):
        scores[:, place] = narrow.combine(columns[:, [place]], weights[:, [place]])
    sums, to_correlation = np.empty((3, *columns.shape)), _inverse_lengths(wide).astype(wide.dtype)
    for span in spans(count, max(1, _CACHED_CELLS // (columns.shape[1] * len(wide.columns)))):
        chosen = resamples.each[span]
        targets = scores[span] * rows_of(resamples.training, chosen)[:, None]
        powers = wide.transposed_times(
            targets.reshape(-1, resamples.n_samples), np.repeat(chosen, columns.shape[1])
        ).reshape(len(chosen), columns.shape[1], -1)
        powers *= rows_of(to_correlation, chosen)[:, None]
        for total in sums:
            total[span] = np.vecdot(powers, powers)
            powers *= powers
    scores *= narrow.operand.longest[:, None, None]
    return Probes(b, scores, *sums)


def _inverse_lengths(block: Resampled) -> np.ndarray:
    return np.where(block.squares > 0, block.squares, np.inf) ** -0.5
