"""An analysis at a glance: a row for each component."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from sparsomics.plots import View, text
from sparsomics.plots.enrichment import FDR
from sparsomics.report.follows import Followed, followed
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.prose import listed
from sparsomics.results.status import caveats_of

_MOST_LETTERS, _FEWEST_A_BLOCK = 160, 3  # of the names that a component lists


class Features(NamedTuple):
    """The head of one block's list of associated features."""

    block: str
    names: dict[str, list[str]]  # by arrow, the strongest feature's first
    n_more: int


class ComponentCard(NamedTuple):
    component: int
    holds: bool
    status: str
    strength: str
    interval: str
    evidence: str
    features: list[Features]
    follows: list[Followed]
    remarks: list[str]


def findings(analysis: ReportedAnalysis) -> list[ComponentCard]:
    view, found = analysis.view, []
    for k, row in view.rows.items():
        if view.is_pca:
            numbers = text.percent(row.heldout_variance), "", text.decimal(row.score_agreement)
        else:
            ends = map(text.decimal, (row.heldout_correlation_low, row.heldout_correlation_high))
            interval = " to ".join(ends) if np.isfinite(row.heldout_correlation_low) else ""
            numbers = text.short_of_one(row.heldout_correlation), interval, view.p_value(k)
        if k in view.holding:
            details = leading(analysis.named_features(k)), followed(analysis, k), list(_remarks(analysis, k))
            found.append(ComponentCard(k, True, view.status(k), *numbers, *details))
        else:
            found.append(ComponentCard(k, False, view.status(k), *numbers, [], [], [sentence(row.verdict)]))
    return found


def leading(by_block: Mapping[str, pd.DataFrame], most_letters: int = _MOST_LETTERS) -> list[Features]:
    """From rows with a `label` and a `sign`, the strongest first."""
    found = []
    for block, rows in by_block.items():
        head = rows.head(most_letters // 4)
        letters = np.cumsum([len(str(name)) + 2 for name in head["label"]])
        head = head.head(max(_FEWEST_A_BLOCK, int((letters <= most_letters / len(by_block)).sum())))
        arrows = np.where(head["sign"] > 0, "↑", "↓")
        names = {
            arrow: [text.shortened(name, 150) for name in head["label"][arrows == arrow]]
            for arrow in dict.fromkeys(arrows)
        }
        found.append(Features(block, names, len(rows) - len(head)))
    return found


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def _remarks(analysis: ReportedAnalysis, component: int) -> Iterator[str]:
    view, row = analysis.view, analysis.view.rows[component]
    if caveats_of(row.caveats):
        yield sentence(row.verdict)
    elif "links" in view and len(view.blocks) > 1:
        yield f"Joins {listed(analysis.joined(component))}."
    if view.is_pca:
        yield f"Reconstructs {text.percent(row.variance_projected)} of the block."
    yield from enriched(view, component)
    yield from replication(view, component)


def enriched(view: View, component: int) -> Iterator[str]:
    if "enrichment" in view:
        rows = view["enrichment"]
        sets = rows[(rows["component"] == component) & (rows["fdr"] < FDR)].sort_values("fdr")["set"].unique()
        if len(sets):
            yield f"Enriched for {listed((text.shortened(name, 250) for name in sets), 4)}."


def replication(view: View, component: int) -> Iterator[str]:
    """With the blocks that the second cohort could test it in."""
    if "replication" in view:
        for row in view["replication"][view["replication"]["component"] == component].itertuples():
            absent = [block for block in view.blocks if block not in view.replicated_blocks]
            if np.isnan(row.p_value):
                yield "Not tested in the second cohort" + (
                    f", which lacks {listed(absent)}." if absent else "."
                )
            else:
                without = f", without {listed(absent)}" if absent else ""
                verb = "Replicates" if row.replicates else "Does not replicate"
                yield f"{verb} in the second cohort (n = {row.n_samples:,}{without})."
