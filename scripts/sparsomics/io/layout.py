"""What every format's reader gives: names alone (an outline), then a layout whose values can be read."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol


class Dropped(NamedTuple):
    axis: str
    name: str
    reason: str


@dataclass
class Layout:
    """One file's samples and features, as written and in its order.

    `chunks` streams runs of the file's rows, dense or sparse. `annotation` has a cell for each feature.
    """

    path: Path
    samples: list[str]
    features: list[str]
    samples_in: str
    chunks: Callable[[], Iterator[Any]]
    annotation: dict[str, list[str]] = field(default_factory=dict)
    dropped: list[Dropped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    # A format that knows where its samples are is its own outline.
    row_heading = ""

    @property
    def rows(self) -> list[str]:
        return self.samples if self.samples_in == "rows" else self.features

    @property
    def columns(self) -> list[str]:
        return self.features if self.samples_in == "rows" else self.samples

    @property
    def other_ids(self) -> dict[str, list[str]]:
        return {}

    @property
    def explained(self) -> dict[str, float]:
        return {}

    def layout(self, samples_in: str, known: Collection[str], sheet_columns: Collection[str]) -> "Layout":
        return self


class Outline(Protocol):
    """The names on a file's two axes, from which the place of its samples is inferred."""

    @property
    def rows(self) -> list[str]: ...

    @property
    def columns(self) -> list[str]: ...

    @property
    def samples_in(self) -> str | None: ...

    @property
    def row_heading(self) -> str: ...

    @property
    def other_ids(self) -> dict[str, list[str]]:
        """Other columns that could name the rows."""

    @property
    def explained(self) -> dict[str, float]:
        """For "rows" and "columns", the share of variance that their means explain."""

    def layout(self, samples_in: str, known: Collection[str], sheet_columns: Collection[str]) -> Layout:
        """Tell measurements from annotation, given the sample ids and sheet columns of the other files."""
