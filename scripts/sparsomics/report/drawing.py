"""Draw each figure once, for both its file and the page."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from sparsomics.plots import View
from sparsomics.plots.colouring import Colouring
from sparsomics.plots.plate import WIDTH, NothingToDraw, Plate, to_svg
from sparsomics.report.figures.diagnostics import DIAGNOSTICS
from sparsomics.report.figures.findings import FINDINGS, VARIANTS
from sparsomics.report.figures.spec import Spec
from sparsomics.report.prose import components
from sparsomics.report.svg import Inline, inline
from sparsomics.report.tables import rounded
from sparsomics.results.folder import Results, write_table

FIGURES = "figures"
_DIGITS, _MOST_LETTERS = 5, 400_000  # of a figure's table, in the page


class Canvas(NamedTuple):
    """What every figure is drawn from, and the folder under which its files go."""

    results: Results
    colour_by: Colouring
    most_points: int
    home: Path


class Download(NamedTuple):
    label: str
    suffix: str
    content: str


class Picture(NamedTuple):
    title: str
    reading: str
    scope: str  # the samples and the components that it shows
    file: str  # beside the report, without a suffix
    svg: Inline
    samples: Sequence[Any]
    width: float  # as a share of the page's
    downloads: list[Download]


class Pictures(NamedTuple):
    findings: list[Picture]
    diagnostics: list[Picture]
    variants: list[Picture]


def draw_cohort(canvas: Canvas, folder: str, specs: Sequence[Spec]) -> list[Picture]:
    """Figures of the whole cohort. Their files are written too."""
    n_samples = len(canvas.results.cohort["samples"])
    return list(_pictures(canvas, folder, specs, [canvas.results], n_samples))


def draw_analyses(canvas: Canvas, names: Sequence[str], threads: int) -> list[Pictures]:
    if min(threads, len(names)) < 2:
        return [_draw_analysis(canvas, name) for name in names]
    with ProcessPoolExecutor(min(threads, len(names)), initializer=_receive, initargs=(canvas,)) as pool:
        return list(pool.map(_draw_received, names))


# A worker gets the results once, and not with every task.
_received: list[Canvas] = []


def _receive(canvas: Canvas) -> None:
    _received.append(canvas)


def _draw_received(name: str) -> Pictures:
    return _draw_analysis(_received[0], name)


def _draw_analysis(canvas: Canvas, name: str) -> Pictures:
    results = canvas.results
    view = View(results.analyses[name], cohort_blocks=list(results.run["settings"]["blocks"]))
    is_noise, n_samples = view.is_validated and not view.holding, view["summary"]["n_samples"].iloc[0]
    findings = [spec for spec in FINDINGS if not (spec.needs_finding and is_noise)]
    parts = (findings, [view]), (DIAGNOSTICS, [view]), (VARIANTS, [results, name])
    return Pictures(*(list(_pictures(canvas, name, specs, subject, n_samples)) for specs, subject in parts))


def _pictures(
    canvas: Canvas, folder: str, specs: Sequence[Spec], subject: list[Any], n_samples: int
) -> Iterator[Picture]:
    for spec in specs:
        first, *others = subject
        first = first.first(spec.most_components) if isinstance(first, View) else first
        try:
            figure = spec.draw(first, *others, **{name: getattr(canvas, name) for name in spec.takes})
        except NothingToDraw:
            continue
        file, svg = f"{FIGURES}/{folder}/{spec.name}", to_svg(figure)
        table = figure.table if isinstance(figure, Plate) else first[spec.table]
        write_table(rounded(table, _DIGITS), canvas.home / f"{file}.tsv")
        downloads = [_table_download((canvas.home / f"{file}.tsv").read_text(encoding="utf-8"))]
        (canvas.home / f"{file}.svg").write_text(svg, encoding="utf-8")
        if export := spec.export:
            downloads.append(Download(export.label, export.suffix, export.write(first)))
            (canvas.home / f"{file}.{export.suffix}").write_text(downloads[-1].content, encoding="utf-8")
        scope = _sample_count(figure, n_samples)
        if isinstance(first, View) and 0 < len(set(table.get("component", ()))) < len(first.rows):
            scope += f"; {components(table['component'])} of {len(first.rows)}"
        width = round(figure.get_figwidth() * 72 / WIDTH, 2)
        samples = getattr(figure, "samples", [])
        yield Picture(spec.title, spec.reading, scope, file, inline(svg, file), samples, width, downloads)


def _sample_count(figure: Figure, n_samples: int) -> str:
    shown = getattr(figure, "n_samples", None) or n_samples
    if 0 < len(getattr(figure, "samples", [])) < n_samples:
        return f"n = {len(figure.samples):,} of {n_samples:,} samples"  # type: ignore[attr-defined]
    return f"n = {shown if isinstance(shown, str) else f'{shown:,}'} samples"


def _table_download(content: str) -> Download:
    if len(content) <= _MOST_LETTERS:
        return Download("Data", "tsv", content)
    content = content[: content.rindex("\n", 0, _MOST_LETTERS) + 1]
    return Download(f"Data (first {len(content.splitlines()) - 1:,} rows)", "tsv", content)
