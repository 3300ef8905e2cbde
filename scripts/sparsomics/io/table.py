"""The table inside a file: its header, found among titles and comments, and its rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import median_high

from sparsomics.io.numbers import NUMBER_LIKE, Notation
from sparsomics.io.options import TableOptions
from sparsomics.io.problems import ReadError, needs, some
from sparsomics.io.records import COMMENT_MARKS, GAP, Record, open_records

PREVIEW_ROWS = 200
PREVIEW_CHARACTERS = 500_000
_BLANK = GAP + " \xa0"


class Table:
    """`columns` are the names in the header, `titles` the records above it and `preview` the first rows."""

    def __init__(self, path: Path, options: TableOptions, pad_rows: bool = True) -> None:
        self._records = open_records(path, options)
        self._options, self._pad_rows = options, pad_rows
        self.stray_lines: dict[int, str] = {}
        head = _head(record for record in self._records() if record[1].strip(_BLANK))
        if not head:
            raise ReadError("the file is empty. Check `path`.")
        at = _find_header(head) if options.header_line is None else _header_at(head, options.header_line)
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
        self._start = self.header_line
        self._look_at(self._fit(iter(head[at + 1 :])))

    def skip_rows(self, count: int) -> None:
        """Leave out the first `count` rows under the header."""
        self._start = max((line for line, _ in islice(self.rows(), count)), default=self._start)
        self._look_at(self.rows())

    def _look_at(self, rows: Iterator[Record]) -> None:
        self.preview = _head(rows)
        self.notation = Notation.of([text for _, text in self.preview], self._options)

    def rows(self) -> Iterator[Record]:
        """The rows under the header, each with one cell a column."""
        return self._fit(record for record in self._records() if record[0] > self._start)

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
            if cells != width and text.count(GAP) + 1 < _named(self.columns) and not self._pad_rows:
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

    def read_columns(self) -> list[list[str]]:
        """Every column as written, for a table that is small or narrow."""
        rows = [record.split(GAP) for _, record in self.rows()]
        return [[row[column] for row in rows] for column in range(len(self.columns))]


def find_column(names: Sequence[str], name: str, key: str) -> int:
    """The position of the column that the setting `key` names."""
    for simplify in (str.strip, lambda text: text.strip().casefold()):
        for position, candidate in enumerate(names):
            if simplify(candidate) == simplify(str(name)):
                return position
    raise ReadError(f"`{key}` names {name!r}, but there is no such column. There are {some(names, 12)}.")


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
