"""Methods: how components and features were tested."""

from collections.abc import Iterator

from sparsomics import defaults
from sparsomics.report.methods.references import cite
from sparsomics.report.outline import JOINT, OUTCOME, PAIR, PCA, ReportedAnalysis, in_role
from sparsomics.report.prose import listed
from sparsomics.results.folder import Results


def validated(analyses: list[ReportedAnalysis]) -> list[ReportedAnalysis]:
    return [analysis for analysis in analyses if analysis.view.is_validated]


def held_out(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if not (tested := validated(analyses)):
        yield f"With fewer than {defaults.MIN_UNITS} independent samples, no component was tested."
        return
    folds = f"{tested[0].settings['validation']['outer_folds']}-fold nested cross-validation"
    if "studies" in tested[0].view and tested[0].view["studies"]["study"].nunique() > 1:
        folds = "nested cross-validation over whole studies"
    elif repeats := {_n_repeats(analysis) for analysis in tested} - {1}:
        some = " in the analyses with few subjects" * any(_n_repeats(analysis) == 1 for analysis in tested)
        folds += f" (the median of {' or '.join(map(str, sorted(repeats)))} draws of the folds{some})"
    yield (
        f"Each component's strength was estimated by {folds}, "
        "which repeated any tuning within each training set."
    )
    if in_role(tested, PAIR, JOINT, OUTCOME):
        yield "The 95% intervals of held-out correlations came from a jackknife over subjects."


def _n_repeats(analysis: ReportedAnalysis) -> int:
    return defaults.outer_repeats(analysis.summary["n_subjects"])


def tests(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if not (tested := validated(analyses)):
        return
    between, plan = in_role(tested, PAIR, JOINT, OUTCOME), tested[0].settings["validation"]
    if permuted := [analysis for analysis in between if "permutations" in analysis.view]:
        has_stopped = any(len(analysis.view["permutations"]) <= plan["permutations"] for analysis in permuted)
        yield (
            f"Whether the blocks were related at all was tested with {plan['permutations']:,} permutations "
            f"{cite('permutations')}{', stopped early where p was above 0.2' * has_stopped}, and this gave "
            "the first component's p-value. Samples were scaled to unit length about their spatial median, "
            "and the statistic was the largest of four standardised measures: the sums of the second and "
            "of the eighth powers of the cross-correlations, and a plain and a flattened sparse fit."
        )
    if len(permuted) < len(tested) or any(len(analysis.view.rows) > 1 for analysis in tested):
        yield (
            f"{'Every other' if permuted else 'Each'} component got the larger p-value of two tests on "
            "held-out scores: that they correlated, and that they added a dimension to the earlier "
            "components'."
        )
    if (n_pairs := len(in_role(tested, PAIR))) > 1:
        yield f"P-values were adjusted across the {n_pairs} pairs of blocks {cite('holm')}."
    yield f"Components were accepted in order at α = {plan['alpha']:g}, up to the first that failed."
    if between:
        yield (
            "Between blocks, a component's held-out scores also had to correlate with its reported scores at "
            f"{defaults.HELD_OUT_AGREEMENT} or more, and its held-out correlation had to reach "
            f"{defaults.HELD_OUT_CORRELATION} or have an interval above zero."
        )
    if within := in_role(tested, PCA):
        adjusted = f", with p-values adjusted across the blocks {cite('holm')}" * (len(within) > 1)
        yield (
            f"For sparse PCA the tests compared two halves of the selected features{adjusted}, and the "
            "pattern had to be found again, by fits to complementary halves of the cohort or by the outer "
            f"folds, with scores that correlated at {defaults.RECURRING_AGREEMENT} or more."
        )


def confounders(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    tables = [analysis.view["components"] for analysis in analyses]
    if any("survives_depth" in table for table in tables):
        yield (
            "In blocks of counts, a component had to keep half of its held-out covariance after "
            "regression on the samples' log totals."
        )
    if batches := sorted({name for table in tables if "batch" in table for name in table["batch"].dropna()}):
        yield f"Each was checked for keeping half of that covariance after regression on {listed(batches)}."


def features(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if not (tested := validated(analyses)):
        return
    plan = tested[0].settings["validation"]
    if holding := [analysis for analysis in tested if analysis.view.holding]:
        partners = {
            "the linked blocks": in_role(holding, PAIR, JOINT),
            "the outcome, in the model against it": in_role(holding, OUTCOME),
            "the other half of the features, in sparse PCA": in_role(holding, PCA),
        }
        partner = "; or of ".join(words for words, is_used in partners.items() if is_used)
        yield (
            "In each accepted component, every feature that passed the filters was correlated with a "
            f"held-out score that it had no part in (that of {partner}). Up to {defaults.LARGE_COHORT:,} "
            "samples, the more normal of the two was replaced by its normal scores. A feature was called "
            f"associated at a q-value of at most {plan['alpha']:g}, within its block and component "
            f"{cite('fdr under dependence')}."
        )
    yield (
        f"As a diagnostic, selection frequencies came from {plan['stability_pairs']} complementary pairs of "
        f"half-samples {cite('stability')}."
    )
