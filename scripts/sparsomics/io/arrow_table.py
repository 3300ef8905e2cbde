"""Tables whose columns have types: Parquet files and R's data frames. Numbers never pass through text."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from sparsomics.io.numbers import is_text
from sparsomics.io.options import TableOptions
from sparsomics.io.problems import ReadError, readable_as
from sparsomics.io.records import GAP, Record
from sparsomics.io.table import PREVIEW_ROWS, Table

PARQUET = (".parquet", ".pq")
BATCH_CELLS = 4_000_000

# Given columns' positions and a number of rows, those columns in runs of so many rows.
Batches: TypeAlias = Callable[[Sequence[int], int], Iterator[list[pa.Array]]]


class ArrowTable(Table):
    def __init__(self, names: list[str], batches: Batches, options: TableOptions) -> None:
        self._batches, self._width = batches, len(names)
        super().__init__(self._as_records, options, names)

    def _as_records(self) -> Iterator[Record]:
        rows = (row for run in self._batches(range(self._width), PREVIEW_ROWS) for row in _as_text(run))
        return enumerate(map(GAP.join, rows), 1)

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        skip = self._start
        for run in self._batches(columns, min(max(64, BATCH_CELLS // len(columns)), 1 << 17)):
            if len(run[0]) > skip:
                yield [cells[skip:] if _is_number(cells.type) else as_strings(cells[skip:]) for cells in run]
            skip = max(skip - len(run[0]), 0)

    def text(self, columns: Sequence[int]) -> Iterator[list[str]]:
        return (row[: len(columns)] for run in self.batches(columns or [0]) for row in _as_text(run))

    def numbers(self, wanted: np.ndarray, id_column: int | None) -> Iterator[np.ndarray]:
        columns, line = np.flatnonzero(wanted).tolist(), self._start + 1
        for run in self.batches(columns):
            values = np.empty((len(run[0]), len(run)), order="F")
            for place, cells in enumerate(run):
                values[:, place], text = self.notation.parse_column(cells)
                if text.any():
                    row = int(text.argmax())
                    raise self.no_number(f"row {line + row}", columns[place], cells[row].as_py())
            line += len(values)
            yield values


def as_strings(cells: pa.Array) -> pa.Array:
    cells = cells if is_text(cells.type) else cells.cast(pa.string())
    return cells.fill_null("") if cells.null_count else cells


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_floating(kind) or pa.types.is_integer(kind)


def _as_text(run: list[pa.Array]) -> Iterator[list[str]]:
    return map(list, zip(*(as_strings(cells).to_pylist() for cells in run), strict=True))


def table_of_arrays(named: list[tuple[str, pa.Array]], options: TableOptions) -> ArrowTable:
    if not named:
        raise ReadError("the data frame has no column of numbers or text. Check `path` and `modality`.")
    names, arrays = [name for name, _ in named], [cells for _, cells in named]

    def batches(columns: Sequence[int], rows: int) -> Iterator[list[pa.Array]]:
        for start in range(0, len(arrays[0]), rows):
            yield [arrays[at][start : start + rows] for at in columns]

    return ArrowTable(names, batches, options)


def parquet_table(path: Path, options: TableOptions) -> ArrowTable:
    """The index that pandas wrote, if any, comes first."""
    import pyarrow.parquet as pq

    with readable_as("Parquet", pa.ArrowException):
        schema = pq.read_schema(path)
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    stored = sorted(schema.names, key=lambda name: name not in index)
    headings = [re.sub(r"^__index_level_\d+__$", "", name) for name in stored]
    # A RangeIndex is stored as its bounds alone.
    bounds = next((entry for entry in index if isinstance(entry, dict)), None)
    if bounds and (
        bounds["name"] or (bounds["start"], bounds["step"]) != (0, 1) or not _starts_with_ids(schema)
    ):
        stored, headings = [None, *stored], [str(bounds["name"] or ""), *headings]

    def batches(columns: Sequence[int], rows: int) -> Iterator[list[pa.Array]]:
        names, start = [stored[at] for at in columns], 0
        with readable_as("Parquet", pa.ArrowException), pq.ParquetFile(path) as file:
            wanted = list(dict.fromkeys(filter(None, names))) or schema.names[:1]
            for batch in file.iter_batches(rows, columns=wanted, use_threads=False):
                numbers = np.arange(start, start := start + len(batch))
                labels = pa.array(bounds["start"] + bounds["step"] * numbers) if bounds else None
                yield [labels if name is None else batch.column(name) for name in names]

    return ArrowTable(headings, batches, options)


def _starts_with_ids(schema: pa.Schema) -> bool:
    """Whether the first column is text, or whole numbers before columns of other kinds."""
    whole = list(map(pa.types.is_integer, schema.types))
    return not _is_number(schema.types[0]) or (whole[0] and not all(whole))
