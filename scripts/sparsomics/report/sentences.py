"""Each analysis's result as a sentence for a paper."""

from collections.abc import Iterator

from sparsomics.plots import View, text
from sparsomics.plots.outcome import METRICS
from sparsomics.report import prose
from sparsomics.report.outline import OUTCOME, PCA, ReportedAnalysis
from sparsomics.wording import counted

_MOST_NAMES = 6


def result_sentences(analysis: ReportedAnalysis) -> str:
    view, blocks = analysis.view, prose.listed(analysis.settings["blocks"], 100)
    against = f" against {analysis.settings['design']['outcome']}" if analysis.role == OUTCOME else ""
    method = analysis.method[0].upper() + analysis.method[1:]
    start = f"{method} of {blocks}{against} (n = {analysis.summary['n_samples']:,})"
    if not view.is_validated:
        return f"{start} could not be validated, for lack of independent samples."
    if view.is_undecided:
        return f"{start} was {view.rows[1].verdict}."
    if not view.holding and analysis.role == PCA:
        return f"{start} found no component that recurred in half-samples."
    if not view.holding:
        return f"{start} found no significant component ({_numbers(view, 1)})."
    found = counted(len(view.holding), "recurring component" if view.is_pca else "significant component")
    return " ".join(
        [
            f"{start} found {found} among {len(view.rows)} fitted.",
            *_components(analysis),
            *performance(analysis),
            *_replicated(analysis),
            *performance(analysis, "replication_performance"),
        ]
    )


def performance(analysis: ReportedAnalysis, table: str = "performance") -> list[str]:
    """A sentence on how well all the blocks together predict the outcome, if there is one."""
    if table not in analysis.view:
        return []
    rows = analysis.view[table]
    rows = rows[(rows["blocks"] == "all") & rows["class"].isna() & (rows["metric"] != "rmse")]
    figures = [
        f"{METRICS[row.metric]} was {text.short_of_one(row.value)} (95% CI {text.decimal(row.low)} to "
        f"{text.decimal(row.high)}; chance {text.number(row.chance, 2)})"
        for row in rows.itertuples()
    ]
    where = "On held-out samples" if table == "performance" else "In the second cohort"
    return [f"{where}, {prose.listed(figures)}."] if figures else []


def _replicated(analysis: ReportedAnalysis) -> Iterator[str]:
    if "replication" in analysis.view:
        rows = analysis.view["replication"].dropna(subset="p_value")
        for replicates, own in rows[rows["component"].isin(analysis.view.holding)].groupby("replicates"):
            verb = "replicated" if replicates else "did not replicate"
            yield f"A second cohort {verb} {prose.components(own['component'])}."


def _components(analysis: ReportedAnalysis) -> Iterator[str]:
    view = analysis.view
    for k in view.holding:
        row = view.rows[k]
        numbers = (
            f"{text.percent(row.heldout_variance)} of held-out variance" if view.is_pca else _numbers(view, k)
        )
        stable = [
            f"{counted(len(own), 'stable feature')} in {block} "
            f"({prose.listed((name for name, _ in own), _MOST_NAMES)})"
            for block, own in analysis.stable_features(k).items()
        ]
        features = f"had {prose.listed(stable) or 'no stable feature'}"
        yield f"Component {k} ({numbers}) {features}."


def _numbers(view: View, component: int) -> str:
    row = view.rows[component]
    interval = f"{text.decimal(row.heldout_correlation_low)} to {text.decimal(row.heldout_correlation_high)}"
    return (
        f"held-out r = {text.short_of_one(row.heldout_correlation)}, 95% CI {interval}; "
        f"adjusted p {text.equals(view.p_value(component))}"
    )
