"""A text file or a workbook as a stream of records: a line number, and the row's cells joined by `GAP`.

Rows stay single strings until a whole chunk is split at once, so a table costs the same whether it has
450,000 rows or 450,000 columns.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import chardet
import pyarrow as pa

from sparsomics.io.options import TableOptions
from sparsomics.io.problems import ReadError, needs, readable_as, some

GAP = "\x1f"
COMMENT_MARKS = ("#", "!")
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252"]
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEAD_BYTES = 1 << 20
SNIFFED_CHARACTERS = 100_000

Record: TypeAlias = tuple[int, str]
Records: TypeAlias = Callable[[], Iterator[Record]]


@dataclass(frozen=True)
class TextRecords:
    path: Path
    encoding: str
    separator: str

    def __call__(self) -> Iterator[Record]:
        return _split_lines(_lines(self.path, self.encoding), self.separator)


def open_records(path: Path, options: TableOptions) -> Records:
    """A function that streams the file's records afresh at each call."""
    if path.suffix.lower() in WORKBOOKS and not options.separator:
        return partial(iter, _workbook_records(path, options.sheet))
    encoding = options.encoding or _detect_encoding(path)
    return TextRecords(path, encoding, options.separator or _find_separator(_lines(path, encoding)))


def _detect_encoding(path: Path) -> str:
    with readable_as("a text table"), pa.input_stream(path) as stream:
        head = stream.read(HEAD_BYTES)
    if encoding := chardet.detect(head, max_bytes=HEAD_BYTES, include_encodings=ENCODINGS)["encoding"]:
        return encoding.replace("ascii", "utf-8")  # an accent may come after the head
    raise ReadError(
        "this is not text in UTF-8, UTF-16 or Windows-1252. If it is a text table, set `encoding` (such as "
        "utf-16-le). Otherwise give it its format's extension, such as .gz, .xlsx, .parquet, .rds or .h5ad."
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


def _find_separator(lines: Iterable[str]) -> str:
    """A tab if the rows have one; or else the mark that most lines hold equally often; or else spaces."""
    sample: list[str] = []
    for line in islice((line for line in lines if line.strip() and not line.startswith(COMMENT_MARKS)), 40):
        sample.append(line)
        if len(sample) > 5 and sum(map(len, sample)) > SNIFFED_CHARACTERS:
            break
    sample = re.sub(r'"[^"]*"', "x", "".join(sample)).splitlines()
    rows = sample[len(sample) // 2 :]  # clear of any titles

    def agreeing(mark: str) -> int:
        [(usual, _)] = Counter(row.count(mark) for row in rows).most_common(1)
        return sum(
            max(usual - 1, 1) <= line.count(mark) <= usual for line in sample
        )  # R's header is one short

    marks = [mark for mark in "\t;,| " if 2 * sum(mark in row for row in rows) > len(rows)]
    if not marks or marks[0] == "\t":
        return "\t" if marks else GAP  # without a separator, each line is one cell
    words = rows[-1].split()
    spaced = 2 * sum(bool(re.fullmatch(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?|NA", word)) for word in words) > len(
        words
    )
    return " " if marks == [" "] or (spaced and " " in marks) else max("".join(marks).strip(), key=agreeing)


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
