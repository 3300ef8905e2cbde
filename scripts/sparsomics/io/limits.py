"""Limits on the size of one block, checked from headers and estimates before any value is read."""

import psutil

from sparsomics.io.problems import ReadError

MAX_NAMES = 10_000_000
MAX_VALUES = 2_000_000_000  # keeps sparse indices within 32 bits
MAX_TABLE_CELLS = 20_000_000_000  # zeros included: each has to be parsed
DENSE_BYTES = 9  # a float64 and working space
SPARSE_BYTES = 40  # coordinates and the compressed matrix, side by side while it is built
COPIES = 4  # the unpacked bytes, the parser's view of them, its arrays, and the block
PARSED_GROWTH = 5  # of text that becomes Python objects, beyond those copies


def check_size(rows: int, columns: int, nonzero: float | None = None) -> None:
    """Refuse a block that is too large. Give `nonzero` if zeros will not be stored."""
    values = rows * columns if nonzero is None else nonzero
    needed = values * (DENSE_BYTES if nonzero is None else SPARSE_BYTES)
    memory = psutil.virtual_memory().total
    if max(rows, columns) > MAX_NAMES:
        limit = f"The limit is {MAX_NAMES:,} samples or features"
    elif values > MAX_VALUES:
        limit = f"The limit is {MAX_VALUES:,} stored values"
    elif needed > memory:
        limit = f"This machine has {memory / 1e9:,.1f} GB"
    else:
        return
    raise ReadError(
        f"about {rows:,} × {columns:,} is too large: {values:,.0f} stored values would need "
        f"{needed / 1e9:,.1f} GB of memory. {limit}. Keep fewer features or samples."
    )


def check_unpacked(size: int) -> None:
    """Refuse a file that must be parsed whole, once `size` bytes of it would not fit beside their copies."""
    if COPIES * size > (memory := psutil.virtual_memory().total):
        raise ReadError(
            f"the file is too large: reading it would need over {COPIES * size / 1e9:,.1f} GB of "
            f"memory. This machine has {memory / 1e9:,.1f} GB. Save each block apart, or as h5ad."
        )


def check_table_size(rows: int, columns: int, nonzero: float | None) -> None:
    check_size(rows, columns, nonzero)
    if rows * columns > MAX_TABLE_CELLS:
        raise ReadError(
            f"about {rows:,} × {columns:,} is too large for a table, whose limit is "
            f"{MAX_TABLE_CELLS:,} cells. Save it in a sparse format (h5ad or mtx)."
        )
