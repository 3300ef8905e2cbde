"""A block's values: as the user gave them, and as the engine stores them once for all fits."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics import defaults
from sparsomics.errors import InputError

# Pieces of this many cells stay in cache while they are converted.
_PIECE_CELLS = 2**17
_SPARSE_PIECE_CELLS = 2**21


@dataclass(frozen=True)
class Preprocessing:
    """What each fit learns from its training rows."""

    center: bool = defaults.CENTER
    scale: bool = defaults.SCALE
    top_variance: int | None = None
    max_missing: float = defaults.MAX_MISSING
    idf: bool = False


@dataclass(frozen=True)
class Block:
    """Read-only values, features × samples. A cell is `values + offsets + shift`, and zero in a gap."""

    values: Any  # C-ordered array or csr_array
    gaps: sparse.csr_array | None  # ones where a cell is missing
    offsets: np.ndarray | None  # (samples,)
    shift: np.ndarray  # (features,) taken off before the cast, which would otherwise cost digits

    @property
    def n_features(self) -> int:
        return self.values.shape[0]

    @cached_property
    def for_passes(self) -> Any:
        """The values for a product with many vectors. A tall sparse block runs by sample, so that the
        scattered accesses fall on its short side and stay in cache."""
        is_tall = sparse.issparse(self.values) and self.values.shape[1] > self.n_features
        return self.values.tocsc() if is_tall else self.values

    def is_worth_taking(self, columns: np.ndarray) -> bool:
        """Whether a copy of just these features saves enough in every pass. Sparse ones may be held twice."""
        if sparse.issparse(self.values):
            return np.diff(self.values.indptr)[columns].sum() < 0.4 * self.values.nnz
        return len(columns) < 0.7 * self.n_features

    def take(self, columns: np.ndarray) -> "Block":
        gaps = None if self.gaps is None else self.gaps[columns]
        return Block(self.values[columns], gaps, self.offsets, self.shift[columns])

    def pieces(self) -> Iterator[tuple[slice, Any]]:
        """The values in float64, a few features at a time."""
        is_sparse = sparse.issparse(self.values)
        count = self.values.size // (_SPARSE_PIECE_CELLS if is_sparse else _PIECE_CELLS) + 1
        for span in spans(self.n_features, -(-self.n_features // count)):
            yield span, self.values[span].astype(np.float64, copy=False)


@dataclass(frozen=True)
class Source:
    """A samples × features matrix, dense or sparse, with NaN where a cell is missing.

    `rows` chooses and orders the samples. `offsets`, one for each chosen row, is added to all its cells.
    """

    matrix: Any
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    rows: np.ndarray | None = None
    offsets: np.ndarray | None = None

    @property
    def n_samples(self) -> int:
        return self.matrix.shape[0] if self.rows is None else len(self.rows)

    @property
    def n_features(self) -> int:
        return self.matrix.shape[1]

    @property
    def present(self) -> np.ndarray:
        """(samples,) true where the sample has this block. A row of −1 marks one that lacks it."""
        return np.ones(self.n_samples, bool) if self.rows is None else self.rows >= 0

    @cached_property
    def single(self) -> Block:
        """The float32 copy that every search shares."""
        return self.store(np.float32)

    def unfiltered(self) -> "Source":
        """Without the variance filter, for features that have passed it already."""
        return replace(self, preprocessing=replace(self.preprocessing, top_variance=None))

    def store(self, dtype: type, columns: np.ndarray | slice | None = None) -> Block:
        matrix = self.matrix if columns is None else _columns_of(self.matrix, columns)
        store = self._store_sparse if sparse.issparse(matrix) else self._store_dense
        return store(matrix, dtype)

    def _store_dense(self, matrix: np.ndarray, dtype: type) -> Block:
        n_samples, n_features = self.n_samples, matrix.shape[1]
        values: np.ndarray = np.empty((n_features, n_samples), dtype)
        shift = np.zeros(n_features)
        gaps = {}
        pieces = spans(n_features, max(8, _PIECE_CELLS // n_samples))
        for span in pieces:
            chosen = matrix[:, span] if self.rows is None else matrix[self.rows, span]
            piece = np.array(chosen.T, np.float64, order="C")
            if self.offsets is not None:
                piece += self.offsets
            totals, observed = piece.sum(axis=1), n_samples
            if not np.isfinite(totals).all():
                missing = _missing(piece)
                gaps[span.start] = sparse.csr_array(missing, dtype=dtype)
                piece[missing] = 0
                totals, observed = piece.sum(axis=1), np.maximum(n_samples - missing.sum(axis=1), 1)
            if self.preprocessing.center:
                shift[span] = totals / observed
            np.subtract(piece, shift[span, None], out=values[span], casting="same_kind")
            if span.start in gaps:
                values[span][missing] = 0
        if not gaps:
            return Block(values, None, None, shift)
        parts = [
            gaps.get(span.start, sparse.csr_array((span.stop - span.start, n_samples), dtype=dtype))
            for span in pieces
        ]
        return Block(values, sparse.vstack(parts, format="csr"), None, shift)

    def _store_sparse(self, matrix: Any, dtype: type) -> Block:
        given = sparse.csc_array(matrix)
        if not given.has_canonical_format:
            given = given.copy()
            given.sum_duplicates()
        # These arrays may be the caller's, and are never changed.
        data = np.require(given.data, dtype, ["C", "W"])
        values = sparse.csc_array((data, given.indices, given.indptr), given.shape)
        values = (values if self.rows is None else values[self.rows]).T
        missing, gaps = _missing(values.data), None
        if missing.any():
            gaps = sparse.csr_array(
                (missing.astype(dtype), values.indices, values.indptr), values.shape, copy=True
            )
            gaps.eliminate_zeros()
            values.data = values.data.copy()
            values.data[missing] = 0 if self.offsets is None else -self.offsets[values.indices[missing]]
        return Block(values, gaps, self.offsets, np.zeros(values.shape[0]))


def spans(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `length`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def _columns_of(matrix: Any, columns: np.ndarray | slice) -> Any:
    if not (isinstance(columns, slice) and sparse.issparse(matrix) and matrix.format == "csc"):
        return matrix[:, columns]
    # SciPy's own slice tests every cell, twice.
    starts = matrix.indptr[columns.start : columns.stop + 1]
    cells, shape = slice(starts[0], starts[-1]), (matrix.shape[0], len(starts) - 1)
    return sparse.csc_array((matrix.data[cells], matrix.indices[cells], starts - starts[0]), shape)


def _missing(values: np.ndarray) -> np.ndarray:
    missing = ~np.isfinite(values)
    if missing.any() and np.isinf(values).any():
        raise InputError("A block holds an infinite value. Use NaN for a value that is missing.")
    return missing
