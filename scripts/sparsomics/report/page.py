"""Put the sections together as one HTML file."""

import base64
import hashlib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from sparsomics.plots.colouring import Colouring
from sparsomics.plots.scores import MOST_POINTS
from sparsomics.report import attention, catalogue, colours, summary
from sparsomics.report.analysis import diagnostic_tables, result_tables
from sparsomics.report.cohort import cohort_tables, inputs_table, reading_notes
from sparsomics.report.drawing import Batch, Picture, draw_all
from sparsomics.report.extensions import enrichment_remarks
from sparsomics.report.methods import methods
from sparsomics.report.outline import PAIR, ReportedAnalysis, illustrated, outline
from sparsomics.report.references import cited_in
from sparsomics.report.sentences import result_sentences
from sparsomics.report.tables import PageTable
from sparsomics.report.variants import variant_notes, variant_tables
from sparsomics.results.folder import Results
from sparsomics.results.variants import compare_variants

# For the whole page, whatever the cohort: with these it stays well under 10 MB.
_POINTS, _FEATURE_ROWS = 45_000, 4000
_MOST_FEATURE_ROWS = 600


class Card(NamedTuple):
    analysis: ReportedAnalysis
    findings: list[summary.Finding]
    notes: list[attention.Note]
    has_section: bool


class Section(NamedTuple):
    analysis: ReportedAnalysis
    pictures: list[Picture]
    diagnostic_pictures: list[Picture]
    variant_pictures: list[Picture]
    tables: list[PageTable]
    diagnostic_tables: list[PageTable]
    remarks: list[str]


def write_report(results: Results, output: Path, options: Mapping[str, Any], threads: int = 1) -> None:
    """Write the page to `output`, and the figures beside it. `options` is the config's `report` section."""
    everything, changes = outline(results), results.run["settings"]["variants"]
    analyses = [own for own in everything if own.settings["variant"] is None]
    shown = illustrated(analyses, options["max_analyses"])
    colourings = colours.colourings(results, shown, options.get("colour_by"))
    comparisons = {own.id: compare_variants(results, own.id) for own in analyses} if changes else {}
    cards = [_card(own, any(own is other for other in shown), comparisons, everything) for own in analyses]

    pictures = draw_all(_batches(results, shown, colourings[0], comparisons), output.parent, threads)
    every_picture = [picture for own in pictures.values() for picture in own]
    data, styles = colours.page_data(colourings, (name for own in every_picture for name in own.samples))
    for picture in every_picture:
        styles |= picture.svg.styles

    paragraphs, cohort = methods(results, analyses), results.cohort
    page = _render(
        title=options.get("title") or "sparsomics report",
        run=results.run,
        n_samples=len(cohort["samples"]),
        is_complete=len(cohort["quality"]) == len(cohort["samples"]) * len(results.run["settings"]["blocks"]),
        headline=summary.headline(analyses),
        cohort_notes=attention.cohort_notes(results),
        cards=cards,
        pictures=pictures,
        cohort_tables=cohort_tables(results),
        reading_notes=reading_notes(results),
        sections=[_section(own, pictures, _FEATURE_ROWS // len(shown)) for own in shown],
        variant_tables=variant_tables(changes, everything, comparisons) if changes else [],
        methods=paragraphs,
        sentences=[result_sentences(own) for own in shown],
        references=cited_in(" ".join(paragraphs)),
        inputs=inputs_table(results),
        data=data,
        sample_numbers={name: number for number, name in enumerate(data["samples"])},
        figure_styles="".join(f".{name}{{{style}}}" for name, style in styles.items()),
    )
    output.write_text(page, encoding="utf-8")


def _batches(
    results: Results,
    shown: list[ReportedAnalysis],
    colouring: Colouring,
    comparisons: dict[str, pd.DataFrame],
) -> dict[Any, Batch]:
    batches: dict[Any, Batch] = {}
    n_panels = sum(4 + 2 * len(own.view.components) * (own.role == PAIR) for own in shown)
    for own in shown:
        subject = catalogue.Subject(own.view, colouring, min(MOST_POINTS, _POINTS // n_panels))
        specs = catalogue.findings_of(own.view), catalogue.diagnostics_of(own.view)
        variants = [catalogue.variants(results, own, comparisons[own.id])] if comparisons else []
        batches |= {
            (own.id, part): Batch(own.id, each, subject) for part, each in enumerate((*specs, variants))
        }
    return batches | {
        "pairs": Batch("cohort", [catalogue.PAIRS], results),
        "cohort": Batch("cohort", catalogue.COHORT, results),
    }


def _section(analysis: ReportedAnalysis, pictures: dict[Any, list[Picture]], most_rows: int) -> Section:
    findings, diagnostics, variants = (pictures[analysis.id, part] for part in range(3))
    tables = result_tables(analysis, min(_MOST_FEATURE_ROWS, most_rows)), diagnostic_tables(analysis)
    return Section(analysis, findings, diagnostics, variants, *tables, list(enrichment_remarks(analysis)))


def _card(
    analysis: ReportedAnalysis,
    is_shown: bool,
    comparisons: dict[str, pd.DataFrame],
    everything: list[ReportedAnalysis],
) -> Card:
    notes = attention.analysis_notes(analysis, thorough=is_shown)
    notes += variant_notes(analysis, comparisons[analysis.id], everything) if comparisons else []
    return Card(analysis, summary.findings(analysis), notes, is_shown)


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
