"""Put the sections together as one HTML file."""

import base64
import hashlib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from sparsomics.config.report import colour_columns
from sparsomics.plots.comparisons import judged_variants
from sparsomics.plots.scores import MOST_POINTS
from sparsomics.plots.style import block_colours
from sparsomics.report import attention, cohort, colours, search
from sparsomics.report.analysis import diagnostic_tables, result_tables
from sparsomics.report.cards import ComponentCard, findings
from sparsomics.report.drawing import FIGURES, Canvas, Pictures, draw_analyses, draw_cohort
from sparsomics.report.extensions import enrichment_remarks
from sparsomics.report.figures.cohort import COHORT, PAIRS, PATTERNS
from sparsomics.report.follows import followed
from sparsomics.report.headline import headline
from sparsomics.report.methods import methods
from sparsomics.report.methods.references import cited_in
from sparsomics.report.methods.results import result_sentences
from sparsomics.report.outline import PAIR, ReportedAnalysis, illustrated, main_analyses, outline
from sparsomics.report.patterns import counted_patterns, followed_by_pattern, pattern_cards
from sparsomics.report.payload import Payload
from sparsomics.report.privacy import Disclosure, disclose
from sparsomics.report.prose import listed
from sparsomics.report.tables import PageTable
from sparsomics.report.variants import variant_tables
from sparsomics.results.folder import Results, write_table

_POINTS = 45_000  # in all the scatter plots together, whatever the cohort
_SCRIPTS = ("files.js", "tables.js", "figures.js", "page.js")


class Section(NamedTuple):
    analysis: ReportedAnalysis
    findings: list[ComponentCard]
    pictures: Pictures | None  # None beyond `max_analyses`
    tables: list[PageTable]
    diagnostic_tables: list[PageTable]
    notes: list[attention.Note]
    remarks: list[str]


def write_report(
    results: Results, output: Path, options: Mapping[str, Any] | None = None, threads: int = 1
) -> None:
    """Write the page to `output`, and the figures' files to `figures/` beside it.

    Parameters
    ----------
    results
        A finished run, such as `load_results` gives.
    output
        The HTML file.
    options
        Keys of the config's `report` section, in place of the run's own.
    threads
        How many processes draw the figures.

    Examples
    --------
    >>> write_report(results, Path("to_send/report.html"), {"hide_sample_ids": True})  # doctest: +SKIP
    """
    options = {**results.run["settings"]["report"], **(options or {})}
    disclosure, first_colours = _disclosed(results, options)
    results, everything = disclosure.results, outline(disclosure.results)
    analyses, variants = main_analyses(everything), results.run["settings"]["variants"]
    if disclosure.sample_codes is not None:
        codes = disclosure.sample_codes.rename_axis("sample").reset_index(name="code")
        write_table(codes, output.parent / FIGURES / "sample_codes.tsv")

    shown, colourings = (
        illustrated(analyses, options["max_analyses"]),
        colours.colourings(results, first_colours),
    )
    n_panels = sum(4 + 6 * (analysis.role == PAIR) for analysis in shown)
    canvas = Canvas(results, colourings[0], min(MOST_POINTS, _POINTS // max(n_panels, 1)), output.parent)
    names = [analysis.id for analysis in shown]
    pictures = dict(zip(names, draw_analyses(canvas, names, threads), strict=True))
    pattern_pictures = draw_cohort(canvas, "patterns", PATTERNS)
    every_picture = pattern_pictures + [
        picture for parts in pictures.values() for part in parts for picture in part
    ]
    samples = list(dict.fromkeys(name for picture in every_picture for name in picture.samples))

    comparisons = {analysis.id: judged_variants(results, analysis.id) for analysis in analyses if variants}
    paragraphs = methods(results, analyses)
    page = _render(
        Payload(samples, [colours.for_the_page(colouring, samples) for colouring in colourings]),
        title=options.get("title") or "sparsomics report",
        run=results.run,
        n_samples=len(results.cohort["samples"]),
        block_colours=block_colours(list(results.run["settings"]["blocks"])),
        disclosure=disclosure,
        headline=headline(analyses, counted_patterns(results.patterns)),
        patterns=pattern_cards(results.patterns, analyses),
        pattern_pictures=pattern_pictures,
        notes=attention.notes(results, analyses, comparisons),
        pair_pictures=draw_cohort(canvas, "cohort", PAIRS),
        sections=[_section(analysis, pictures.get(analysis.id)) for analysis in analyses],
        feature_tables=search.feature_tables(results, analyses),
        sample_tables=search.sample_tables(results, analyses, samples),
        blocks=cohort.blocks_table(results),
        second_cohort=cohort.second_cohort(results, analyses),
        reading_notes=cohort.reading_notes(results),
        cohort_pictures=draw_cohort(canvas, "cohort", COHORT),
        quality_tables=cohort.quality_tables(results),
        variant_tables=variant_tables(variants, everything, comparisons) if variants else [],
        methods=paragraphs,
        sentences=[result_sentences(analysis) for analysis in shown],
        references=cited_in(" ".join(paragraphs)),
        inputs=cohort.inputs_table(results),
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(page, encoding="utf-8")


def _disclosed(results: Results, options: Mapping[str, Any]) -> tuple[Disclosure, list[str]]:
    """What the page may hold, and the columns that should colour it, best first."""
    wanted = colour_columns(options, results.cohort["samples"].columns.drop("sample"))
    analyses = main_analyses(outline(results))
    shares: dict[str, float] = {}
    for analysis in analyses:
        for k in analysis.view.holding:
            for column in followed(analysis, k):
                shares[column.variable] = shares.get(column.variable, 0) + column.share**2 / k
    for number in results.patterns["summary"]["pattern"] if results.patterns else []:
        for column in followed_by_pattern(results.patterns, number):
            shares[column.variable] = shares.get(column.variable, 0) + column.share**2
    disclosure = disclose(results, wanted, shares, options.get("hide_sample_ids", False))
    outcomes = [name for analysis in analyses for name in reversed(analysis.outcome_columns)]
    return disclosure, [*wanted, *outcomes, *sorted(shares, key=lambda name: -shares[name])]


def _section(analysis: ReportedAnalysis, pictures: Pictures | None) -> Section:
    if pictures is None:
        return Section(analysis, findings(analysis), None, [], [], [], [])
    tables = result_tables(analysis), diagnostic_tables(analysis)
    remarks = attention.technical_notes(analysis), list(enrichment_remarks(analysis))
    return Section(analysis, findings(analysis), pictures, *tables, *remarks)


def _render(payload: Payload, **content: Any) -> str:
    environment = Environment(
        loader=PackageLoader("sparsomics.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"thousands": "{:,}".format, "listed": listed}
    environment.globals |= {"payload": payload, **content}
    folder = resources.files("sparsomics.report") / "templates"
    style, *scripts = ((folder / name).read_text(encoding="utf-8") for name in ("report.css", *_SCRIPTS))
    script = "\n".join(scripts)
    # The page's policy lets this script run and no other, and forbids every request.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template("report.html").render(style=style, script=script, script_digest=digest)
