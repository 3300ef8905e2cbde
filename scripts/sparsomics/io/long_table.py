"""Tables with a row for each sample and feature.

The file is parsed once. Its values wait in a temporary file until their places are known, so that nothing as
large as the matrix is held beside it.
"""

import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparsomics.io.arrow_table import as_strings
from sparsomics.io.layout import Cells, Layout
from sparsomics.io.limits import check_size
from sparsomics.io.problems import ReadError
from sparsomics.io.table import Table
from sparsomics.wording import counted

SPOOLED_BYTES = 1 << 24
RUN_ROWS = 1 << 18


class Names:
    """The distinct cells of a column in order of appearance, each with its first cell in other columns."""

    def __init__(self, column: int, described: Sequence[int]) -> None:
        self.column, self._known = column, pa.array([], pa.string())
        self.described: dict[int, list[str]] = {at: [] for at in described}

    def __len__(self) -> int:
        return len(self._known)

    def as_list(self) -> list[str]:
        return self._known.to_pylist()

    def number(self, run: dict[int, pa.Array]) -> np.ndarray:
        coded = as_strings(run[self.column]).dictionary_encode()
        distinct, which = coded.dictionary.cast(pa.string()), coded.indices.to_numpy()
        numbers = pc.index_in(distinct, self._known).fill_null(-1).to_numpy().copy()
        if (new := np.flatnonzero(numbers < 0)).size:
            numbers[new] = len(self) + np.arange(len(new))
            self._known = pa.concat_arrays([self._known, distinct.take(new)])
            for at, cells in self.described.items():
                cells += as_strings(run[at].take(np.unique(which, return_index=True)[1][new])).to_pylist()
        return numbers[which]


def pivot(
    path: Path,
    table: Table,
    samples: Names,
    features: Names,
    value_column: int,
    convert: Callable[[pa.Array], np.ndarray] | None = None,
) -> tuple[Layout, int]:
    """The table with samples in rows and gaps for what it does not list, and its number of rows.

    `convert` makes numbers of a column of words.
    """
    columns = list({samples.column, features.column, value_column, *samples.described, *features.described})
    spool = SpooledTemporaryFile(SPOOLED_BYTES)  # noqa: SIM115 (it lives as long as the layout)
    sizes, skipped = [], 0
    for run in _runs(table, columns, lambda: max(RUN_ROWS, 4 * (len(samples) + len(features)))):
        # A row that names no sample or no feature is a total, a unit or a rule across the table.
        named = pc.and_(*(pc.not_equal(as_strings(run[names.column]), "") for names in (samples, features)))
        if named.false_count:
            run, skipped = {at: cells.filter(named) for at, cells in run.items()}, skipped + named.false_count
        rows, places = samples.number(run), features.number(run)
        check_size(len(samples), len(features))
        cells = run[value_column]
        values = convert(cells) if convert else _numbers(table, cells, value_column, run[samples.column])
        spool.writelines([rows.data, places.data, values.data])
        sizes.append(len(values))
    pa.default_memory_pool().release_unused()  # the parser's buffers, before the matrix is made
    if not sum(sizes):
        raise ReadError("the table has a header and no rows. Check `path`.")

    def chunks() -> Iterator[Cells]:
        spool.seek(0)
        for size in sizes:
            yield Cells(
                *(
                    np.frombuffer(spool.read(size * kind().nbytes), kind)
                    for kind in (np.int32, np.int32, np.float64)
                )
            )

    weakref.finalize(chunks, spool.close)
    annotation = {table.columns[at]: cells for at, cells in features.described.items()}
    layout = Layout(path, samples.as_list(), features.as_list(), "rows", chunks, annotation, np.nan)
    if skipped:
        layout.notes.append(f"Skipped {counted(skipped, 'row')} without a sample or a feature.")
    return layout, sum(sizes)


def _runs(table: Table, columns: list[int], least_rows: Callable[[], int]) -> Iterator[dict[int, pa.Array]]:
    """Each run is looked up among all the names so far, so runs grow with them."""
    batches = table.batches(columns) if table.preview else iter(())
    for first in batches:
        waiting, rows = [first], len(first[0])
        while rows < least_rows() and (batch := next(batches, None)):
            waiting.append(batch)
            rows += len(batch[0])
        yield dict(zip(columns, map(pa.concat_arrays, zip(*waiting, strict=True)), strict=True))


def _numbers(table: Table, cells: pa.Array, column: int, samples: pa.Array) -> np.ndarray:
    values, text = table.notation.parse_column(cells)
    if text.any():
        row = int(text.argmax())
        raise table.no_number(f"a row of {samples[row].as_py()!r}", column, cells[row].as_py())
    return values
