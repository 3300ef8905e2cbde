"""Reading a block's values from its files straight into their sorted places."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics.cohort.plan import BlockPlan
from sparsomics.io.layout import Cells
from sparsomics.io.limits import check_size
from sparsomics.io.matrix import SPARSE_BELOW, Matrix, stored_as, update
from sparsomics.io.numbers import Notation
from sparsomics.io.problems import ReadError, concerning


def read_values(plan: BlockPlan) -> tuple[Matrix, bool]:
    """The samples × features matrix, and whether the file stores it sparsely.

    Cells that are not zero are collected until, if ever, the block proves to be dense.
    """
    shape = (len(plan.samples), len(plan.features))
    if plan.layouts[0].unlisted_value is not None:
        return _with_codes(_from_cells(plan), plan), False
    dense, sparse_file, seen, nonzero = None, False, 0, 0
    entries: list[tuple[np.ndarray, ...]] = []
    for chunk, samples, features in _placed_chunks(plan):
        sparse_file |= sparse.issparse(chunk)
        if dense is None and not sparse_file:
            seen, nonzero = seen + chunk.size, nonzero + int(np.count_nonzero(chunk != 0))
            if nonzero >= SPARSE_BELOW * seen:
                check_size(*shape)
                dense = np.zeros(shape, order="F")
        if dense is None or sparse_file:
            entries.append(_nonzero_cells(chunk, samples, features))
        else:
            _fill(dense, chunk, samples, features)
    if dense is not None:
        for data, rows, columns in entries:
            dense[rows, columns] = data
        return _with_codes(dense, plan), False
    return _with_codes(_compressed(entries, shape), plan), sparse_file


def _from_cells(plan: BlockPlan) -> np.ndarray:
    """The matrix of a long table. A pair may repeat with one value, as a protein does for its peptides."""
    n, p = len(plan.samples), len(plan.features)
    check_size(n, p)
    flat, listed = np.full(n * p, np.nan), 0
    for places, values in _placed_cells(plan):
        flat[places] = values + 0.0
        listed += len(places)
    if listed > flat.size - np.count_nonzero(np.isnan(flat)):
        for places, values in _placed_cells(plan):
            if (differing := np.flatnonzero(flat[places] != values)).size:
                place, value = places[differing[0]], values[differing[0]]
                raise ReadError(
                    f"sample {plan.samples[place % n]!r} has two values for {plan.features[place // n]!r}: "
                    f"{value:g} and {flat[place]:g}. Choose other columns under `long`, give each sample its "
                    "own id, or list it under `exclude_samples`."
                )
    if plan.layouts[0].unlisted_value == 0:
        np.nan_to_num(flat, copy=False, posinf=np.inf, neginf=-np.inf)
    return flat.reshape((n, p), order="F")


def _placed_cells(plan: BlockPlan) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The values that are kept, and their places among the cells of the matrix, column by column."""
    for layout, (samples, features) in zip(plan.layouts, plan.places, strict=True):
        cells: Cells
        for cells in layout.chunks():
            first, second = cells[:2] if layout.samples_in == "rows" else cells[1::-1]
            rows, columns = samples.take(first), features.take(second)
            places = columns * np.int64(len(plan.samples)) + rows
            kept = (rows >= 0) & (columns >= 0) & ~np.isnan(cells.values)
            yield (places, cells.values) if kept.all() else (places[kept], cells.values[kept])


def _compressed(entries: list[tuple[np.ndarray, ...]], shape: tuple[int, int]) -> sparse.csc_array:
    """Empties `entries`. Each part is freed once copied, and the values widen last, to spare memory."""
    parts = list(zip(*entries, strict=True))
    entries.clear()
    data, rows, columns = (np.concatenate(parts.pop(0)) for _ in range(3))
    values = sparse.csc_array((data, (rows, columns)), shape=shape)
    del data, rows, columns
    values.data = values.data.astype(float, copy=False)
    return values


def _nonzero_cells(chunk: Any, samples: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, ...]:
    cells = sparse.coo_array(chunk)
    rows, columns = samples[cells.row], features[cells.col]
    kept = (rows >= 0) & (columns >= 0) & (cells.data != 0)
    return cells.data[kept], rows[kept], columns[kept]


def _fill(dense: np.ndarray, chunk: np.ndarray, samples: np.ndarray, features: np.ndarray) -> None:
    if min(samples.min(), features.min()) < 0:
        chunk = chunk[np.ix_(samples >= 0, features >= 0)]
        samples, features = samples[samples >= 0], features[features >= 0]
    chunk = chunk + 0.0  # -0.0 would change the digest
    if len(samples) == len(dense):  # whole columns are copied far faster than scattered cells
        dense.T[features] = chunk.T[:, np.argsort(samples)]
    else:
        dense[samples[:, None], features] = chunk


def _placed_chunks(plan: BlockPlan) -> Iterator[tuple[Any, np.ndarray, np.ndarray]]:
    """Chunks as samples × features, with the places of their samples and features."""
    for layout, (samples, features) in zip(plan.layouts, plan.places, strict=True):
        start = 0
        with concerning(layout.path):
            for chunk in layout.chunks():
                run = slice(start, start := start + chunk.shape[0])
                yield (
                    (chunk, samples[run], features)
                    if layout.samples_in == "rows"
                    else (chunk.T, samples, features[run])
                )


def _with_codes(values: Matrix, plan: BlockPlan) -> Matrix:
    """Apply the numeric `missing_values`."""
    codes = Notation.of([], plan.options).numeric_codes
    if codes:
        if 0 in codes:
            check_size(*values.shape)
            values = stored_as(values, as_sparse=False)
        update(values, lambda cells, *_: np.where(np.isin(cells, codes), np.nan, cells))
    return values
