"""The tables of structured sparsity: its settings, the groups, and how far the names matched."""

from sparsomics.plots import text
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.tables import BLOCK, COMPONENT, PageTable, count, table


def settings_table(analysis: ReportedAnalysis, name: str) -> PageTable:
    rows = analysis.view[name]
    return table(
        "Structure in each component",
        "Where tuning turned a setting off, the plain fit did at least as well on held-out samples.",
        rows.assign(
            value=rows["value"].map("{:g}".format).replace("nan", "off"),
            tuned=rows["tuned"].map({True: "tuning", False: "the settings"}),
        ),
        {
            **COMPONENT,
            **BLOCK,
            "setting": ("Setting", str),
            "value": ("Value", str),
            "tuned": ("Set by", str),
        },
    )


def groups_table(analysis: ReportedAnalysis, name: str) -> PageTable:
    rows = analysis.view[name]
    return table(
        "Groups of features",
        "Those that the fit selects, then those that only half-samples select. A group that few half-samples "
        "select may be a chance choice.",
        rows.assign(selected=rows["selected"].map({True: "yes", False: "no"})),
        {
            **COMPONENT,
            **BLOCK,
            "group": ("Group", str),
            "selected": ("In the fit", str),
            "selection_frequency": ("Half-samples", text.percent),
            "n_features": ("Features", count),
            "n_selected": ("Selected", count),
            "weight_share": ("Share of the weight", text.percent),
        },
        failed=~rows["component"].isin(analysis.view.holding),
    )


def coverage_table(analysis: ReportedAnalysis, name: str) -> PageTable:
    return table(
        "Features that the groups or the graph cover",
        "Selecting groups passes over features in none. Smoothing turns down features with no neighbour.",
        analysis.view[name].fillna({"unmatched": ""}),
        {
            **BLOCK,
            "source": ("Setting", str),
            "n_features": ("Features", count),
            "n_covered": ("Covered", count),
            "n_unmatched": ("Names that match no feature", count),
            "unmatched": ("Such as", str),
        },
    )
