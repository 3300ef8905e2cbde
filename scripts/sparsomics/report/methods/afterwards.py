"""Methods: what was done with the fitted models, and the software."""

from collections.abc import Iterator

from sparsomics.patterns.merging import NEW, SAME
from sparsomics.report.cohort import second_cohort
from sparsomics.report.methods.references import cite
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.prose import listed
from sparsomics.results.folder import Results
from sparsomics.wording import counted

_LIBRARIES = {"python": "Python", "numpy": "NumPy", "scipy": "SciPy", "numba": "Numba"}


def patterns(results: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if len(results.patterns.get("summary", ())) and len(analyses) > 1:
        yield (
            "The validated components of all analyses were merged into patterns: two whose scores in a block "
            f"correlated at {SAME} or more were the same, and one began a new pattern if the earlier "
            f"patterns left {NEW:.0%} of its variance unexplained. A pattern was called shared only between "
            "blocks whose link had been tested, with Bonferroni's correction across the analyses."
        )


def imputation(results: Results, _: list[ReportedAnalysis]) -> Iterator[str]:
    if len(quality := results.imputed.get("quality", ())):
        yield (
            f"For samples that lacked {listed(quality['block'].unique())}, values were predicted from "
            "their other blocks by ridge regression. No fit or test used those values."
        )


def rotation(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if rotated := [analysis.view for analysis in analyses if "rotation_summary" in analysis.view]:
        summary = rotated[0]["rotation_summary"].iloc[0]
        kind = "oblique" if summary["oblique"] else "orthogonal"
        kind += ", with Kaiser normalisation" if summary["normalize"] else ""
        yield (
            f"Separately, the dense principal components were rotated to the {summary['criterion']} "
            f"criterion ({kind}), without validation."
        )


def enrichment(results: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    tables = [analysis.view["enrichment"] for analysis in analyses if "enrichment" in analysis.view]
    if files := sorted({file for table in tables for file in table["file"]}):
        yield (
            f"The sets of {listed(files)} with at least {results.run['settings']['report']['min_set_size']} "
            "tested members were compared with the other tested features by van der Waerden's rank test, "
            "of the signed and of the absolute correlations, with Bonferroni's correction for the two. A "
            "set took the larger of that p-value and Simes's for its members' own tests, with "
            f"a false discovery rate within each block and component {cite('fdr')}."
        )


def repeats(results: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if description := second_cohort(results, analyses):
        yield "The fitted models were applied, without refitting, to a second cohort."
        yield from description
    if variants := list(results.run["settings"]["variants"]):
        yield f"The analysis was repeated under {counted(len(variants), 'variant')} ({listed(variants)})."


def software(results: Results, _: list[ReportedAnalysis]) -> Iterator[str]:
    versions = results.run["versions"]
    used = [f"{name} {versions[key]}" for key, name in _LIBRARIES.items() if key in versions]
    runner = (
        f", run by Snakemake {versions['snakemake']} {cite('snakemake')}" if "snakemake" in versions else ""
    )
    seed = results.run["settings"]["seed"]
    yield f"We used sparsomics {versions['sparsomics']} ({', '.join(used)}; seed {seed}){runner}."
