"""Methods: studies, samples that lack a block, and samples that were entered twice."""

from collections.abc import Iterator

from sparsomics.report.methods.references import cite
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.prose import listed
from sparsomics.results.folder import Results
from sparsomics.wording import counted


def studies(results: Results, _: list[ReportedAnalysis]) -> Iterator[str]:
    if column := results.run["settings"]["design"].get("study"):
        yield (
            f"Before that, each feature was standardised within each study ({column}), "
            f"on that study's own samples {cite('mint')}."
        )


def repeats(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    found = {
        name
        for analysis in analyses
        if "repeats" in analysis.view
        for name in analysis.view["repeats"]["sample"]
    }
    if found:
        yield (
            f"{counted(len(found), 'sample')} had a near copy under another id, "
            "and each set of copies was treated as one subject."
        )


def absent_blocks(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    links = [
        link
        for analysis in analyses
        if "n_samples" in analysis.view.get("links", ())
        for link in analysis.view["links"].itertuples()
        if link.n_samples < analysis.summary["n_samples"]
    ]
    if links:
        yield (
            "Samples that lacked a block were kept in the multi-block models: each block was preprocessed "
            "and deflated on its own samples, and each link summed over the samples with both its blocks."
        )
    if dropped := sorted({f"{link.block} to {link.other_block}" for link in links if link.dropped}):
        yield f"Too few samples had both blocks to link {listed(dropped, 100)}."
