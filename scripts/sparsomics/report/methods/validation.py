"""Methods: how components and features were tested."""

from collections.abc import Iterator

from sparsomics import defaults
from sparsomics.report.methods.references import cite
from sparsomics.report.outline import JOINT, OUTCOME, PAIR, PCA, ReportedAnalysis, in_role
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
    yield (
        f"Each component's strength was estimated by {folds}, "
        "which repeated any tuning within each training set."
    )
    if in_role(tested, PAIR, JOINT, OUTCOME):
        yield "The 95% intervals of held-out correlations came from a jackknife over subjects."


def tests(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if in_role(validated(analyses), PCA):
        yield (
            "A sparse PCA component was accepted if fits to complementary halves of the cohort gave scores "
            f"that correlated at {defaults.RECURRING_AGREEMENT} or more, singly or combined."
        )
    if not (tested := in_role(validated(analyses), PAIR, JOINT, OUTCOME)):
        return
    plan = tested[0].settings["validation"]
    if permuted := [analysis for analysis in tested if "permutations" in analysis.view]:
        yield (
            f"Between blocks, the first component was tested with {plan['permutations']:,} permutations "
            f"{cite('permutations')}, using the largest standardised objective over the grid so that the "
            "test stays valid after tuning."
        )
    if any(
        row.p_value != row.permutation_p_value for row in (analysis.view.rows[1] for analysis in permuted)
    ):
        yield (
            "A one-sided test of the held-out correlation also had to pass where the same samples were noisy "
            "in both blocks, and stood in, at 100 times its p-value, where that was smaller."
        )
    if len(permuted) < len(tested):
        yield (
            "Where the design allowed too few permutations, the first component had a one-sided test of its "
            "held-out correlation."
        )
    if any(len(analysis.view.rows) > 1 for analysis in tested):
        yield "Each later component was tested on held-out scores, for association beyond the earlier ones."
    if (n_pairs := len(in_role(tested, PAIR))) > 1:
        yield f"P-values were adjusted across the {n_pairs} pairs of blocks {cite('holm')}."
    yield f"Components were accepted in order at α = {plan['alpha']:g}, up to the first that failed."


def features(_: Results, analyses: list[ReportedAnalysis]) -> Iterator[str]:
    if tested := validated(analyses):
        n_pairs = tested[0].settings["validation"]["stability_pairs"]
        yield (
            f"As a diagnostic, selection frequencies came from {n_pairs} "
            f"complementary pairs of half-samples {cite('stability')}."
        )
