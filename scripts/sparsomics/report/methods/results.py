"""Each analysis's result as a sentence for a paper."""

from collections.abc import Iterator

from sparsomics.plots import View, text
from sparsomics.report import prose
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.wording import METRICS, counted

_MOST_NAMES = 6


def result_sentences(analysis: ReportedAnalysis) -> str:
    view, blocks = analysis.view, prose.listed(analysis.settings["blocks"], 100)
    against = f" against {analysis.outcome}" if analysis.outcome else ""
    method = analysis.method[0].upper() + analysis.method[1:]
    start = f"{method} of {blocks}{against} (n = {analysis.summary['n_samples']:,})"
    if not view.is_validated:
        return f"{start} could not be validated, for lack of independent samples."
    if view.is_undecided:
        return f"{start} was {view.rows[1].verdict}."
    if not view.holding:
        return f"{start} found no validated component ({_numbers(view, 1)}): {view.rows[1].verdict}."
    found = counted(len(view.holding), "validated component")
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
    rows = rows[(rows["blocks"] == "all") & rows["class"].isna() & ~rows["metric"].isin(["rmse", "brier"])]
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
        for replicates, alike in rows[rows["component"].isin(analysis.view.holding)].groupby("replicates"):
            verb = "replicated" if replicates else "did not replicate"
            yield f"A second cohort {verb} {prose.components(alike['component'])}."


def _components(analysis: ReportedAnalysis) -> Iterator[str]:
    noun = f"{analysis.view.named_as} feature"
    for k in analysis.view.holding:
        lists = [
            f"{counted(len(rows), noun)} in {block} ({prose.listed(rows['label'], _MOST_NAMES)})"
            for block, rows in analysis.named_features(k).items()
        ]
        features = prose.listed(lists) or f"no {noun}"
        yield f"Component {k} ({_numbers(analysis.view, k)}) had {features}."


def _numbers(view: View, component: int) -> str:
    row = view.rows[component]
    if view.is_pca:
        return f"{text.percent(row.heldout_variance)} of held-out variance"
    interval = f"{text.decimal(row.heldout_correlation_low)} to {text.decimal(row.heldout_correlation_high)}"
    return (
        f"held-out r = {text.short_of_one(row.heldout_correlation)}, 95% CI {interval}; "
        f"adjusted p {text.equals(view.p_value(component))}"
    )
