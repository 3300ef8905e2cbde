"""What every reader gives: first names alone (an outline), then a layout whose values can be read."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

AXES = ("rows", "columns")
OTHER_AXIS = {"rows": "columns", "columns": "rows"}


class Dropped(NamedTuple):
    axis: str
    name: str
    reason: str


class Cells(NamedTuple):
    """Some values of a long table, each with the position of its row and column."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray


@dataclass
class Layout:
    """One file's samples and features, as written and in its order.

    `chunks` streams runs of the file's rows, dense or sparse. If `unlisted_value` is set it streams `Cells`
    instead, and a cell that none lists has that value. `annotation` has a cell for each feature.
    """

    path: Path
    samples: list[str]
    features: list[str]
    samples_in: str
    chunks: Callable[[], Iterator[Any]]
    annotation: dict[str, list[str]] = field(default_factory=dict)
    unlisted_value: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # those that the reader chose; `init` writes them
    controls: Collection[str] = ()  # samples that the file itself marks as no part of the study
    describes_samples: bool = False  # the file can serve as a sample sheet too
    dropped: list[Dropped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Outline:
    """The names on a file's two axes, which show where its samples are if `samples_in` is unset.

    `layout` takes that place, and the sample ids and sheet columns of the other files, by which it tells
    measurements from annotation.
    """

    rows: list[str]
    columns: list[str]
    layout: Callable[[str, Collection[str], Collection[str]], Layout]
    samples_in: str | None = None
    row_heading: str = ""
    top_rows: list[str] = field(default_factory=list)  # the names of rows of annotation under the header
    other_ids: dict[str, list[str]] = field(default_factory=dict)  # other columns that could name the rows
    # The share of variance that the means of the rows, and of the columns, explain.
    explained: dict[str, float] = field(default_factory=lambda: dict.fromkeys(AXES, 0.0))
    assay: str | None = None  # as in the file's `Format`

    @classmethod
    def of(cls, layout: Layout) -> Self:
        """For a format that says itself where its samples are."""
        names = (layout.samples, layout.features)
        rows, columns = names if layout.samples_in == "rows" else names[::-1]
        return cls(rows, columns, lambda *_: layout, layout.samples_in)

    @classmethod
    def either_way(cls, by_rows: Layout, samples_in: str | None) -> Self:
        """For a bare matrix, given as if its samples were in rows."""

        def layout(place: str, *_: Collection[str]) -> Layout:
            found = replace(by_rows, settings={"samples_in": place})
            if place == "rows":
                return found
            return replace(found, samples=by_rows.features, features=by_rows.samples, samples_in=place)

        return cls(by_rows.samples, by_rows.features, layout, samples_in)


class Columns(NamedTuple):
    """A small table of text, such as a sample sheet: a heading and a list of cells for each column."""

    headings: list[str]
    cells: list[list[str]]

    def select(self, places: Sequence[int]) -> "Columns":
        return Columns([self.headings[at] for at in places], [self.cells[at] for at in places])

    def transposed(self) -> "Columns":
        rows = [list(row) for row in zip(*self.cells[1:], strict=True)]
        return Columns([self.headings[0], *self.cells[0]], [self.headings[1:], *rows])


def explained_by_means(values: np.ndarray) -> dict[str, float]:
    """See `Outline.explained`. Features differ in level far more than samples do, so theirs is the larger."""
    levels = np.ma.masked_invalid(np.arcsinh(values[:2000, :2000]))
    if min(levels.shape) < 4 or not levels.count() or not levels.var():
        return dict.fromkeys(AXES, 0.0)
    return {axis: float(levels.mean(1 - over).var() / levels.var()) for over, axis in enumerate(AXES)}
