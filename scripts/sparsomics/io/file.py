"""One input file, opened only as far as its readers ask."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from math import inf
from pathlib import Path
from typing import Generic, TypeVar

from sparsomics.io import r_objects
from sparsomics.io.arrow_table import PARQUET, parquet_table, table_of_arrays
from sparsomics.io.options import TableOptions
from sparsomics.io.problems import choose
from sparsomics.io.records import GAP, Records, open_records
from sparsomics.io.table import Table

HEAD_LINES = 30
HEAD_CHARACTERS = 5_000  # of each line
Options = TypeVar("Options", bound=TableOptions, covariant=True)


class File(Generic[Options]):
    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.options = path, options
        self.suffix = path.suffix.lower()

    @cached_property
    def records(self) -> Records:
        return open_records(self.path, self.options)

    @cached_property
    def head(self) -> list[list[str]]:
        """The first cells of the first lines, by which a layout that is no plain table is recognised.

        Empty for typed tables, and where `header_line` says that the user describes the table.
        """
        if self.suffix in (*PARQUET, *r_objects.SUFFIXES) or self.options.header_line is not None:
            return []
        lines = (text[:HEAD_CHARACTERS] for _, text in islice(self.records(), HEAD_LINES))
        return [[cell.strip() for cell in line.split(GAP)] for line in lines if line.strip(GAP + " ")]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The number and the cells of each line that is not blank."""
        for line, text in self.records():
            if text.strip(GAP + " "):
                yield line, [cell.strip() for cell in text.split(GAP)]

    def between(self, after: int, before: float = inf) -> Records:
        """The records between two lines."""
        return lambda: (record for record in self.records() if after < record[0] < before)

    @cached_property
    def table(self) -> Table:
        if self.suffix in PARQUET:
            return parquet_table(self.path, self.options)
        if self.suffix in r_objects.SUFFIXES:
            parts = r_objects.parts_of(self.path)
            frame = parts[choose("modality", self.options.modality, parts)].content
            return table_of_arrays(frame.columns(), self.options)
        return Table(self.records, self.options)

    def has_columns(self, *names: str) -> bool:
        return set(names) <= set(self.table.columns)
