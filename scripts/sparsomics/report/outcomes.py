"""The tables of an outcome's signature and of its baselines."""

from sparsomics.plots import text
from sparsomics.plots.signature import MODELS
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.tables import BLOCK, PageTable, count, table
from sparsomics.wording import METRICS


def signature(analysis: ReportedAnalysis, name: str) -> PageTable:
    rows = analysis.view[name]
    return table(
        "Signature",
        "These features predict the outcome together; others that follow it may have been left out as "
        "redundant. A coefficient is the change in the number, or in the log of the odds or the hazard, "
        "for one standard deviation. Grey rows count only for samples that lack another block.",
        rows.assign(feature=rows["label"].fillna(rows["feature"])),
        {
            **BLOCK,
            "feature": ("Feature", str),
            "class": ("Class", str),
            "coefficient": ("Coefficient", text.number),
        },
        failed=rows["standby"] | (not analysis.view.holding),
    )


def baselines(analysis: ReportedAnalysis, name: str) -> PageTable:
    rows = analysis.view[name]
    return table(
        "Baselines on the same held-out samples",
        "A difference is the model under “Against” less the row's model, with a paired interval. Lower "
        "is better for the Brier score and the RMSE.",
        rows.replace({"model": MODELS, "ours": MODELS, "metric": METRICS}),
        {
            "model": ("Model", str),
            "n_features": ("Features", count),
            "metric": ("Measure", str),
            "value": ("Value", text.short_of_one),
            "ours": ("Against", str),
            "difference": ("Difference", text.decimal),
            "difference_low": ("95% from", text.decimal),
            "difference_high": ("to", text.decimal),
        },
    )
