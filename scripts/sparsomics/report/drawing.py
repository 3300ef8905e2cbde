"""Draw each figure once, for both its file and the page."""

import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from sparsomics.plots.plate import WIDTH, NothingToDraw, Plate, to_svg
from sparsomics.report.catalogue import Spec
from sparsomics.report.svg import Inline, inline
from sparsomics.results.folder import write_table

FIGURES = "figures"


class Batch(NamedTuple):
    """The figures of one section."""

    folder: str
    specs: Sequence[Spec]
    subject: Any


class Picture(NamedTuple):
    title: str
    reading: str
    file: str  # beside the report, without .svg or .tsv
    svg: Inline
    samples: Sequence[Any]
    width: float  # as a share of the page's


# Forked workers inherit the work, with the tables that are already read, and so need no copy of it.
_work: list[tuple[Path, Batch, Spec]] = []


def draw_all(batches: dict[Any, Batch], home: Path, threads: int) -> dict[Any, list[Picture]]:
    """Write the figures under `home`, and return those of each batch that had something to show."""
    places = [(key, spec) for key, batch in batches.items() for spec in batch.specs]
    _work[:] = [(home, batches[key], spec) for key, spec in places]
    if threads > 1:
        with ProcessPoolExecutor(threads, multiprocessing.get_context("fork")) as pool:
            drawn = list(pool.map(_draw, range(len(_work)), chunksize=2))
    else:
        drawn = [_draw(number) for number in range(len(_work))]
    _work.clear()
    pictures: dict[Any, list[Picture]] = {key: [] for key in batches}
    for (key, _), picture in zip(places, drawn, strict=True):
        pictures[key] += [picture] if picture else []
    return pictures


def _draw(number: int) -> Picture | None:
    home, batch, spec = _work[number]
    try:
        figure = spec.draw(batch.subject)
    except NothingToDraw:
        return None
    file, svg = f"{FIGURES}/{batch.folder}/{spec.name}", to_svg(figure)
    table = figure.table if isinstance(figure, Plate) else batch.subject.view[spec.table]
    write_table(table, home / f"{file}.tsv")
    (home / f"{file}.svg").write_text(svg, encoding="utf-8")
    return Picture(
        spec.title,
        spec.reading,
        file,
        inline(svg, f"f{number}"),
        getattr(figure, "samples", []),
        round(figure.get_figwidth() * 72 / WIDTH, 2),
    )
