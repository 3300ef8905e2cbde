"""Cells of text to numbers, a chunk of rows at a time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparsomics.defaults import MISSING_CELLS
from sparsomics.io.options import TableOptions
from sparsomics.io.records import GAP

# What was surely meant as a number, whether or not it can be read as one: 1,5 or <0.01 or 12%.
NUMBER_LIKE = re.compile(r"\s*[<>(≤≥'$€£]?\s*[-+−]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?\s*[-%)*$€£]?\s*")

# What else is commonly written for no value. These are suggested for `missing_values`, and never assumed.
MISSING_LIKE = re.compile(
    r"[-–.?*]+|#\w+[/\w]*[!?]|\[?(not?[ _]?(available|applicable|detected|determined|found|measured|data)"
    r"|n\.? ?[adfq]\.?|n/[df]|none|missing|unknown|filtered|undetermined"
    r"|b[dl][ql]|bloq|(< ?|below )?l?lo[dq])\]?",
    re.IGNORECASE,
)

_NUMBER = {
    mark: re.compile(
        rf"[-+]?((\d+|[1-9]\d{{0,2}}([\s'’{other}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?"
        r"|[-+]?inf(inity)?",
        re.IGNORECASE,
    )
    for mark, other in (".,", ",.")
}
_SHOWS_DECIMAL = {
    mark: re.compile(rf"{GAP} *[-+−]?(?![1-9]\d{{0,2}}[{mark}]\d{{3}}\b)[\d {other}]*[{mark}]\d+(?![\d.,])")
    for mark, other in (".,", ",.")
}
_SHOWS_GROUPS = {
    mark: re.compile(
        rf"{GAP} *[-+−]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{mark}]\d+|[{other}]\d{{3}})(?![^{GAP}\n])"
    )
    for mark, other in (".,", ",.")
}


def _may_be_dotted_counts(sample: str) -> bool:
    """845 beside 1.234 and 12.500, as a German spreadsheet shows counts."""
    small = len(re.findall(rf"{GAP}[1-9]\d{{0,2}}(?![^{GAP}\n])", sample))
    return 0 < len(re.findall(rf"{GAP}\d+\.\d{{3}}", sample)) < 5 * small


@dataclass(frozen=True)
class Notation:
    """How a table writes numbers. `grouped`: the other mark is known to separate thousands."""

    decimal: str
    grouped: bool
    codes: frozenset[str]
    numeric_codes: tuple[float, ...]

    @classmethod
    def of(cls, records: Sequence[str], options: TableOptions) -> Self:
        """From the first rows. 1,234 shows nothing on its own, and stays unread until `decimal` is set."""
        sample = "\n".join(
            record[:4_000].rpartition(GAP)[0] if len(record) > 4_000 else record for record in records
        )
        groups = {mark: len(_SHOWS_GROUPS[mark].findall(sample)) for mark in ".,"}
        signs = {mark: len(_SHOWS_DECIMAL[mark].findall(sample)) + groups[mark] for mark in ".,"}
        decimal = options.decimal or max(signs, key=signs.__getitem__)
        if not options.decimal and not any(signs.values()) and _may_be_dotted_counts(sample):
            decimal = ","
        codes = [str(code).strip() for code in options.missing_values or ()]
        numeric = tuple(
            float(code) for code in codes if re.fullmatch(r"(?i)[-+]?(\d+\.?\d*(e[-+]?\d+)?|inf)", code)
        )
        grouped = bool(options.decimal or groups[decimal])
        return cls(decimal, grouped, MISSING_CELLS | {code.lower() for code in codes}, numeric)

    @property
    def other_mark(self) -> str:
        return "," if self.decimal == "." else "."

    def is_missing(self, cell: str) -> bool:
        return cell.strip().lower() in self.codes

    def number(self, cell: str) -> float | None:
        """NaN if the cell is missing, and None if it is text."""
        if self.is_missing(cell):
            return np.nan
        cell = cell.strip().replace("−", "-")
        if not _NUMBER[self.decimal].fullmatch(cell) or (self.other_mark in cell and not self.grouped):
            return None
        number = float(re.sub(rf"[\s'’{self.other_mark}]", "", cell).replace(",", "."))
        return np.nan if number in self.numeric_codes else number

    def parse(self, records: Sequence[str], wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The columns in the mask `wanted` as rows × columns: values (NaN if missing), and which are text."""
        cells = _split(records)
        offsets = np.frombuffer(cells.buffers()[1], np.int64, len(cells) + 1)
        letters = np.frombuffer(cells.buffers()[2] or b" ", np.uint8)
        length = np.diff(offsets)
        first = letters.take(offsets[:-1], mode="clip")
        last_digit = letters.take(offsets[1:] - 1, mode="clip") - ord("0")
        unread = np.tile(wanted, len(records)) & (length > 0)
        plain = unread & (last_digit < 10) & (first >= ord("+")) & (first <= ord("9"))

        # Most of a count table is single digits, which need no parser.
        single = plain & (length == 1)
        values = np.where(single, last_digit, np.nan)
        unread &= ~single
        plain &= ~single
        with suppress(pa.ArrowInvalid):
            values[plain] = self._cast(_select(cells, plain))
            unread &= ~plain
        text = np.zeros(len(cells), bool)
        if unread.any():
            distinct = _select(cells, unread).dictionary_encode()
            numbers = [self.number(cell) for cell in distinct.dictionary.to_pylist()]
            which = np.from_dlpack(distinct.indices).astype(np.intp)
            values[unread] = np.array(numbers, float)[which]
            text[unread] = np.array([number is None for number in numbers])[which]
        for code in self.numeric_codes:
            values[values == code] = np.nan
        shape = (len(records), len(wanted))
        return values.reshape(shape).compress(wanted, 1), text.reshape(shape).compress(wanted, 1)

    def parse_column(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """As `parse`, for one column of text or numbers."""
        text = np.zeros(len(cells), bool)
        if self.decimal == "." or not is_text(cells.type):
            with suppress(pa.ArrowInvalid):
                return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), text
        values, text = self.parse(cells.fill_null("").to_pylist(), np.ones(1, bool))
        return values[:, 0], text[:, 0]

    def _cast(self, cells: pa.Array) -> np.ndarray:
        if self.decimal == ",":
            # A point is then a thousands mark or a mistake: make the cast fail on it.
            _, offsets, letters = cells.buffers()
            swapped = pa.py_buffer(letters.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
            cells = pa.Array.from_buffers(cells.type, len(cells), [None, offsets, swapped])
        return np.from_dlpack(cells.cast(pa.float64()))


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


# Arrays pass to and from Arrow as bare buffers: its own conversions import pandas, which takes longer than
# reading a small cohort.
def _split(records: Sequence[str]) -> pa.Array:
    letters = GAP.join(records).encode()
    buffers = [None, pa.py_buffer(np.array([0, len(letters)], np.int64)), pa.py_buffer(letters)]
    return pc.split_pattern(pa.Array.from_buffers(pa.large_string(), 1, buffers), GAP).values


def _select(cells: pa.Array, mask: np.ndarray) -> pa.Array:
    bits = pa.py_buffer(np.packbits(mask, bitorder="little"))
    return cells.filter(pa.Array.from_buffers(pa.bool_(), len(mask), [None, bits]))
