"""The interface of a reader, and what readers of several formats share."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy import sparse

from sparsomics.io.file import File
from sparsomics.io.layout import Columns, Outline
from sparsomics.io.options import BlockOptions
from sparsomics.io.problems import ReadError, readable_as
from sparsomics.io.table import Table
from sparsomics.io.table_block import read_table

CHUNK_CELLS = 1 << 22

BlockFile: TypeAlias = File[BlockOptions]
# "spectra" are intensities from mass spectrometry, in which a gap usually means below detection.
Assay: TypeAlias = Literal["counts", "taxa", "intensities", "spectra", "normalised"] | None


@dataclass(frozen=True)
class Format:
    """A layout of file.

    `recognises` looks for a signature that no other layout has. `assay` is what such files measure, by
    which `init` chooses a transform. `sheet` gives what the file says about its samples, ids first.
    """

    name: str
    recognises: Callable[[File], bool]
    read: Callable[[BlockFile], Outline]
    assay: Assay = None
    sheet: Callable[[File], Columns] | None = None


@dataclass
class PlainTable:
    """A vendor's layout, rewritten as a table with one header. The first column names the rows."""

    table: Table
    samples_in: str
    annotation_rows: int = 0
    annotation_columns: list[str] = field(default_factory=list)
    controls: Collection[str] = ()
    settings: dict[str, Any] = field(default_factory=dict)

    def outline(self, file: BlockFile) -> Outline:
        if file.options.samples_in not in (None, self.samples_in):
            raise ReadError(f"this format has its samples in {self.samples_in}. Remove `samples_in`.")
        return read_table(
            file.path,
            self.table,
            file.options,
            self.controls,
            samples_in=self.samples_in,
            id_column=self.table.columns[0],
            annotation_rows=self.annotation_rows,
            annotation_columns=self.annotation_columns,
            **self.settings,
        )

    def sheet(self) -> Columns:
        names, top = self.table.columns, self.table.take_rows(self.annotation_rows)
        described = [name in self.annotation_columns for name in names]
        if self.samples_in == "rows":
            places = [0, *np.flatnonzero(described).tolist()]
            rows = [row for row in self.table.text(places) if row[0] not in self.controls]
            return Columns([names[at] for at in places], list(map(list, zip(*rows, strict=True))))
        samples = [at for at in range(1, len(names)) if not described[at]]
        return Columns(["", *(row[0] for row in top)], [[row[at] for at in samples] for row in (names, *top)])


def rewritten(
    name: str, recognises: Callable[[File], bool], rewrite: Callable[[File], PlainTable], assay: Assay = None
) -> Format:
    """A format that the general reader can read once it is rewritten."""
    return Format(
        name, recognises, lambda file: rewrite(file).outline(file), assay, lambda file: rewrite(file).sheet()
    )


def runs(n_rows: int, n_stored: int) -> Iterator[slice]:
    """Runs of rows with about `CHUNK_CELLS` stored values each."""
    step = max(1, CHUNK_CELLS * n_rows // max(1, n_stored))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def in_runs(matrix: np.ndarray | sparse.csr_array) -> Iterator[Any]:
    return (matrix[run] for run in runs(matrix.shape[0], matrix.size))


@contextmanager
def open_hdf5(file: File) -> Iterator[Any]:
    import h5py

    with readable_as(file.suffix[1:], KeyError), h5py.File(file.path, "r") as root:
        yield root


def frame_as_text(frame: Any) -> tuple[list[str], dict[str, list[str]]]:
    """The index and columns of a pandas data frame."""
    cells = frame.astype(object).where(frame.notna(), "")
    return list(map(str, frame.index)), {str(name): list(map(str, cells[name])) for name in cells}
