"""The section that compares the main settings with their variants."""

import json
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import pandas as pd

from sparsomics.plots import text
from sparsomics.plots.comparisons import LEAST_AGREEMENT
from sparsomics.plots.strength import estimate
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.tables import COMPONENT, PageTable, count, table


def variant_tables(
    changes: dict[str, Any], everything: list[ReportedAnalysis], comparisons: dict[str, pd.DataFrame]
) -> list[PageTable]:
    """What each variant changes, how each main component fares in it, and its own verdicts."""
    by_id = {analysis.id: analysis for analysis in everything}
    described = pd.DataFrame(
        {"variant": list(changes), "changes": ["; ".join(_flat(change)) for change in changes.values()]}
    )
    rows = [
        match._asdict()
        | {
            "where": by_id[name].label,
            "held_out": estimate(by_id[match.analysis].view, match.matched_component).figures[0],
            "selected": f"{match.selected_in_both} of {match.n_selected}",
        }
        for name, comparison in comparisons.items()
        for match in comparison.itertuples()
        if match.component in by_id[name].view.holding
    ]
    repeats = [analysis for analysis in everything if analysis.settings["variant"] is not None]
    verdicts = pd.DataFrame(
        {
            "where": analysis.label,
            "variant": analysis.settings["variant"],
            "verdict": analysis.summary["verdict"],
            "main": main.summary["verdict"] if (main := by_id.get(analysis.settings["main_id"])) else None,
        }
        for analysis in repeats
    )
    return [
        table(
            "What each variant changes",
            "",
            described,
            {"variant": ("Variant", str), "changes": ("Settings", str)},
        ),
        table(
            "Do the main components return?",
            "The match is the variant's component with the most similar scores. A component returns if its "
            f"match passes validation, and their scores agree at {LEAST_AGREEMENT} or more.",
            pd.DataFrame(rows),
            {
                "where": ("Analysis", str),
                **COMPONENT,
                "variant": ("Variant", str),
                "fate": ("Result", str),
                "matched_component": ("Match", count),
                "score_correlation": ("Scores agree", text.decimal),
                "held_out": ("Its held-out strength", str),
                "selected": ("Its features that both select", str),
            },
            failed=[not row["returns"] for row in rows],
        ),
        table(
            "Each variant's own verdicts",
            "A variant's components may hold, and yet be other patterns than the main ones.",
            verdicts,
            {
                "where": ("Analysis", str),
                "variant": ("Variant", str),
                "verdict": ("Its verdict", str),
                "main": ("Main verdict", str),
            },
            failed=[not analysis.view.holding for analysis in repeats],
        ),
    ]


def _flat(value: Any, place: str = "") -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, part in value.items():
            yield from _flat(part, f"{place}.{key}" if place else key)
    else:
        shown = PurePath(value).name if isinstance(value, str) and PurePath(value).is_absolute() else value
        yield f"{place}: {json.dumps(shown, ensure_ascii=False)}"
