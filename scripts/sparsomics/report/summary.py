"""The answer, with which the report opens."""

from typing import NamedTuple

import numpy as np

from sparsomics.plots import text
from sparsomics.plots.enrichment import FDR
from sparsomics.report.outline import PCA, ROLES, ReportedAnalysis
from sparsomics.report.prose import listed
from sparsomics.report.sentences import performance
from sparsomics.wording import counted

_MOST_LETTERS, _FEWEST_A_BLOCK = 130, 2  # of the names that a component lists
_FOLLOWS_SHARE, _FOLLOWS_P = 0.25, 0.001


class Headline(NamedTuple):
    words: str
    details: list[str]
    found: bool


class Features(NamedTuple):
    block: str
    colour: str
    rising: list[str]
    falling: list[str]
    n_more: int


class Finding(NamedTuple):
    """One component, as a row of its analysis's card."""

    component: int
    holds: bool
    status: str
    verdict: str
    strength: str
    interval: str
    evidence: str
    features: list[Features]
    follows: list[tuple[str, str]]
    remarks: list[str]


def headline(analyses: list[ReportedAnalysis]) -> Headline:
    validated = [own for own in analyses if own.view.is_validated]
    if not validated:
        return Headline(
            "This cohort is too small to validate.",
            [
                "Any fits below describe these samples only. No component was tested, and no feature is "
                "called stable."
            ],
            False,
        )
    undecided = [own for own in validated if own.view.is_undecided]
    decided = [own for own in validated if not own.view.is_undecided]
    outcome, joint, pairs, within = ([own for own in decided if own.role == role] for role in ROLES)
    parts = [(outcome, _outcome), (pairs, _pairs), (joint, _joint)]
    # A finding leads. Sparse PCA comes last either way, so that it cannot hide "no shared signal".
    parts.sort(key=lambda part: not any(own.view.holding for own in part[0]))
    topics = [say(group) for group, say in (*parts, (within, _within), (validated, _replication)) if group]
    topics += [_undecided(undecided)] if undecided else []
    if undecided and not any(own.view.holding for own in decided if own.role != PCA):
        return Headline("No verdict: change the settings and run again.", _paragraphs(topics[::-1]), False)
    if not any(own.view.holding for own in validated):
        advice = (
            "The fits below still select features and look convincing on their training samples, as fits to "
            "pure noise do. Report none of those features. A weak signal may need more samples to show."
        )
        return Headline(
            "Nothing was found: no component passed validation.", [*_paragraphs(topics), advice], False
        )
    found = any(own.view.holding for own in validated if own.role != PCA) or len(within) == len(validated)
    return Headline(topics[0][0], _paragraphs([topics[0][1:], *topics[1:]]), found)


def _undecided(analyses: list[ReportedAnalysis]) -> list[str]:
    titles: dict[str, list[str]] = {}
    for own in analyses:
        titles.setdefault(own.view.rows[1].verdict, []).append(own.title)
    return [f"The analysis of {listed(own, 4)} is {verdict}." for verdict, own in titles.items()]


def _paragraphs(topics: list[list[str]]) -> list[str]:
    return [" ".join(sentences) for sentences in topics if sentences]


def _pairs(pairs: list[ReportedAnalysis]) -> list[str]:
    holding = [own for own in pairs if own.view.holding]
    if not holding:
        return [
            "No shared signal was found between "
            + (f"{_names(pairs[0])}." if len(pairs) == 1 else f"the blocks of {len(pairs)} pairs.")
        ]
    best = holding[0]
    first = best.view.rows[1]
    strength = (
        f"correlate at {text.short_of_one(first.heldout_correlation)} on held-out samples "
        f"(adjusted p {text.equals(best.view.p_value(1))})."
    )
    for name, share in _follows(best, 1)[:1]:
        strength += f" That pattern follows {name} (R² {share})."
    if len(pairs) == 1:
        shared = counted(len(best.view.holding), "validated pattern")
        return [f"The blocks {_names(best)} share {shared}.", f"On the first, their scores {strength}"]
    return [
        f"Shared signal holds in {len(holding)} of {len(pairs)} pairs of blocks.",
        f"The strongest pair is {_names(best)}, whose scores {strength}",
    ]


def _joint(analyses: list[ReportedAnalysis]) -> list[str]:
    holding, blocks = analyses[0].view.holding, len(analyses[0].settings["blocks"])
    found = counted(len(holding), "validated component") if holding else "no shared signal"
    return [f"The joint model of {blocks} blocks has {found}."]


def _outcome(analyses: list[ReportedAnalysis]) -> list[str]:
    first = analyses[0]
    outcome, blocks = first.settings["design"]["outcome"], listed(first.settings["blocks"], 4)
    if not first.view.holding:
        return [
            f"No link was found between {outcome} and the block{'s' * (len(first.view.blocks) > 1)} {blocks}."
        ]
    found = counted(len(first.view.holding), "validated component")
    return [
        f"The outcome {outcome} is linked to {blocks} by {found}.",
        *performance(first),
        *performance(first, "replication_performance"),
    ]


def _replication(analyses: list[ReportedAnalysis]) -> list[str]:
    tested = [
        row.replicates
        for own in analyses
        if "replication" in own.view
        for row in own.view["replication"].itertuples()
        if row.component in own.view.holding and np.isfinite(row.p_value)
    ]
    return (
        [
            f"The second cohort replicates {sum(tested)} of the "
            f"{counted(len(tested), 'validated component')} that it can test."
        ]
        if tested
        else []
    )


def _within(analyses: list[ReportedAnalysis]) -> list[str]:
    n_holding, total = (sum(len(getattr(own.view, name)) for own in analyses) for name in ("holding", "rows"))
    where = f"Within {analyses[0].title}" if len(analyses) == 1 else "Within single blocks"
    verb = "recurs" if n_holding == 1 or total == 1 else "recur"
    return [
        f"{where}, {n_holding or 'none'} of {counted(total, 'sparse PCA component')} {verb} in half-samples."
    ]


def _names(analysis: ReportedAnalysis) -> str:
    return listed(analysis.settings["blocks"])


def findings(analysis: ReportedAnalysis) -> list[Finding]:
    view, found = analysis.view, []
    for k, row in view.rows.items():
        if view.is_pca:
            numbers = text.percent(row.heldout_variance), "", text.decimal(row.score_agreement)
        else:
            ends = map(text.decimal, (row.heldout_correlation_low, row.heldout_correlation_high))
            interval = " to ".join(ends) if np.isfinite(row.heldout_correlation_low) else ""
            numbers = text.short_of_one(row.heldout_correlation), interval, view.p_value(k)
        holds = k in view.holding
        details = (
            (_stable(analysis, k), _follows(analysis, k), _remarks(analysis, k)) if holds else ([], [], [])
        )
        found.append(Finding(k, holds, view.status(k), row.verdict, *numbers, *details))
    return found


def _stable(analysis: ReportedAnalysis, component: int) -> list[Features]:
    by_block, found = analysis.stable_features(component), []
    for block, own in by_block.items():
        letters = np.cumsum([len(name) + 2 for name, _ in own])
        most = max(_FEWEST_A_BLOCK, int((letters <= _MOST_LETTERS / len(by_block)).sum()))
        rising, falling = (
            [text.shortened(name, 150) for name, weight in own[:most] if weight * sign > 0]
            for sign in (1, -1)
        )
        found.append(Features(block, analysis.view.block_colour(block), rising, falling, len(own[most:])))
    return found


def _remarks(analysis: ReportedAnalysis, component: int) -> list[str]:
    """How much it spans, what it goes with, its leading sets, and how it fared in a second cohort."""
    view, remarks = analysis.view, []
    if view.is_pca:
        remarks.append(f"Reconstructs {text.percent(view.rows[component].variance_projected)} of the block.")
    if getattr(view.rows[component], "mixes", False):
        remarks.append("Mixes with other components: read them together.")
    if "joined" in view["blocks"] and len(view.blocks) > 1:
        joined = view["blocks"].query(f"component == {component} and joined")["block"]
        names = "every block" if len(joined) == len(view.blocks) else listed(joined)
        remarks.append(f"Joins {names}." if names else "No single link is significant.")
    if "enrichment" in view:
        sets = view["enrichment"].query(f"component == {component} and fdr < {FDR}").sort_values("fdr")["set"]
        remarks += (
            [f"Enriched for {listed((text.shortened(own, 250) for own in sets.unique()), 3)}."]
            if len(sets)
            else []
        )
    if "replication" in view:
        remarks += [
            f"In the second cohort: {own.partition(':')[0]}."
            for own in view["replication"].query(f"component == {component}")["verdict"]
        ]
    return remarks


def followed(analysis: ReportedAnalysis, component: int) -> dict[str, float]:
    """The columns that explain much of a component's score in some block, the strongest first."""
    rows = [
        row
        for row in analysis.associations
        if row.component == component and row.r_squared >= _FOLLOWS_SHARE and row.p_value < _FOLLOWS_P
    ]
    strongest: dict[str, float] = {}
    for row in sorted(rows, key=lambda row: -row.r_squared):
        strongest.setdefault(row.variable, row.r_squared)
    return strongest


def _follows(analysis: ReportedAnalysis, component: int) -> list[tuple[str, str]]:
    return [(name, text.decimal(share)) for name, share in followed(analysis, component).items()][:3]
