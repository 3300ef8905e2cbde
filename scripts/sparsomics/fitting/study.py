"""One analysis, with all that tuning and validation need. `build.py` makes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sparsomics import defaults
from sparsomics.config.spec import Resampling
from sparsomics.design.samples import Design
from sparsomics.design.splits import OUTER, TUNING, Folds
from sparsomics.fitting.response import with_learnt_response
from sparsomics.fitting.store import Store
from sparsomics.outcomes.protocol import Outcome
from sparsomics.solvers.alternating.fits import Fits
from sparsomics.solvers.alternating.state import RESAMPLE_EFFORT, DeflationState, Effort, batch_size
from sparsomics.solvers.method import Method, linked_pairs
from sparsomics.solvers.operators.block import Source
from sparsomics.solvers.operators.huber import clipped
from sparsomics.solvers.operators.resamples import Resamples, resample
from sparsomics.solvers.pca.together import constrain

# For each block, the candidates of each component (None keeps everything); or None to choose its counts.
Grid = Sequence[Sequence[Sequence[float | None]] | None]


class Refits(NamedTuple):
    """All components of some resamples."""

    weights: list[sparse.csr_array]  # for each component (resamples, the features of all blocks in turn)
    scores: np.ndarray  # (resamples, components, blocks, samples)
    objective: np.ndarray  # (resamples, components)
    status: np.ndarray

    @classmethod
    def stacked(cls, batches: Sequence["Refits"]) -> "Refits":
        weights, *arrays = zip(*batches, strict=True)
        by_component = [sparse.vstack(parts, format="csr") for parts in zip(*weights, strict=True)]
        return cls(by_component, *map(np.concatenate, arrays))


@dataclass(frozen=True)
class Study:
    sources: Sequence[Source]
    design: Design
    method: Method
    grid: Grid
    n_components: int = defaults.COMPONENTS
    plan: Resampling = field(default_factory=Resampling)
    seed: int = defaults.SEED
    store: Store = field(default_factory=Store)
    outcome: Outcome | None = None  # if any, it is also the last source: see joint.py
    block_weights: Sequence[float] | None = None  # of a joint model; they are part of its links
    panel_size: int | str = "auto"  # the most features of each block in the outcome's signature
    stops_early: bool = False  # whether `n_components` is only a limit
    chooses_search: bool = False  # whether held-out samples decide `method.flattened`
    log_depths: np.ndarray | None = None  # (samples, terms) that describe the depths of blocks of counts

    def settled(self, flattened: Iterable[bool]) -> "Study":
        """With the components that tuning found, each with its search."""
        method = replace(self.method, flattened=tuple(map(bool, flattened)))
        return replace(self, method=method, n_components=len(method.flattened))

    @property
    def n_measured(self) -> int:
        """The blocks, without the outcome."""
        return len(self.sources) - (self.outcome is not None)

    @cached_property
    def tested_links(self) -> np.ndarray:
        """The links by which a fit is tuned and judged: with an outcome, only those to it.

        Each counts in proportion to its samples, as it does in the fit.
        """
        links = self.method.links * (self.present @ self.present.T.astype(np.float64)) / self.n_samples
        if self.outcome is not None:
            links[:-1, :-1] = 0
        return links

    @property
    def tested_pairs(self) -> list[tuple[int, int]]:
        return linked_pairs(self.tested_links)

    @property
    def n_samples(self) -> int:
        return len(self.design.units)

    @property
    def all_rows(self) -> np.ndarray:
        return np.ones(self.n_samples, bool)

    @cached_property
    def present(self) -> np.ndarray:
        """(blocks, samples), true where a sample has the block."""
        return np.array([source.present for source in self.sources])

    @property
    def is_pca(self) -> bool:
        return self.method.n_blocks == 1

    @cached_property
    def n_independent(self) -> int:
        """The design's, or fewer if no tested link has that many subjects with both of its blocks."""
        shared = [self.design.units[self.present[b] & self.present[c]] for b, c in self.tested_pairs]
        return min(self.design.n_independent, max(map(len, map(np.unique, shared)), default=self.n_samples))

    @property
    def can_validate(self) -> bool:
        return self.n_independent >= defaults.MIN_UNITS

    def adjusted_for_depth(self) -> "Study":
        terms = [part for part in (self.design.covariates, self.log_depths) if part is not None]
        return replace(self, design=replace(self.design, covariates=np.hstack(terms) if terms else None))

    @property
    def edges(self) -> np.ndarray:
        """Where each block begins and ends among the features of all blocks."""
        return np.cumsum([0, *(source.n_features for source in self.sources)])

    @property
    def spans(self) -> list[slice]:
        return [slice(*pair) for pair in pairwise(self.edges)]

    @property
    def resamples_at_once(self) -> int:
        """Depends on the data's shape alone, so that shards and cores never change a result."""
        # Learning the preprocessing and the singular vectors takes several times the memory of a fit.
        n_values = sum(source.matrix.size for source in self.sources)
        n_scores = (self.n_components * len(self.sources) + self.design.n_adjusted) * self.n_samples
        return batch_size(n_values, 4 * int(self.edges[-1]), n_scores)

    def tuning_folds(self, rows: np.ndarray, label: int = 0) -> Folds:
        """`label` tells apart the folds of different sets of rows."""
        return self.design.folds(rows, self.plan.folds, self.plan.repeats, [self.seed, TUNING, label])

    def outer_folds(self, n_repeats: int = 1) -> Folds:
        return self.design.folds(self.all_rows, self.plan.outer_folds, n_repeats, [self.seed, OUTER])

    def batches(self, training: np.ndarray) -> list[np.ndarray]:
        """Sets of training rows, grouped for `resample`. A robust fit clips a copy of the data for each."""
        return list(training[:, None]) if self.method.robust else [training]

    def sources_for(self, training: np.ndarray) -> Sequence[Source]:
        if not self.method.robust:
            return self.sources
        (rows,) = np.atleast_2d(training)
        return [clipped(source, rows)[0] for source in self.sources]

    def resample(self, training: np.ndarray) -> Resamples:
        resamples = resample(self.sources_for(training), np.atleast_2d(training), self.design.covariates)
        resamples = reduce(Resamples.centred_within, self.design.recentred, resamples)
        if self.outcome is None or not self.outcome.learns_response or resamples.training.all():
            return resamples
        return with_learnt_response(resamples, self.outcome)

    def begin_deflation(self, training: np.ndarray, effort: Effort = RESAMPLE_EFFORT) -> DeflationState:
        return DeflationState.begin(self.method, self.resample(training), self.seed, effort)

    def refit(self, resamples: Resamples, values: np.ndarray, effort: Effort = RESAMPLE_EFFORT) -> Refits:
        """Fit every resample with the same `values` (components, blocks)."""
        fitted = DeflationState.begin(self.method, resamples, self.seed, effort).fit_all(values)
        return self.finish(resamples, np.repeat(values[:, None], resamples.count, axis=1), fitted)

    def finish(self, resamples: Resamples, values: np.ndarray, fitted: Iterable[Fits]) -> Refits:
        """From components that were fitted in turn with `values` (components, resamples, blocks)."""
        if self.method.constraint:
            constrain(resamples, self.method, values, fitted := list(fitted), self.seed)
        components = [
            (
                self.joined(resamples, fits.weights),
                fits.scores[:, :, : self.n_samples],
                fits.objective,
                fits.status,
            )
            for fits in fitted
        ]
        weights, *arrays = zip(*components, strict=True)
        return Refits(list(weights), *(np.stack(array, axis=1) for array in arrays))

    def joined(self, resamples: Resamples, weights: Sequence[np.ndarray]) -> sparse.csr_array:
        """Each block's weights (fits, columns) as one sparse matrix over the features of all blocks."""
        dense = np.concatenate(weights, axis=1)
        fit, column = np.divmod(np.flatnonzero(dense != 0), dense.shape[1])
        starts = np.searchsorted(fit, np.arange(len(dense) + 1))
        features = self._features(resamples)[column]
        return sparse.csr_array((dense[fit, column], features, starts), (len(dense), self.edges[-1]))

    def parted(self, resamples: Resamples, weights: sparse.csr_array) -> list[np.ndarray]:
        """The inverse of `joined`."""
        widths = np.cumsum([len(block.columns) for block in resamples.blocks])
        return np.split(weights.toarray()[:, self._features(resamples)], widths[:-1], axis=1)

    def _features(self, resamples: Resamples) -> np.ndarray:
        return np.concatenate(
            [block.columns + edge for block, edge in zip(resamples.blocks, self.edges, strict=False)]
        )
