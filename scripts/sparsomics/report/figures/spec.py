"""What the report needs to know of a figure."""

from collections.abc import Callable
from typing import NamedTuple

from matplotlib.figure import Figure

from sparsomics.plots import View
from sparsomics.plots.view import MOST_COMPONENTS

EVERY_COMPONENT = None
ONE_ROW = 3  # of panels, which are most of what a figure costs


class Export(NamedTuple):
    """One more file of what a figure shows."""

    label: str
    suffix: str
    write: Callable[[View], str]


class Spec(NamedTuple):
    """`draw` takes an analysis's `View` or, for a figure of the whole cohort, the `Results`."""

    name: str
    title: str
    reading: str
    draw: Callable[..., Figure]
    takes: tuple[str, ...] = ()  # of `colour_by` and `most_points`
    most_components: int | None = MOST_COMPONENTS
    needs_finding: bool = False  # noise makes a convincing heatmap, so none is drawn if nothing holds
    table: str = ""  # behind a figure that is no `Plate`, and so does not carry its own
    export: Export | None = None


OF_SAMPLES = ("colour_by", "most_points")
