"""How an outcome was predicted, and what the predictions were compared with."""

from collections.abc import Iterator

from sparsomics.report.methods.references import cite
from sparsomics.report.methods.validation import validated
from sparsomics.report.outline import OUTCOME, ReportedAnalysis, in_role
from sparsomics.results.folder import Results

_REGRESSIONS = {"class": "logistic", "number": "linear", "survival": "Cox"}


def response(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if any(analysis.summary["outcome_kind"] == "survival" for analysis in in_role(analyses, OUTCOME)):
        yield (
            f"The censored times were represented by their martingale residuals {cite('martingale')} under "
            "the Nelson–Aalen hazard of each training set."
        )


def prediction(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if not (tested := in_role(validated(analyses), OUTCOME)):
        return
    view, regression = tested[0].view, _REGRESSIONS[tested[0].summary["outcome_kind"]]
    if "signature" not in view:  # results of format 1
        yield "The same folds scored the outcome's predictions, from linear models on each block's scores."
        return
    yield (
        "The same folds scored a signature of the outcome. It took a panel of features from each block by a "
        f"relaxed elastic net {cite('elastic net')} on values limited to three standard deviations, and "
        f"combined the panels by {regression} regression on their inner cross-validated predictions."
    )
    has_clinical = "clinical" in set(view["baselines"]["model"])
    clinical = ", and with the covariates alone and beside it" * has_clinical
    yield (
        f"It was compared with a tuned least-squares elastic net of all blocks{clinical}. The 95% intervals "
        "came from a paired bootstrap of subjects, with the variance doubled for the overlap of the folds."
    )


def hazards(results: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if any(len(analysis.view.get("hazards", ())) for analysis in analyses):
        adjusted = " and the covariates" * bool(results.run["settings"]["design"]["covariates"])
        yield (
            f"Scores that were learnt without the outcome were related to it by Cox regression on the score"
            f"{adjusted}, with Breslow's rule for ties and Holm's correction."
        )
