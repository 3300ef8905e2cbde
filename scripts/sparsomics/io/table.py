"""The table inside a file: its header, found among titles and comments, and its rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median_high

import numpy as np
import pyarrow as pa

from sparsomics.io.layout import Columns
from sparsomics.io.numbers import MISSING_LIKE, NUMBER_LIKE, Notation
from sparsomics.io.options import TableOptions
from sparsomics.io.problems import ReadError, needs, readable_as, setting, some
from sparsomics.io.records import COMMENT_MARKS, GAP, Record, Records, TextRecords

PREVIEW_ROWS = 200
PREVIEW_CHARACTERS = 500_000
CHUNK_CHARACTERS = 1 << 20
_BLANK = GAP + " \xa0"


class Table:
    """`columns` are the names in the header, `titles` the records above it and `preview` the first rows.

    Given a `header`, all the records are rows.
    """

    def __init__(self, records: Records, options: TableOptions, header: list[str] | None = None) -> None:
        self.records, self._options = records, options
        self.pad_rows = True
        self.stray_lines: dict[int, str] = {}
        self.titles: list[str] = []
        self.columns, self.header_line, self._spaced = header or [], 0, False
        head = _head(record for record in records() if record[1].strip(_BLANK))
        if header is None:
            head = self._take_header(head)
        self._start = self.header_line
        self._look_at(self._fit(iter(head)))

    def _take_header(self, head: list[Record]) -> list[Record]:
        """Find the header in `head`, and return the records under it."""
        if not head:
            raise ReadError("the file is empty. Check `path`.")
        line = self._options.header_line
        at = _find_header(head) if line is None else _header_at(head, line)
        self.titles = [text for _, text in head[: max(at, 0)]]
        self.header_line, header = head[at] if at >= 0 else (0, "")
        body = [text for _, text in head[at + 1 :] if not text.startswith(COMMENT_MARKS)]
        width = median_high(map(_extent, body)) if body else 0
        self.columns = header.split(GAP) if at >= 0 else [str(number + 1) for number in range(width)]
        # "a, b, c": the space belongs to the separator.
        self._spaced = 0 < header.count(GAP) == header.count(GAP + " ")
        if self._spaced:
            self.columns = [name.strip() for name in self.columns]
        if self.columns[0].strip() and _lacks_corner(header, body):
            self.columns = ["", *self.columns[: _extent(header)]]
        return head[at + 1 :]

    def take_rows(self, count: int) -> list[list[str]]:
        """The cells of the next `count` rows, which are then no part of the table."""
        taken = list(islice(self.rows(), count))
        if taken:
            self._start = taken[-1][0]
            self._look_at(self.rows())
        return [record.split(GAP) for _, record in taken]

    def _look_at(self, rows: Iterator[Record]) -> None:
        self.preview = _head(rows)
        self.notation = Notation.of([text for _, text in self.preview], self._options)

    def rows(self) -> Iterator[Record]:
        """The rows under the header, each with one cell a column."""
        return self._fit(record for record in self.records() if record[0] > self._start)

    def _fit(self, records: Iterator[Record]) -> Iterator[Record]:
        width = len(self.columns)
        for line, text in records:
            cells = text.count(GAP) + 1
            filled = text.rstrip(_BLANK)
            if not filled:
                continue
            if text.startswith(COMMENT_MARKS) and (cells < width or GAP not in filled or text[:4] == "#q2:"):
                continue
            if cells == 1 and width > 2:
                self.stray_lines[line] = text
                continue
            if cells > width and (cells := _extent(text)) > width:
                raise ReadError(
                    f"line {line} has {cells:,} cells, but the header on line {self.header_line} "
                    f"has {width:,}. Quote any name that holds the separator, or set `separator` "
                    "or `header_line`."
                )
            if cells != width and text.count(GAP) + 1 < _named(self.columns) and not self.pad_rows:
                raise needs(
                    f"line {line} has {cells:,} cells, but the header has {width:,}.",
                    " if rows leave out their last, missing values; otherwise the file is damaged",
                    pad_rows=True,
                )
            if cells != width or len(filled) < len(text):
                text = filled + GAP * (width - 1 - filled.count(GAP))
            yield line, text.replace(GAP + " ", GAP) if self._spaced else text

    def text(self, columns: Sequence[int]) -> Iterator[list[str]]:
        """The given cells of each row, as written."""
        last = max(columns, default=0)
        for _, record in self.rows():
            cells = record.split(GAP, last + 1)
            yield [cells[column] for column in columns]

    def read_columns(self) -> Columns:
        """Every column as written, for a table that is small or narrow."""
        rows = [record.split(GAP) for _, record in self.rows()]
        return Columns(self.columns, [[row[column] for row in rows] for column in range(len(self.columns))])

    def batches(self, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        """A few different columns of a table with very many rows, a run of rows at a time."""
        source = self.records
        if isinstance(source, TextRecords) and source.separator != " " and not self._spaced:
            yield from self._csv_batches(source, columns)
            return
        rows = self.text(columns)
        while run := list(islice(rows, 50_000)):
            yield [pa.array(cells, pa.string()) for cells in zip(*run, strict=True)]

    def _csv_batches(self, source: TextRecords, columns: Sequence[int]) -> Iterator[list[pa.Array]]:
        from pyarrow import csv

        def on_misfit(row: csv.InvalidRow) -> str:
            no_row = row.actual_columns == 1 or not row.text.strip(source.separator + " ")
            return "skip" if no_row or row.text.startswith(COMMENT_MARKS) else "error"

        # Rows may end in more separators than the header does.
        first = next(text for line, text in source() if line == self.preview[0][0])
        names, wanted = list(map(str, range(first.count(GAP) + 1))), list(map(str, columns))
        reading = csv.ReadOptions(
            use_threads=False, skip_rows=self._start, column_names=names, encoding=source.encoding
        )
        parsing = csv.ParseOptions(delimiter=source.separator, invalid_row_handler=on_misfit)
        converting = csv.ConvertOptions(
            include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())
        )
        with (
            readable_as("a table", pa.ArrowException),
            csv.open_csv(source.path, reading, parsing, converting) as file,
        ):
            yield from (batch.columns for batch in file)

    def numbers(self, wanted: np.ndarray, id_column: int | None) -> Iterator[np.ndarray]:
        """The columns in the mask `wanted`, a run of rows at a time. `id_column` names a row in messages."""
        chunk: list[Record] = []
        size = 0
        for record in self.rows():
            chunk.append(record)
            size += len(record[1])
            if size >= CHUNK_CHARACTERS:
                yield self._parse(chunk, wanted, id_column)
                chunk, size = [], 0
        if chunk:
            yield self._parse(chunk, wanted, id_column)

    def _parse(self, chunk: list[Record], wanted: np.ndarray, id_column: int | None) -> np.ndarray:
        values, text = self.notation.parse([record for _, record in chunk], wanted)
        if text.any():
            row, place = np.argwhere(text)[0]
            (line, record), at = chunk[row], np.flatnonzero(wanted)[place]
            cells = record.split(GAP)
            where = f"line {line}" if id_column is None else f"line {line} ({some([cells[id_column]])})"
            raise self.no_number(where, at, cells[at])
        return values

    def no_number(self, where: str, column: int, cell: str) -> ReadError:
        cell = cell.strip()
        cause = f"{where}, column {self.columns[column]!r}, holds {some([cell])}"
        if re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", cell):
            return ReadError(
                f"{cause}, which could be a decimal or thousands. "
                f"Set {setting('decimal', ',')} or {setting('decimal', '.')}, whichever is the decimal mark."
            )
        cause += ", which is not a number."
        if NUMBER_LIKE.fullmatch(cell) and self.notation.other_mark in cell:
            mark = self.notation.decimal
            return ReadError(
                f"{cause} The decimal mark was taken to be {mark!r}. Correct the cell, or set `decimal`."
            )
        codes = [*(self._options.missing_values or ()), cell]
        return ReadError(
            f"{cause} Correct it; or set {setting('missing_values', codes)} if it means missing; "
            "or list the column under `annotation_columns` if it holds no measurements.",
            **({"missing_values": codes} if MISSING_LIKE.fullmatch(cell) else {}),
        )


def _head(records: Iterator[Record]) -> list[Record]:
    head, rows, characters = [], 0, 0
    for line, text in records:
        head.append((line, text))
        rows += not text.startswith(COMMENT_MARKS)
        characters += min(len(text), PREVIEW_CHARACTERS // 4) * (rows > 0)
        if rows >= PREVIEW_ROWS or characters >= PREVIEW_CHARACTERS:
            break
    return head


def _extent(record: str) -> int:
    return record.rstrip(_BLANK).count(GAP) + 1


def _named(columns: list[str]) -> int:
    """The number of columns up to the last that has a name."""
    return next((count for count in range(len(columns), 0, -1) if columns[count - 1].strip()), 0)


def _filled(record: str) -> list[str]:
    return [cell for cell in record.split(GAP) if cell.strip()]


def _lacks_corner(header: str, body: list[str]) -> bool:
    """R's write.table names no column for the row names, so its rows are one cell longer."""
    names = _extent(header)
    longer = [text for text in body if _extent(text) == names + 1]
    return (
        bool(longer)
        and 2 * sum(text.count(GAP) >= names for text in body) > len(body)
        and (header.count(GAP) < names or 2 * len(longer) > len(body))
    )


def _header_at(head: list[Record], line: int) -> int:
    lines = [0, *(number for number, _ in head)]
    if line not in lines:
        raise ReadError(f"`header_line` is {line}, but that line is empty or too far down. Count from 1.")
    return lines.index(line) - 1


def _find_header(head: list[Record]) -> int:
    """The first record that is about as full as the rows at the end of `head`."""
    plain = [at for at, (_, text) in enumerate(head) if not text.startswith(COMMENT_MARKS)]
    if not plain:
        return 0
    width = median_high(head[at][1].strip(_BLANK).count(GAP) + 1 for at in plain[len(plain) // 2 :])
    for at in plain:
        cells = _filled(head[at][1])
        named = not all(map(NUMBER_LIKE.fullmatch, cells))
        cornerless = len(cells) == width - 1 and (width > 2 or head[at][1].startswith(GAP))
        if len(cells) >= width or cornerless or (named and len(cells) > 0.6 * width):
            return at - 1 if _commented_header(head[max(at - 2, 0) : at], cells, width) else at
    return plain[0]


def _commented_header(above: list[Record], first_row: list[str], width: int) -> bool:
    """Whether the line above is a header that starts with #, as QIIME's and numpy.savetxt's do."""
    full = [text.startswith("#") and len(_filled(text)) == width > 1 for _, text in above]
    if full[-1:] != [True] or full[:-1] == [True]:  # cBioPortal has several such lines, then a header
        return False
    return bool(re.match(r"#\w", above[-1][1])) or any(map(NUMBER_LIKE.fullmatch, first_row[1:]))
