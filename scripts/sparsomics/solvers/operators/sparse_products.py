"""Products of a CSR matrix with a few vectors, for which SciPy's general loops and their copies cost most.

The vectors lie side by side, in lanes, so that each stored value takes one vector instruction.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from scipy import sparse

from sparsomics.solvers.compiled import kernel

LANES = 16
_CACHE_LINE = 64


def compressed(matrix: sparse.csr_array | None) -> tuple[np.ndarray, np.ndarray]:
    """The row starts and column indices, as kernels take them."""
    # Unsigned indices spare the kernels a check for negative ones. To numba, read-only is another type.
    if matrix is None:
        return np.empty(0, np.int64), np.empty(0, np.uint32)
    return matrix.indptr.astype(np.int64), np.require(matrix.indices, np.int32, "W").view(np.uint32)


def lane_products(vectors: np.ndarray, matrix: sparse.csr_array, *, transposed: bool) -> np.ndarray:
    """At most `LANES` vectors times the matrix or its transpose, in the matrix's precision."""
    by_row, by_column = (_lanes(length, matrix.dtype) for length in matrix.shape)
    given, result = (by_column, by_row) if transposed else (by_row, by_column)
    given[:, : len(vectors)] = vectors.T
    _products(*compressed(matrix), matrix.data, by_row, by_column, transposed)
    return np.ascontiguousarray(result.T[: len(vectors)])


def row_moments(matrix: sparse.csr_array, vectors: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """`vectors @ matrix.T` and `rows @ (matrix**2).T` in float64, with no copy of the matrix."""
    weights = np.ascontiguousarray(np.vstack([vectors, rows]), np.float64)
    moments = np.empty((len(weights), matrix.shape[0]))
    _moments(*compressed(matrix), matrix.data, weights, len(vectors), moments)
    return moments[: len(vectors)], moments[len(vectors) :]


def _lanes(length: int, dtype: np.dtype) -> np.ndarray:
    spare = np.zeros((length + 1) * LANES, dtype)
    start = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[start : start + length * LANES].reshape(length, LANES)


@intrinsic
def _one_row(_: Any, indices: Any, values: Any, of_row: Any, by_column: Any, gathers: Any) -> Any:
    """For each i, of_row += values[i]·by_column[indices[i]] if it `gathers`, else the other way round.

    numba's own loops would not keep the lanes in a vector register.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        where, factors, row, columns = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args[:4], arguments, strict=False)
        )
        vector, integer = ir.VectorType(factors.data.type.pointee, LANES), ir.IntType(32)
        place, places = (builder.bitcast(array.data, vector.as_pointer()) for array in (row, columns))
        held = cgutils.alloca_once_value(builder, builder.load(place, align=4))
        with builder.if_else(arguments[4]) as branches:
            for branch, order in zip(branches, (1, -1), strict=True):
                with branch, cgutils.for_range(builder, where.nitems) as loop:
                    index, factor = (
                        builder.load(builder.gep(a.data, [loop.index])) for a in (where, factors)
                    )
                    column = builder.gep(places, [builder.zext(index, loop.index.type)])
                    first = builder.insert_element(vector(None), factor, integer(0))
                    spread = builder.shuffle_vector(first, first, ir.VectorType(integer, LANES)(None))
                    source, target = (column, held)[::order]
                    term = builder.fmul(spread, builder.load(source, align=4))
                    builder.store(builder.fadd(builder.load(target, align=4), term), target, align=4)
        builder.store(builder.load(held), place, align=4)
        return context.get_dummy_value()

    return types.void(indices, values, of_row, by_column, gathers), generate


@kernel
def _products(
    starts: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    by_row: np.ndarray,
    by_column: np.ndarray,
    gathers: bool,
) -> None:
    for row in range(len(by_row)):
        where, cells = indices[starts[row] : starts[row + 1]], values[starts[row] : starts[row + 1]]
        _one_row(where, cells, by_row[row], by_column, gathers)  # type: ignore[call-arg]


@kernel
def _moments(
    starts: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    n_plain: int,
    out: np.ndarray,
) -> None:
    for row in range(out.shape[1]):
        where, cells = indices[starts[row] : starts[row + 1]], values[starts[row] : starts[row + 1]]
        for k in range(len(weights)):
            total, factors = 0.0, weights[k]
            for i in range(len(cells)):
                cell = np.float64(cells[i])
                total += factors[where[i]] * (cell if k < n_plain else cell * cell)
            out[k, row] = total
