"""Many resamples of the same blocks, as operators. A resample is never a copy of the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from sparsomics.solvers.operators.block import Block, Source
from sparsomics.solvers.operators.operand import Operand, combine_all, pull_all, push_all
from sparsomics.solvers.operators.preprocessing import (
    CONSTANT,
    KEPT,
    Adjustment,
    PreprocessingFit,
    learn,
    learn_adjustment,
)
from sparsomics.solvers.operators.products import against_features, against_samples
from sparsomics.solvers.operators.sparse_products import compressed

# The fields of an Operand that have an entry for each resample.
_BY_RESAMPLE = ("factor", "fill", "left", "right", "row_map", "extra", "longest")


@dataclass(frozen=True)
class Resampled:
    """One block under every resample of a batch. It holds only `columns` of the source's features."""

    block: Block
    operand: Operand
    columns: np.ndarray
    n_kept: np.ndarray  # (resamples,) features that passed the filters
    filter_reason: np.ndarray  # (resamples, the source's features)
    squares: np.ndarray  # (resamples, columns): over the training rows, before any deflation

    @property
    def dtype(self) -> np.dtype:
        return self.block.values.dtype

    @property
    def present(self) -> np.ndarray:
        """(samples,) false where a sample lacks the block. Its values and scores there are exactly zero."""
        return self.block.present

    @property
    def n_constant(self) -> np.ndarray:
        return (self.filter_reason == CONSTANT).sum(axis=1)

    def times(self, weights: np.ndarray, resample: np.ndarray) -> np.ndarray:
        """Scores (fits, rows) of weights (fits, columns), each under its own resample."""
        block, operand = self.block, self.operand
        scaled = np.multiply(weights, rows_of(operand.factor, resample), dtype=self.dtype)
        stored = against_features(scaled, block.for_passes)
        if block.gaps is not None:
            stored += (scaled * rows_of(operand.fill, resample)) @ block.gaps
        if block.offsets is not None:
            stored += np.outer(scaled.sum(axis=1), operand.offsets)
        n_samples = stored.shape[1]
        scores = np.empty((len(weights), n_samples + operand.extra.shape[1]))
        push_all(operand, resample, stored, scores, np.empty((2, n_samples)))
        for row in range(operand.extra.shape[1]):
            scores[:, n_samples + row] = np.vecdot(rows_of(operand.extra[:, row], resample), weights)
        return scores

    def combine(self, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Scores (resamples, rows) of a few columns of each resample; both are (resamples, few)."""
        n_samples = self.operand.left.shape[2]
        scores = np.empty((len(columns), n_samples + self.operand.extra.shape[1]))
        columns, weights = columns.astype(np.uint32, order="C"), weights.astype(self.dtype, order="C")
        combine_all(
            self.operand, columns, weights, scores, np.empty(n_samples, self.dtype), np.empty((2, n_samples))
        )
        return scores

    def transposed_times(self, targets: np.ndarray, resample: np.ndarray) -> np.ndarray:
        """A full pass: every column times each of the targets (fits, rows), which carry the row weights."""
        block, operand = self.block, self.operand
        n_samples = operand.left.shape[2]
        stored = np.empty((len(targets), n_samples), self.dtype)
        pull_all(
            operand, resample, np.ascontiguousarray(targets, np.float64), stored, np.empty((2, n_samples))
        )
        products = against_samples(stored, block.for_passes)
        if block.gaps is not None:
            products += (stored @ block.gaps.T) * rows_of(operand.fill, resample)
        if block.offsets is not None:
            products += (stored @ operand.offsets)[:, None]
        products *= rows_of(operand.factor, resample)
        for row in range(operand.extra.shape[1]):
            products += rows_of(operand.extra[:, row], resample) * targets[:, n_samples + row, None]
        return products

    def changed(self, **parts: np.ndarray) -> "Resampled":
        return replace(self, operand=self.operand._replace(**parts))

    def mapped(self, left: np.ndarray, right: np.ndarray) -> "Resampled":
        """This block, followed by the map of rows I − leftᵀ·right; both are (resamples, rank, samples)."""
        old_left, old_right = self.operand.left, self.operand.right
        right = right - right @ old_left.mT @ old_right
        old_left, old_right = (
            np.broadcast_to(old, (len(left), *old.shape[1:])) for old in (old_left, old_right)
        )
        return self.changed(
            left=np.ascontiguousarray(np.concatenate([old_left, left], 1)),
            right=np.ascontiguousarray(np.concatenate([old_right, right], 1)),
        )


@dataclass(frozen=True)
class Resamples:
    """Linked blocks under a batch of resamples. Rows are the samples, then any extra rows of a deflation."""

    blocks: tuple[Resampled, ...]
    training: np.ndarray  # (resamples, samples)
    estimable: np.ndarray  # (resamples, samples); false for a row from a batch that training never saw
    row_weights: np.ndarray  # (resamples, rows)
    count: int

    @property
    def n_samples(self) -> int:
        return self.training.shape[1]

    @property
    def each(self) -> np.ndarray:
        return np.arange(self.count)

    @property
    def present(self) -> np.ndarray:
        """(blocks, samples)."""
        return np.array([block.present for block in self.blocks])

    def scores(self, weights: Sequence[np.ndarray]) -> np.ndarray:
        """Scores (resamples, blocks, rows), from one vector of weights for each block and resample."""
        return np.stack(
            [block.times(w, self.each) for block, w in zip(self.blocks, weights, strict=True)], axis=1
        )

    def take(self, resample: np.ndarray) -> "Resamples":
        """Some of the resamples, each as often as it is named."""

        def pick(array: np.ndarray) -> np.ndarray:
            return array[resample * (len(array) > 1)] if len(array) else array

        blocks = tuple(
            replace(
                block.changed(**{name: pick(getattr(block.operand, name)) for name in _BY_RESAMPLE}),
                n_kept=pick(block.n_kept),
                filter_reason=pick(block.filter_reason),
                squares=pick(block.squares),
            )
            for block in self.blocks
        )
        return Resamples(
            blocks, pick(self.training), pick(self.estimable), pick(self.row_weights), len(resample)
        )

    def reordered(self, order: Sequence[int]) -> "Resamples":
        return replace(self, blocks=tuple(self.blocks[b] for b in order))

    def total_variance(self) -> np.ndarray:
        """(resamples, blocks), over each block's own training rows."""
        squares = np.stack([block.squares.sum(axis=1) for block in self.blocks], axis=1)
        return squares / np.maximum((self.training[:, None] & self.present).sum(axis=2) - 1, 1)

    def centred_within(self, levels: np.ndarray) -> "Resamples":
        """Centre each of the `levels` (samples,) that training did not see on the mean of its own rows."""
        blocks = []
        for block in self.blocks:
            members = (levels == np.arange(levels.max() + 1)[:, None]) & block.present
            unseen = self.training.astype(np.float32) @ members.T == 0
            chosen = np.argsort(~unseen, axis=1)[:, : unseen.sum(axis=1).max()]
            means = members / np.sqrt(np.maximum(members.sum(axis=1, keepdims=True), 1))
            means = means[chosen] * np.take_along_axis(unseen, chosen, axis=1)[:, :, None]
            blocks.append(block.mapped(means, means))
        return replace(self, blocks=tuple(blocks), estimable=np.ones_like(self.training))


def resample(
    sources: Sequence[Source],
    training: np.ndarray,
    covariates: np.ndarray | None = None,
    blocks: Sequence[Block] | None = None,
) -> Resamples:
    """Preprocess the sources once for each row of `training` (resamples, samples), in float32.

    `blocks` stand in for the sources' shared copies: another precision, or fewer features.
    """
    resampled, by_samples = [], {}
    for source, block in zip(sources, blocks or [source.single for source in sources], strict=True):
        if (samples := block.present.tobytes()) not in by_samples:
            by_samples[samples] = learn_adjustment(training, covariates, block.present)
        adjustment, settings = by_samples[samples], source.preprocessing
        learnt = learn(block, settings, training, adjustment)
        resampled.append(resample_block(block, learnt, adjustment, training, center=settings.center))
    row_weights = training / np.maximum(training.sum(axis=1, keepdims=True) - 1, 1)
    estimable = np.all([adjustment.estimable for adjustment in by_samples.values()], axis=0)
    return Resamples(tuple(resampled), training, estimable, row_weights, len(training))


def rows_of(array: np.ndarray, resample: np.ndarray) -> np.ndarray:
    """The entries for these resamples, in a shape that broadcasts if all share one."""
    return array if len(array) == 1 else array[resample]


def resample_block(
    block: Block, learnt: PreprocessingFit, adjustment: Adjustment, training: np.ndarray, *, center: bool
) -> Resampled:
    kept = learnt.filter_reason == KEPT
    columns = np.flatnonzero(kept.any(axis=0))
    factor, fill, squares = learnt.factor, learnt.fill, learnt.squares
    if len(columns) and block.is_worth_taking(columns):
        block = block.take(columns)
        factor, fill, squares = factor[:, columns], fill[:, columns], squares[:, columns]
    else:
        columns = np.arange(block.n_features)
    values = block.values
    dtype, is_sparse = values.dtype, sparse.issparse(values)
    left = np.ascontiguousarray(adjustment.basis[:, 0 if center else 1 :])
    operand = Operand(
        np.empty((0, 0), dtype) if is_sparse else values,
        *compressed(values if is_sparse else None),
        values.data if is_sparse else np.empty(0, dtype),
        *compressed(block.gaps),
        offsets=np.empty(0, dtype) if block.offsets is None else block.offsets.astype(dtype),
        factor=factor.astype(dtype, order="C"),
        fill=np.empty((1, 0), dtype) if block.gaps is None else fill.astype(dtype, order="C"),
        left=left,
        right=left * training[:, None],
        row_map=np.empty((0, 0), np.uint32),
        extra=np.empty((len(training), 0, block.n_features), dtype),
        longest=np.sqrt(squares.max(axis=1)),
    )
    return Resampled(block, operand, columns, kept.sum(axis=1), learnt.filter_reason, squares)
