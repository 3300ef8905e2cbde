"""What a table's first rows show about its columns."""

import re

import numpy as np

from sparsomics.io.numbers import NUMBER_LIKE
from sparsomics.io.options import BlockOptions
from sparsomics.io.problems import ReadError, needs, some
from sparsomics.io.records import GAP
from sparsomics.io.table import Table, find_column

_ID_HEADING = re.compile(r"^sample$|(\b|_|sample)id$", re.IGNORECASE)


class Survey:
    """Masks over the columns: mostly `text`, `empty`, `void` (empty and unnamed), and `whole` numbers."""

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
        self.text = np.zeros(len(table.columns), bool)
        for at in np.flatnonzero(text.any(0)):
            words = sum(
                not NUMBER_LIKE.fullmatch(self._cells[row][at]) for row in np.flatnonzero(text[:, at])
            )
            self.text[at] = words > 0.8 * (text[:, at] | numbers[:, at]).sum()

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
        if first + 1 < len(names) and _counts_rows(ids) and self._can_name_rows(first + 1):
            self.counter = first
            return first + 1  # row numbers would pair samples by position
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
        return bool(self.text[column]) and len({row[column] for row in self._cells}) == len(self._cells)

    def require_numbers(self, columns: np.ndarray) -> None:
        if not (columns & ~self.empty).any():
            raise ReadError(
                f"no column holds numbers; line {self._table.preview[0][0]} has {some(self._cells[0], 4)}. "
                "Check `path`, or set `separator`, `header_line` or `missing_values`."
            )

    def explained(self, columns: np.ndarray) -> dict[str, float]:
        """The share of variance that the means of the rows, and of the columns, explain.

        Features differ in level far more than samples do, so the larger share marks the features.
        """
        values = np.ma.masked_invalid(np.arcsinh(self._values[:, columns][:, :2000]))
        if min(values.shape) < 4 or not values.count() or not values.var():
            return {"rows": 0.0, "columns": 0.0}
        return {
            axis: float(values.mean(over).var() / values.var())
            for axis, over in (("rows", 1), ("columns", 0))
        }


def _counts_rows(ids: list[str]) -> bool:
    if not all(cell.isdecimal() and len(cell) < 10 for cell in ids):
        return False
    return int(ids[0]) <= 1 and bool((np.diff(list(map(int, ids))) > 0).all())
