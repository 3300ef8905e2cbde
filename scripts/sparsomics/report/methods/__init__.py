"""The Methods text, derived from the run's resolved settings and its tables.

A sentence is there only if the run did what it says. To add one, write a function of the results and the
fitted main analyses that yields it, and name that function in `PARAGRAPHS`.
"""

from collections.abc import Callable, Iterator

from sparsomics.report.methods import afterwards, data, design, models, outcomes, structure, validation
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.results.folder import Results

Sentences = Callable[[Results, list[ReportedAnalysis]], Iterator[str]]

PARAGRAPHS: list[list[Sentences]] = [
    [
        data.blocks,
        data.preprocessing,
        design.studies,
        data.design,
        design.repeats,
    ],
    [
        models.pairs,
        models.joint,
        models.outcome,
        outcomes.response,
        design.absent_blocks,
        models.sparse_pca,
        models.sparsity,
        structure.structure,
        models.starts,
    ],
    [
        validation.held_out,
        outcomes.prediction,
        validation.tests,
        validation.confounders,
        validation.features,
    ],
    [
        afterwards.patterns,
        afterwards.imputation,
        outcomes.hazards,
        afterwards.rotation,
        afterwards.enrichment,
        afterwards.repeats,
        afterwards.software,
    ],
]


def methods(results: Results, analyses: list[ReportedAnalysis]) -> list[str]:
    fitted = [analysis for analysis in analyses if analysis.view.rows]
    paragraphs = (" ".join(words for say in parts for words in say(results, fitted)) for parts in PARAGRAPHS)
    return list(filter(None, paragraphs))
