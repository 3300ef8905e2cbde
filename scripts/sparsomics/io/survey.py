"""What a table's first rows show about its columns."""

import re

import numpy as np

from sparsomics.io.layout import explained_by_means
from sparsomics.io.numbers import MISSING_LIKE, NUMBER_LIKE
from sparsomics.io.options import BlockOptions
from sparsomics.io.problems import ReadError, find_column, needs, some
from sparsomics.io.records import GAP
from sparsomics.io.table import Table

_ID_HEADING = re.compile(
    r"^(sample|patient|subject|animal|mouse|donor|participant)$|(\b|_|sample|patient|subject)id$",
    re.IGNORECASE,
)


class Survey:
    """Masks over the columns: mostly `text`, `empty`, `void` (empty and unnamed), and `whole` numbers.

    `text_rows` marks the first rows in which most of the other columns hold words.
    """

    def __init__(self, table: Table, options: BlockOptions) -> None:
        self._table, self._options = table, options
        self.counter: int | None = None  # a column of row numbers, once `id_column` has passed over it
        self._check_shape()
        records = [text for _, text in table.preview]
        self._values, text = table.notation.parse(records, np.ones(len(table.columns), bool))
        self._cells = [record.split(GAP) for record in records]
        numbers = ~np.isnan(self._values)
        self.empty = ~(numbers | text).any(0)
        self.void = self.empty & np.array([not name.strip() for name in table.columns])
        self.whole = (np.rint(self._values) == self._values).sum(0) == np.maximum(numbers.sum(0), 1)
        self.density = np.count_nonzero(self._values) / self._values.size
        words, codes = np.zeros((2, *text.shape), bool)
        for row, at in np.argwhere(text).tolist():
            cell = self._cells[row][at].strip()
            words[row, at], codes[row, at] = (
                not NUMBER_LIKE.fullmatch(cell),
                bool(MISSING_LIKE.fullmatch(cell)),
            )
        words &= ~(codes & numbers.any(0))  # among numbers, n.d. is a gap
        filled = text | numbers
        self.text = words.sum(0) > 0.8 * filled.sum(0)
        others = ~self.text & (np.arange(len(self.text)) > 0)
        self.text_rows = words[:, others].sum(1) > np.maximum(filled[:, others].sum(1) / 2, 2)

    def _check_shape(self) -> None:
        table, names = self._table, self._table.columns
        if len(names) < 2:
            raise ReadError(f"only one column was found, {some(names)}. Set `separator`, or check `path`.")
        if not table.preview:
            raise ReadError(
                "the table has a header and no rows. Set `path` to the file with the values "
                "(GEO keeps those of a sequencing series in its supplementary files)."
            )
        if self._options.header_line is None and len(names) == 2 and names[1].isdecimal():
            raise needs(
                f"line {table.header_line} should name the columns, but holds a count: {some(names)}.",
                f" if there is no header, as in HTSeq's files, or `header_line: {table.header_line}`",
                header_line=0,
            )
        numbers = [name for name in names[1:50] if re.fullmatch(r"-?\d+[.,]\d+|-\d+", name.strip())]
        if self._options.header_line is None and names[0].strip() and 2 * len(numbers) > len(names[1:50]):
            raise needs(
                f"line {table.header_line} should name the columns, but holds numbers: {some(numbers)}.",
                " if these are the names, or `header_line: 0` if there is no header",
                header_line=table.header_line,
            )

    def id_column(self) -> int | None:
        """The position of the column that names the rows, or None if they are to be numbered."""
        chosen, names = self._options.id_column, self._table.columns
        if chosen is False:
            return None
        if isinstance(chosen, str):
            return find_column(names, chosen, "id_column")
        first = int(np.argmin(self.void))
        ids = [row[first].strip() for row in self._cells]
        if _counts_rows(ids):  # row numbers would pair samples by position
            beyond = first + 2 if names[first].strip() else len(names)
            for at in range(first + 1, min(beyond, len(names))):
                if self._can_name_rows(at):
                    self.counter = first
                    return at
        if self.empty[first]:
            raise ReadError(
                f"the id column, {names[first]!r}, is empty. Fill it, or set `id_column` to another."
            )
        numeric = all(NUMBER_LIKE.fullmatch(cell) or self._table.notation.is_missing(cell) for cell in ids)
        measured = not all(map(str.isdigit, ids)) or 2 * len(set(ids)) < len(ids)
        if not (numeric and measured and names[first].strip()) or _ID_HEADING.search(names[first]):
            return first
        for at in np.flatnonzero(self.text).tolist():
            if self._can_name_rows(at):
                return at
        raise needs(
            f"there seems to be no id column: the first, {names[first]!r}, holds {some(ids)}.",
            " to number the rows 1, 2, 3 in the file's order, or set `id_column` to a column's name",
            id_column=False,
        )

    def _can_name_rows(self, column: int) -> bool:
        named = self.text[column] or _ID_HEADING.search(self._table.columns[column])
        return bool(named) and len({row[column] for row in self._cells}) == len(self._cells)

    def require_numbers(self, columns: np.ndarray) -> None:
        if not (columns & ~self.empty).any():
            raise ReadError(
                f"no column holds numbers; line {self._table.preview[0][0]} has {some(self._cells[0], 4)}. "
                "Check `path`, or set `separator`, `header_line` or `missing_values`."
            )

    def explained(self, columns: np.ndarray) -> dict[str, float]:
        return explained_by_means(self._values[:, columns])


def _counts_rows(ids: list[str]) -> bool:
    if not all(cell.isdecimal() and len(cell) < 10 for cell in ids):
        return False
    return int(ids[0]) <= 1 and bool((np.diff(list(map(int, ids))) > 0).all())
