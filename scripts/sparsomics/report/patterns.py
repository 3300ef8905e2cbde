"""The catalogue of patterns, with which the report opens: a card for each."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd

from sparsomics.plots import text
from sparsomics.report import attention, cards
from sparsomics.report.follows import MOST_COLUMNS, Followed, followed
from sparsomics.report.outline import ReportedAnalysis
from sparsomics.report.prose import listed
from sparsomics.results.status import caveats_of
from sparsomics.wording import counted

Patterns = Mapping[str, pd.DataFrame]
_LETTERS_A_BLOCK = 150  # of the names that a pattern lists


class Card(NamedTuple):
    number: int
    is_shared: bool
    place: str  # its blocks, with the variance that it explains in each
    evidence: str
    follows: list[Followed]
    features: list[cards.Features]
    remarks: list[str]
    doubts: list[str]  # the topics of the warnings that touch its leading member
    members: list[tuple[ReportedAnalysis, list[int]]]


def pattern_cards(patterns: Patterns, analyses: list[ReportedAnalysis]) -> list[Card]:
    by_id = {analysis.id: analysis for analysis in analyses}
    return [_card(patterns, row, by_id) for row in patterns["summary"].itertuples()] if patterns else []


def counted_patterns(patterns: Patterns) -> str:
    """As the headline has them, or nothing if there is none."""
    if not len(kinds := patterns["summary"]["kind"] if patterns else ()):
        return ""
    words = {
        "shared": "shared between blocks",
        "alone": "within one block",
        "outcome": "found by fitting the outcome",
    }
    counts = {place: count for kind, place in words.items() if (count := list(kinds).count(kind))}
    if len(counts) == 1:
        return f"The cohort holds {counted(len(kinds), 'pattern')} {next(iter(counts))}."
    parts = listed(f"{count} {place}" for place, count in counts.items())
    return f"The cohort holds {len(kinds)} patterns: {parts}."


def followed_by_pattern(patterns: Patterns, number: int) -> list[Followed]:
    rows = _rows(patterns, "associations", number)
    rows = rows[rows["follows"]].sort_values("r_squared", ascending=False).head(MOST_COLUMNS)
    return [Followed(row.variable, row.r_squared, "", row.circular) for row in rows.itertuples()]


def _rows(patterns: Patterns, name: str, number: int) -> pd.DataFrame:
    return patterns[name][patterns[name]["pattern"] == number]


def _card(patterns: Patterns, summary: Any, by_id: Mapping[str, ReportedAnalysis]) -> Card:
    blocks, features, members = (
        _rows(patterns, name, summary.pattern) for name in ("patterns", "features", "members")
    )
    leader = by_id[summary.analysis]
    shares = listed(f"{row.block} ({text.percent(row.variance_explained)})" for row in blocks.itertuples())
    place = {"shared": f"shared by {shares}", "alone": f"in {shares} alone"}.get(summary.kind, f"in {shares}")
    features = features.assign(
        sign=features["correlation"], label=features["label"].fillna(features["feature"])
    )
    by_block = dict(list(features.groupby("block")))
    sources = dict.fromkeys(zip(blocks["analysis"], blocks["component"], strict=True))
    remarks = [words for name, k in sources for words in cards.enriched(by_id[name].view, k)][:1]
    if caveats_of(summary.caveats):
        remarks.insert(0, cards.sentence(leader.view.rows[summary.component].verdict))
    in_blocks = [
        column for name, k in sources for column in followed(by_id[name], k) if not column.is_circular
    ]
    unaided = {column.variable: column for column in sorted(in_blocks, key=lambda column: column.share)}
    return Card(
        summary.pattern,
        summary.kind != "alone",
        place,
        _evidence(leader, summary.component),
        [
            column._replace(unaided=unaided.get(column.variable) if column.is_circular else None)
            for column in followed_by_pattern(patterns, summary.pattern)
        ],
        cards.leading(by_block, _LETTERS_A_BLOCK * len(by_block)),
        [*remarks, *_replication(members[members["role"].isin(["leads", "same"])], by_id)],
        attention.topics(leader, summary.component),
        [(by_id[name], sorted(ks)) for name, ks in members.groupby("analysis", sort=False)["component"]],
    )


def _evidence(leader: ReportedAnalysis, component: int) -> str:
    view, row, size = leader.view, leader.view.rows[component], f"n = {leader.summary['n_samples']:,}"
    if view.is_pca:
        words = f"Separate halves of the cohort give scores that agree at {text.decimal(row.score_agreement)}"
        if not hasattr(row, "split_half_correlation"):
            return f"{words} ({size})."
        return (
            f"Held-out correlation {text.short_of_one(row.split_half_correlation)} between two halves of its "
            f"features (adjusted p {text.equals(view.p_value(component))}; {size}). {words}."
        )
    between = (
        f"with {leader.outcome}"
        if leader.outcome
        else f"between {listed(leader.joined(component) or view.blocks)}"
    )
    interval = f"{text.decimal(row.heldout_correlation_low)} to {text.decimal(row.heldout_correlation_high)}"
    return (
        f"Held-out correlation {text.short_of_one(row.heldout_correlation)} {between} "
        f"(95% interval {interval}; adjusted p {text.equals(view.p_value(component))}; {size})."
    )


def _replication(members: pd.DataFrame, by_id: Mapping[str, ReportedAnalysis]) -> Iterator[str]:
    """Member by member, as a second cohort may have only some of the pattern's blocks."""
    if not any("replication" in analysis.view for analysis in by_id.values()):
        return
    outcomes: dict[str, list[str]] = {}
    for member in members.itertuples():
        view = by_id[member.analysis].view
        tested = view["replication"].dropna(subset="p_value") if "replication" in view else pd.DataFrame()
        for row in tested.itertuples():
            if row.component == member.component:
                against = [outcome] if (outcome := by_id[member.analysis].outcome) else []
                place = " × ".join([*view.replicated_blocks, *against])
                outcomes.setdefault("replicates" if row.replicates else "does not replicate", []).append(
                    place
                )
    results = [f"{verb} in {listed(dict.fromkeys(places))}" for verb, places in outcomes.items()]
    yield (
        f"In the second cohort it {', and '.join(results)}."
        if results
        else "The second cohort cannot test it."
    )
