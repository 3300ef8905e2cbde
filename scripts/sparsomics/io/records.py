"""Any table file as a stream of records: a line number, and the row's cells joined by `GAP`.

Rows stay single strings until a whole chunk is split at once, so a table costs the same whether it has
450,000 rows or 450,000 columns.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import chardet
import clevercsv
import pyarrow as pa

from sparsomics.io.options import TableOptions
from sparsomics.io.problems import ReadError, needs, readable_as, some

GAP = "\x1f"
COMMENT_MARKS = ("#", "!")
SEPARATORS = "\t;|, "
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252"]
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
HEAD_BYTES = 1 << 20
SNIFFED_CHARACTERS = 4_000  # of each line

Record: TypeAlias = tuple[int, str]
Records: TypeAlias = Callable[[], Iterator[Record]]


def open_records(path: Path, options: TableOptions) -> Records:
    """A function that streams the file's records afresh at each call."""
    if path.suffix.lower() in WORKBOOKS and not options.separator:
        return partial(iter, _workbook_records(path, options.sheet))
    if path.suffix.lower() in PARQUET:
        return partial(_parquet_records, path)
    encoding = options.encoding or _detect_encoding(path)
    separator = options.separator or _sniff_separator(_lines(path, encoding))
    return lambda: _split_lines(_lines(path, encoding), separator)


def _detect_encoding(path: Path) -> str:
    with readable_as("a text table"), pa.input_stream(path) as stream:
        head = stream.read(HEAD_BYTES)
    if encoding := chardet.detect(head, max_bytes=HEAD_BYTES, include_encodings=ENCODINGS)["encoding"]:
        return encoding.replace("ascii", "utf-8")  # an accent may come after the head
    raise ReadError(
        "this is not text in UTF-8, UTF-16 or Windows-1252. If it is a text table, set `encoding` (such as "
        "utf-16-le). Otherwise give it its format's extension (.gz, .xlsx, .parquet, .h5ad, .h5mu, .h5), "
        "unpack it (.zip, .xz), or export a table from it (.rds)."
    )


def _lines(path: Path, encoding: str) -> Iterator[str]:
    with readable_as(f"{encoding} text", LookupError), closing(pa.input_stream(path)) as stream:
        try:
            text = io.TextIOWrapper(io.BufferedReader(stream, HEAD_BYTES), encoding)
            yield text.readline().removeprefix("\ufeff")
            yield from text
        except UnicodeDecodeError as error:
            cause = f"the byte {error.object[error.start]:#x} is not {encoding} text."
            raise needs(cause, ", or whichever the file was saved in", encoding="cp1252") from None


def _sniff_separator(lines: Iterable[str]) -> str:
    # Few lines of a wide table: cut short, many would hold unequal numbers of cells.
    sample = ""
    for line in islice((line for line in lines if line.strip() and not line.startswith(COMMENT_MARKS)), 40):
        if len(sample) < 3 * SNIFFED_CHARACTERS:
            sample += line.removesuffix("\n")[:SNIFFED_CHARACTERS] + "\n"
    with readable_as("a text table", clevercsv.Error):
        dialect = clevercsv.Sniffer().sniff(sample, SEPARATORS)
    return (dialect and dialect.delimiter) or GAP  # without a separator, each line is one cell


def _split_lines(lines: Iterator[str], separator: str) -> Iterator[Record]:
    def join(text: str) -> str:
        return GAP.join(text.split()) if separator == " " else text.removesuffix("\n").replace(separator, GAP)

    number = 0
    for line in lines:
        number += 1
        last_quote = line.rfind('"')
        if last_quote < 0 or (line.startswith(COMMENT_MARKS) and line.count('"') % 2):
            yield number, join(line)
            continue
        # R quotes just the names: the slower quote-aware parser is spared the numbers after them.
        cut = line.find(separator, last_quote)
        whole = cut < 0 or line.count('"') % 2 == 1 or '"' + separator not in line[last_quote:]
        quoted, rest = (line, "") if whole else (line[:cut], line[cut + 1 :])
        reader = csv.reader(chain([quoted], lines), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            if reader.line_num > 1 or line.count('"') % 2:
                raise ReadError(
                    f"line {number} opens a quote that never closes. Remove or double it."
                ) from None
            yield number, join(line)  # quotes that are part of a name
            continue
        yield number, GAP.join(cells if whole else [*cells, join(rest)])
        number += reader.line_num - 1


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with readable_as("an Excel workbook"), CalamineWorkbook.from_path(path) as book:
            yield book
    except CalamineError as error:
        raise needs(
            f"this cannot be read as an Excel workbook ({error}). Check that it is complete.",
            " if it is text under Excel's extension, as sequencing services often send",
            separator="\t",
        ) from error


def sheet_names(path: Path) -> list[str]:
    """The sheets that hold a table. There are none in a file that is not a workbook."""
    if path.suffix.lower() not in WORKBOOKS:
        return []
    with _workbook(path) as book:
        return [name for name in book.sheet_names if book.get_sheet_by_name(name).width > 1]


def _workbook_records(path: Path, sheet: str | None) -> list[Record]:
    with _workbook(path) as book:
        names = book.sheet_names
        if sheet is not None and sheet not in names:
            raise ReadError(f"there is no sheet {sheet!r}. Set `sheet` to one of {some(names, 20)}.")
        sheets = {name: book.get_sheet_by_name(name) for name in (names if sheet is None else [sheet])}
        filled = {name: cells for name, cells in sheets.items() if cells.width > 1} or sheets
        largest = max(filled, key=lambda name: filled[name].width * filled[name].height)
        if len(filled) > 1:
            raise needs(f"several sheets hold data: {some(filled, 20)}.", " or another", sheet=largest)
        rows = filled[largest].to_python(skip_empty_area=False)
        merged = [] if path.suffix.lower() == ".ods" else filled[largest].merged_cell_ranges
    # A cell merged down a column, such as a patient over their visits, holds for each of its rows.
    for (top, left), (bottom, right) in merged or ():
        if left == right and rows and left < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return [(number, GAP.join(map(_cell_text, row))) for number, row in enumerate(rows, 1)]


def _cell_text(cell: Any) -> str:
    # Excel holds an id typed as 17 as the float 17.0.
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    with readable_as("Parquet", pa.ArrowException), pq.ParquetFile(path) as file:
        names = file.schema_arrow.names
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        order = sorted(range(len(names)), key=lambda column: names[column] not in index)
        yield 1, GAP.join(re.sub(r"^__index_level_\d+__$", "", names[column]) for column in order)
        number = 2
        for batch in file.iter_batches(max(64, 4_000_000 // len(names)), use_threads=False):
            columns = [batch.column(column).cast(pa.large_string()) for column in order]
            rows = pc.binary_join_element_wise(
                *columns, pa.scalar(GAP, pa.large_string()), null_handling="replace"
            )
            yield from enumerate(rows.to_pylist(), number)
            number += len(rows)
