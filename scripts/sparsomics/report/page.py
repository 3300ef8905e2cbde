"""Put the sections together as one HTML file."""

import base64
import hashlib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from sparsomics.report import attention, catalogue, colours, summary
from sparsomics.report.analysis import diagnostic_tables, result_tables
from sparsomics.report.cohort import cohort_tables, reading_notes
from sparsomics.report.drawing import Batch, Picture, draw_all
from sparsomics.report.outline import Analysis, illustrated, outline
from sparsomics.report.tables import Table
from sparsomics.results.folder import Results

# For the whole page, whatever the cohort: with these it stays well under 10 MB.
_POINTS, _FEATURE_ROWS = 45_000, 4000
_MOST_POINTS, _MOST_FEATURE_ROWS, _MOST_CARDS = 2000, 600, 12


class Card(NamedTuple):
    analysis: Analysis
    findings: list[summary.Finding]
    notes: list[attention.Note]
    has_section: bool


class Section(NamedTuple):
    analysis: Analysis
    pictures: list[Picture]
    tables: list[Table]
    diagnostic_pictures: list[Picture]
    diagnostic_tables: list[Table]


def write_report(results: Results, output: Path, options: Mapping[str, Any], threads: int = 1) -> None:
    """Write the page to `output`, and the figures beside it. `options` is the config's `report` section."""
    everything = outline(results)
    analyses = [own for own in everything if own.settings["variant"] is None]
    shown = illustrated(analyses, options["max_analyses"])
    colourings = colours.colourings(results, shown, options.get("colour_by"))

    batches = {
        "pairs": Batch("cohort", [catalogue.PAIRS], results),
        "cohort": Batch("cohort", catalogue.COHORT, results),
    }
    n_panels = sum(4 if own.view.is_pca else 4 + 2 * len(own.view.components) for own in shown)
    for own in shown:
        subject = catalogue.Subject(own.view, colourings[0], min(_MOST_POINTS, _POINTS // n_panels))
        batches[own.anchor] = Batch(own.id, catalogue.findings_of(own.view), subject)
        batches[f"{own.anchor}-diagnostics"] = Batch(own.id, catalogue.DIAGNOSTICS, subject)
    cards = _cards(analyses, shown)
    pictures = draw_all(batches, output.parent, threads)

    every_picture = [picture for own in pictures.values() for picture in own]
    data, styles = colours.page_data(colourings, (name for own in every_picture for name in own.samples))
    for picture in every_picture:
        styles |= picture.svg.styles
    sections = [
        Section(
            own,
            pictures[own.anchor],
            result_tables(own, min(_MOST_FEATURE_ROWS, _FEATURE_ROWS // len(shown))),
            pictures[f"{own.anchor}-diagnostics"],
            diagnostic_tables(own),
        )
        for own in shown
    ]
    page = _render(
        title=options.get("title") or "sparsomics report",
        run=results.run,
        n_samples=len(results.cohort["samples"]),
        headline=summary.headline(analyses),
        cohort_notes=attention.cohort_notes(results),
        cards=cards,
        pictures=pictures,
        cohort_tables=cohort_tables(results),
        reading_notes=reading_notes(results),
        sections=sections,
        n_analyses=len(analyses),
        data=data,
        sample_numbers={name: number for number, name in enumerate(data["samples"])},
        figure_styles="".join(f".{name}{{{style}}}" for name, style in styles.items()),
    )
    output.write_text(page, encoding="utf-8")


def _cards(analyses: list[Analysis], shown: list[Analysis]) -> list[Card]:
    drawn = {own.id for own in shown}
    return [
        Card(
            own,
            summary.findings(own),
            attention.analysis_notes(own, thorough=own.id in drawn),
            own.id in drawn,
        )
        for own in analyses
    ]


def _render(**content: Any) -> str:
    environment = Environment(
        loader=PackageLoader("sparsomics.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"link": quote, "thousands": "{:,}".format}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    folder = resources.files("sparsomics.report") / "templates"
    style, script = ((folder / name).read_text(encoding="utf-8") for name in ("report.css", "report.js"))
    # The page's policy lets this script run and no other, and forbids every request.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template("report.html").render(
        content, style=style, script=script, script_digest=digest
    )
