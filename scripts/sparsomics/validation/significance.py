"""The permutation test that the blocks are related, and the correction across analyses."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sparsomics.fitting.permuting import permuted
from sparsomics.fitting.study import Study
from sparsomics.solvers.alternating.singular import Accuracy
from sparsomics.solvers.alternating.state import DeflationState, Effort, FlattenedState
from sparsomics.solvers.method import Method
from sparsomics.solvers.operators.block import Source
from sparsomics.solvers.operators.cross_correlation import probe
from sparsomics.solvers.operators.explicit import columns_of, strongest
from sparsomics.solvers.operators.flattening import flattened, learn_flattenings
from sparsomics.solvers.operators.resamples import Resamples
from sparsomics.solvers.penalties.keep import Keep

# The test is exact for any statistic, provided that the real data and every permutation get the same effort.
_EFFORT = Effort(Accuracy(residual=0, max_steps=16), tolerance=0, max_sweeps=4, scouts=8)
_KEPT = 20
_FEWEST_FEATURES, _MOST_FEATURES = 5, 20_000
_MEDIAN_STEPS = 10
# After this many permutations, a test whose p-value is above this level stops. That cannot add a rejection.
FIRST_PERMUTATIONS, _HOPELESS_P = 100, 0.2


class PermutationTest(NamedTuple):
    statistics: np.ndarray  # the real data's first, then each permutation's

    @property
    def p_value(self) -> float:
        """(b + 1) / (B + 1), with b of the B permutations at least as extreme as the real data."""
        # A permutation that changes nothing must count as a tie, whatever the rounding.
        return float(np.mean(self.statistics >= self.statistics[0] - 1e-4))


def permutation_test(measures: np.ndarray) -> PermutationTest:
    """The largest of several `measures` (permutations, measures), each standardised."""
    spread = measures.std(axis=0)
    varies = spread > 1e-4 * np.abs(measures).max(axis=0)
    return PermutationTest(
        ((measures - measures.mean(axis=0)) / np.where(varies, spread, np.inf)).max(axis=1)
    )


@dataclass
class Permutations:
    """Measures of how related the blocks are, which no tuning has touched.

    The sum of the squared cross-correlations finds broad patterns, and that of their eighth powers a single
    pair of features. A sparse fit of the flattened blocks finds a weak pattern among strong modules, and
    one of the plain blocks a pattern so strong that flattening takes it for a module.
    """

    study: Study

    def measures(self, indices: range) -> np.ndarray:
        """(permutations, measures); number 0 is the data. Empty if the first ones made these needless."""
        if indices.start == 0:
            return self._first
        return (
            self._stored(indices) if permutation_test(self._first).p_value <= _HOPELESS_P else self._first[:0]
        )

    @cached_property
    def _first(self) -> np.ndarray:
        return self._stored(range(min(FIRST_PERMUTATIONS, self.study.plan.permutations + 1)))

    def _stored(self, indices: range) -> np.ndarray:
        span = np.array([indices.start, indices.stop])
        return self.study.store.one(("permutations",), span, lambda: self._measure(indices))

    def _measure(self, indices: range) -> np.ndarray:
        study, plain, flat = self._blocks
        plain, flat = (permuted(study, resamples, indices) for resamples in (plain, flat))
        states = (
            FlattenedState.begin(study.method, flat, study.seed, _EFFORT),
            DeflationState.begin(study.method, plain, study.seed, replace(_EFFORT, scouts=0)),
        )
        counts = np.where(np.arange(len(study.sources)) < study.n_measured, _KEPT, np.nan)
        measures = [state.fit(counts).objective for state in states]
        for pair in study.tested_pairs:
            probes = probe(plain, pair, len(study.tested_pairs))
            measures += [probes.squares.sum(axis=1) ** (1 / 2), probes.eighth_powers.sum(axis=1) ** (1 / 8)]
        return np.column_stack(measures)

    @cached_property
    def _blocks(self) -> tuple[Study, Resamples, Resamples]:
        """Adjusted for depth, and with every sample at one length, so that no noise level can be shared."""
        study = self.study.adjusted_for_depth()
        resamples, sources = study.resample(study.all_rows), list(study.sources)
        widths = [source.n_features for source in sources]
        for b, block in enumerate(resamples.blocks[: study.n_measured]):
            # A few features carry their signal in a sample's length, and one block may keep its lengths.
            if widths[b] >= _FEWEST_FEATURES or b != np.argmin(widths):
                sources[b] = _directions(replace(resamples, blocks=(block,)))
        method = Method(study.tested_links, Keep(), "canonical", reordering=study.method.reordering)
        study = replace(study, sources=[sources[b] for b in method.order], method=method.in_order())
        plain = study.resample(study.all_rows)
        return study, plain, flattened(plain, learn_flattenings(plain))


def _directions(resamples: Resamples) -> Source:
    """Each sample of a lone standardised block, as its direction from their spatial median."""
    block = resamples.blocks[0]
    variance = block.squares[0] / np.where(block.operand.factor[0] > 0, block.operand.factor[0], np.inf) ** 2
    columns = np.sort(strongest(variance, min(_MOST_FEATURES, max(block.n_kept[0], 1))))
    values = columns_of(resamples, columns)[:, block.present].T
    values /= np.sqrt(np.where(block.squares[0, columns] > 0, block.squares[0, columns], 1))
    median = np.zeros(len(columns), values.dtype)
    for _ in range(_MEDIAN_STEPS):
        distances = np.linalg.norm(values - median, axis=1)
        # Without a floor the median would settle on any value that many samples share.
        closeness = 1 / np.maximum(distances, 0.1 * distances.mean() + 1e-30)
        median = closeness @ values / closeness.sum()
    rows = None if block.present.all() else np.where(block.present, block.present.cumsum() - 1, -1)
    return Source((values - median) * closeness[:, None], rows=rows)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjustment of a family of p-values. One that is NaN was not tested, and does not count."""
    adjusted = np.full(len(p_values), np.nan)
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def holding(p_values: np.ndarray, alpha: float) -> np.ndarray:
    """Which components are significant: in order, stopping at the first that fails."""
    return np.logical_and.accumulate(p_values <= alpha)
