"""Work on a samples × features matrix, Fortran-ordered or CSC, in place and without a copy of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = np.ndarray | sparse.csc_array

SPARSE_BELOW = 0.25  # the share of cells that are not zero
SLAB_CELLS = 1 << 17

# Stored cells, with row and column indices that broadcast against them.
Slab: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]
CellFunction: TypeAlias = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def slabs(values: Matrix) -> Iterator[Slab]:
    """Writable views of the stored cells, a few whole columns at a time."""
    n_rows, n_columns = values.shape
    step = max(1, SLAB_CELLS * n_columns // max(1, values.size))
    for start in range(0, n_columns, step):
        columns = np.arange(start, stop := min(start + step, n_columns))
        if isinstance(values, np.ndarray):
            yield values[:, start:stop], np.arange(n_rows)[:, None], columns[None, :]
        else:
            bounds = values.indptr[start : stop + 1]
            stored = slice(bounds[0], bounds[-1])
            yield values.data[stored], values.indices[stored], np.repeat(columns, np.diff(bounds))


def update(values: Matrix, function: CellFunction) -> None:
    for cells, rows, columns in slabs(values):
        cells[...] = function(cells, rows, columns)


def reduce(
    values: Matrix, function: CellFunction, by: str, how: np.ufunc = np.add, start: float = 0
) -> np.ndarray:
    """Combine `function` of the stored cells within each "row" or "column"."""
    axis = ("row", "column").index(by)
    result = np.full(values.shape[axis], start, float)
    for cells, *index in slabs(values):
        terms, where = function(cells, *index), index[axis].ravel()
        if cells.ndim == 2:
            result[where] = how(result[where], how.reduce(terms, axis=1 - axis))
        else:
            how.at(result, where, terms.astype(float, copy=False))
    return result


def observed(cells: np.ndarray) -> np.ndarray:
    """The cells with zero for missing."""
    missing = np.isnan(cells)
    return np.where(missing, 0, cells) if missing.any() else cells


def find_cell(values: Matrix, test: Callable[[np.ndarray], np.ndarray]) -> tuple[int, int, float]:
    """The row, column and value of the first stored cell that passes `test`. There must be one."""
    cells, rows, columns = next(slab for slab in slabs(values) if test(slab[0]).any())
    first = tuple(np.argwhere(test(cells))[0])
    rows, columns = np.broadcast_arrays(rows, columns)
    return int(rows[first]), int(columns[first]), float(cells[first])


def column_range(values: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest observed value of each column; inf and -inf if there is none."""
    low = reduce(values, lambda cells, *_: cells, "column", np.fmin, np.inf)
    high = reduce(values, lambda cells, *_: cells, "column", np.fmax, -np.inf)
    if not isinstance(values, np.ndarray):
        has_zero = np.diff(values.indptr) < values.shape[0]
        low[has_zero], high[has_zero] = np.minimum(low[has_zero], 0), np.maximum(high[has_zero], 0)
    return low, high


def subset(values: Matrix, rows: np.ndarray, columns: np.ndarray) -> Matrix:
    """The rows and columns in two masks. A dense matrix is packed into its own memory, and so spoilt."""
    if rows.all() and columns.all():
        return values
    if not isinstance(values, np.ndarray):
        return values[:, columns] if rows.all() else values[:, columns][rows]
    memory, end = values.reshape(-1, order="F"), 0
    for cells, _, index in slabs(values):
        kept = cells.T[columns[index[0]]].compress(rows, 1).ravel()
        memory[end : end + kept.size] = kept
        end += kept.size
    return memory[:end].reshape((rows.sum(), columns.sum()), order="F")


def stored_as(values: Matrix, as_sparse: bool) -> Matrix:
    if not isinstance(values, np.ndarray):
        return values if as_sparse else values.toarray(order="F")
    if not as_sparse:
        return values
    return sparse.hstack([sparse.csc_array(cells) for cells, _, _ in slabs(values)], format="csc")


@dataclass(frozen=True)
class Summary:
    """What a block's values are like. `totals` and `missing` have an entry for each sample."""

    low: float
    high: float
    least_positive: float
    fractions: int  # counted only if no value is negative
    cells: int
    zeros: int
    totals: np.ndarray
    missing: np.ndarray

    @classmethod
    def of(cls, values: Matrix) -> Self:
        size = values.shape[0] * values.shape[1]
        zeros = size - values.size
        low, high = (0.0, 0.0) if zeros else (np.inf, -np.inf)
        least, fractions = np.inf, 0
        for cells, _, _ in slabs(values):
            low, high = np.fmin.reduce(cells, None, initial=low), np.fmax.reduce(cells, None, initial=high)
            zeros += np.count_nonzero(cells == 0)
            if low >= 0:
                least = np.where(cells > 0, cells, np.inf).min(initial=least)
                fractions += int(np.count_nonzero(np.floor(cells) < cells))
        with np.errstate(invalid="ignore", over="ignore"):
            totals = reduce(values, lambda cells, *_: observed(cells), "row")
        missing = reduce(values, lambda cells, *_: np.isnan(cells), "row")
        return cls(float(low), float(high), float(least), int(fractions), size, int(zeros), totals, missing)

    @property
    def whole(self) -> bool:
        """Whether all values are whole numbers from zero up."""
        return self.low >= 0 and not self.fractions

    @property
    def mean(self) -> float:
        return float(self.totals.sum() / max(1, self.cells - self.missing.sum()))
