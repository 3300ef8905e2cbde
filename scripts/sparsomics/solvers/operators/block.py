"""A block's values: as the user gave them, and as the engine stores them once for all fits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics import defaults
from sparsomics.errors import InputError
from sparsomics.solvers.operators.studies import StudySpread, rescale, standardise

# Pieces of this many cells stay in cache while they are converted.
_PIECE_CELLS = 2**17
_SPARSE_PIECE_CELLS = 2**21
# A search multiplies values of two blocks and sums them, which must stay within float32's 1e±38.
_FLOAT32_DECADES = 12
_ROWS_FOR_RANGE = 64


@dataclass(frozen=True)
class Preprocessing:
    """What each fit learns from its training rows."""

    center: bool = defaults.CENTER
    scale: bool = defaults.SCALE
    top_variance: int | None = None
    max_missing: float = defaults.MAX_MISSING["mean"]
    idf: bool = False
    impute: str = (
        "mean"  # what fills a gap: the feature's "mean", or its "minimum" if gaps are below detection
    )


@dataclass(frozen=True)
class Block:
    """Read-only values, features × samples. A cell is `values + offsets + shift`.

    `values + offsets` is zero in a gap, and for a sample that lacks the block.
    """

    values: Any  # C-ordered array or csr_array
    gaps: sparse.csr_array | None  # ones where a cell is missing
    offsets: np.ndarray | None  # (samples,)
    shift: np.ndarray  # (features,) taken off before the cast, which would otherwise cost digits
    present: np.ndarray  # (samples,)
    spread: StudySpread | None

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
        spread = self.spread and self.spread._replace(variances=self.spread.variances[columns])
        return Block(self.values[columns], gaps, self.offsets, self.shift[columns], self.present, spread)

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
    With `studies`, a number for each chosen row, every feature is standardised within each study.
    """

    matrix: Any
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    rows: np.ndarray | None = None
    offsets: np.ndarray | None = None
    studies: np.ndarray | None = None
    precision: type = np.float32  # of `single`: see `within_range`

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
        """The one copy that every search shares."""
        return self.store(self.precision)

    def unfiltered(self) -> "Source":
        """Without the variance filter, for features that have passed it already."""
        return replace(self, preprocessing=replace(self.preprocessing, top_variance=None))

    def store(self, dtype: type, columns: np.ndarray | slice | None = None) -> Block:
        matrix = self.matrix if columns is None else _columns_of(self.matrix, columns)
        stays_sparse = sparse.issparse(matrix)
        if stays_sparse and self.studies is not None:
            # Offsets and gaps that differ by study are no longer one number for a row or a column.
            stays_sparse = self.offsets is None and np.isfinite(matrix.data).all()
        return self._store_sparse(matrix, dtype) if stays_sparse else self._store_dense(matrix, dtype)

    def pieces(self, matrix: Any = None) -> Iterator[tuple[slice, np.ndarray]]:
        """Dense copies (features, the samples that have the block) in float64, a few features at a time."""
        matrix, present = self.matrix if matrix is None else matrix, self.present
        rows = slice(None) if self.rows is None else self.rows[present]
        matrix = sparse.csc_array(matrix) if sparse.issparse(matrix) else matrix
        for span in spans(matrix.shape[1], max(8, _PIECE_CELLS // self.n_samples)):
            chosen = matrix[:, span].toarray()[rows] if sparse.issparse(matrix) else matrix[rows, span]
            piece = np.array(chosen.T, np.float64, order="C")
            if self.offsets is not None:
                piece += self.offsets[present]
            yield span, piece

    def _store_dense(self, matrix: Any, dtype: type) -> Block:
        present, n_features = self.present, matrix.shape[1]
        places = slice(None) if present.all() else np.flatnonzero(present)
        values: np.ndarray = np.zeros((n_features, self.n_samples), dtype)
        shift, gaps, variances = np.zeros(n_features), [], []
        for span, piece in self.pieces(matrix):
            missing = None if np.isfinite(piece.sum(axis=1)).all() else _missing(piece)
            if self.studies is not None:
                variances.append(standardise(piece, self.studies[places], self.studies.max() + 1))
            observed = piece.shape[1]
            if missing is not None:
                feature, sample = np.nonzero(missing)
                gaps.append(np.array([feature + span.start, np.flatnonzero(present)[sample]], np.int32))
                piece[missing], observed = 0, observed - missing.sum(axis=1)
            if self.preprocessing.center:
                shift[span] = piece.sum(axis=1) / np.maximum(observed, 1)
                piece -= shift[span, None]
            if missing is not None:
                piece[missing] = 0
            values[span, places] = piece
        spread = None if self.studies is None else StudySpread(self.studies, np.concatenate(variances))
        if not gaps:
            return Block(values, None, None, shift, present, spread)
        cells = np.concatenate(gaps, axis=1)
        ones = sparse.csr_array((np.ones(cells.shape[1], dtype), tuple(cells)), values.shape)
        return Block(values, ones, None, shift, present, spread)

    def _store_sparse(self, matrix: Any, dtype: type) -> Block:
        given, present = sparse.csc_array(matrix), self.present
        if not given.has_canonical_format:
            given = given.copy()
            given.sum_duplicates()
        # These arrays may be the caller's, and are never changed.
        data = np.require(given.data, dtype, ["C", "W"])
        values = sparse.csc_array((data, given.indices, given.indptr), given.shape)
        values = (values if self.rows is None else values[self.rows[present]]).T
        offsets = None if self.offsets is None else np.where(present, self.offsets, 0)
        spread = None
        if self.studies is not None:
            spread = StudySpread(self.studies, rescale(values, self.studies[present], self.studies.max() + 1))
        if not present.all():
            samples = np.flatnonzero(present).astype(values.indices.dtype)[values.indices]
            values = sparse.csr_array((values.data, samples, values.indptr), (values.shape[0], len(present)))
        missing, gaps = _missing(values.data), None
        if missing.any():
            gaps = sparse.csr_array(
                (missing.astype(dtype), values.indices, values.indptr), values.shape, copy=True
            )
            gaps.eliminate_zeros()
            values.data = values.data.copy()
            values.data[missing] = 0 if offsets is None else -offsets[values.indices[missing]]
        return Block(values, gaps, offsets, np.zeros(values.shape[0]), present, spread)


def within_range(sources: Sequence[Source]) -> Sequence[Source]:
    """The sources, all searched in float64 if a feature's units are too small or large for float32."""
    for source in sources:
        if sparse.issparse(source.matrix):
            matrix = sparse.csc_array(source.matrix)
            peaks = np.fmax.reduceat(np.abs(matrix.data), matrix.indptr[:-1][np.diff(matrix.indptr) > 0])
        else:
            peaks = np.fmax.reduce(np.abs(source.matrix[:: len(source.matrix) // _ROWS_FOR_RANGE + 1]))
        if (np.abs(np.log10(peaks[peaks > 0])) > _FLOAT32_DECADES).any():
            return [replace(each, precision=np.float64) for each in sources]
    return sources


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
