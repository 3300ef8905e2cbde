"""The section that compares the main settings with their variants."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from sparsomics.plots import text
from sparsomics.plots.strength import estimate
from sparsomics.report import prose
from sparsomics.report.attention import LEAST_AGREEMENT, Note
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.tables import COMPONENT, PageTable, count, table


def variant_tables(
    changes: dict[str, Any], everything: list[ReportedAnalysis], comparisons: dict[str, pd.DataFrame]
) -> list[PageTable]:
    """What each variant changes, its verdicts, and how each main component fares in it."""
    by_id = {own.id: own for own in everything}
    described = pd.DataFrame(
        {"variant": list(changes), "changes": ["; ".join(_flat(own)) for own in changes.values()]}
    )
    repeats = [own for own in everything if own.settings["variant"] is not None]
    verdicts = pd.DataFrame(
        {
            "analysis": f"{own.title} ({own.method})",
            "variant": own.settings["variant"],
            "verdict": own.summary["verdict"],
            "main": main.summary["verdict"] if (main := by_id.get(own.settings["main_id"])) else None,
            "folder": own.id,
        }
        for own in repeats
    )
    rows = [
        match._asdict()
        | {
            "analysis": by_id[name].title,
            "is_failed": match.matched_component not in by_id[match.analysis].view.holding,
            "held_out": estimate(by_id[match.analysis].view, match.matched_component).figures[0],
            "selected": f"{match.selected_in_both} of {match.n_selected}",
            "stable": f"{match.stable_in_both} of {match.n_stable}",
        }
        for name, own in comparisons.items()
        for match in own.itertuples()
        if match.component in by_id[name].view.leading
    ]
    return [
        table(
            "What each variant changes",
            "",
            described,
            {"variant": ("Variant", str), "changes": ("Settings", str)},
        ),
        table(
            "Verdicts",
            "Each variant's own tables are in its folder of the results.",
            verdicts,
            {
                "analysis": ("ReportedAnalysis", str),
                "variant": ("Variant", str),
                "verdict": ("Its verdict", str),
                "main": ("Main verdict", str),
                "folder": ("Folder", str),
            },
            failed=[not own.view.holding for own in repeats],
        ),
        table(
            "Main components in each variant",
            "The match is the variant's component with the most similar scores. The last two columns count "
            "how many of its features the main component has too.",
            pd.DataFrame(rows),
            {
                "analysis": ("ReportedAnalysis", str),
                **COMPONENT,
                "variant": ("Variant", str),
                "matched_component": ("Match", count),
                "score_correlation": ("Scores agree", text.decimal),
                "held_out": ("Held out", str),
                "selected": ("Selected in both", str),
                "stable": ("Stable in both", str),
            },
            failed=[row["is_failed"] for row in rows],
        ),
    ]


def variant_notes(
    analysis: ReportedAnalysis, comparison: pd.DataFrame, everything: list[ReportedAnalysis]
) -> list[Note]:
    """The components that hold, but not under some variant."""
    holding = {own.id: own.view.holding for own in everything}
    lost = [
        match
        for match in comparison.itertuples()
        if match.component in analysis.view.holding
        and (
            match.score_correlation < LEAST_AGREEMENT
            or match.matched_component not in holding[match.analysis]
        )
    ]
    by_variant = [
        f"{prose.components(own.component for own in lost if own.variant == name)} under “{name}”"
        for name in dict.fromkeys(own.variant for own in lost)
    ]
    words = f"No similar component passes validation for {prose.listed(by_variant, 5)}."
    return [Note("Depends on the variant", words)] if lost else []


def _flat(value: Any, place: str = "") -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, own in value.items():
            yield from _flat(own, f"{place}.{key}" if place else key)
    else:
        yield f"{place}: {json.dumps(value, ensure_ascii=False)}"
