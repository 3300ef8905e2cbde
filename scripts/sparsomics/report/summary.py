"""The answer, with which the report opens."""

from typing import NamedTuple

import numpy as np

from sparsomics.plots import text
from sparsomics.report.outline import JOINT, PAIR, PCA, Analysis
from sparsomics.report.prose import counted, listed

_MOST_NAMES, _FEWEST_A_BLOCK = 20, 3
_FOLLOWS_SHARE, _FOLLOWS_P = 0.25, 0.001


class Headline(NamedTuple):
    words: str
    details: list[str]
    found: bool


class Features(NamedTuple):
    block: str
    colour: str
    names: list[str]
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


def headline(analyses: list[Analysis]) -> Headline:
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
    pairs, joint, within = ([own for own in validated if own.role == role] for role in (PAIR, JOINT, PCA))
    sentences = [*_pairs(pairs), *map(_joint, joint), *_within(within)]
    if not any(own.view.holding for own in validated):
        advice = (
            "The fits below still select features and look convincing on their training samples, as fits to "
            "pure noise do. Report none of those features. A weak signal may need more samples to show."
        )
        return Headline(
            "Nothing was found: no component passed validation.", [" ".join(sentences), advice], False
        )
    found = any(own.view.holding for own in validated if own.role != PCA) or len(within) == len(validated)
    return Headline(sentences[0], [" ".join(sentences[1:])] if sentences[1:] else [], found)


def _pairs(pairs: list[Analysis]) -> list[str]:
    holding = [own for own in pairs if own.view.holding]
    if not pairs:
        return []
    if not holding:
        return [
            "No shared signal was found between "
            + (f"{_names(pairs[0])}." if len(pairs) == 1 else "any two blocks.")
        ]
    best = holding[0]
    first = best.view.rows[1]
    strength = (
        f"correlate at {text.decimal(first.heldout_correlation)} on held-out samples "
        f"(adjusted p {text.equals(text.p_value(first.p_adjusted))})."
    )
    if len(pairs) == 1:
        shared = counted(len(best.view.holding), "validated pattern")
        return [f"The blocks {_names(best)} share {shared}.", f"On the first, their scores {strength}"]
    return [
        f"Shared signal holds in {len(holding)} of {len(pairs)} pairs of blocks.",
        f"The strongest pair is {_names(best)}, whose scores {strength}",
    ]


def _joint(analysis: Analysis) -> str:
    holding, blocks = analysis.view.holding, len(analysis.settings["blocks"])
    found = counted(len(holding), "validated component") if holding else "no shared signal"
    return f"The joint model of {blocks} blocks has {found}."


def _within(analyses: list[Analysis]) -> list[str]:
    if not analyses:
        return []
    n_holding, total = (sum(len(getattr(own.view, name)) for own in analyses) for name in ("holding", "rows"))
    where = f"Within {analyses[0].title}" if len(analyses) == 1 else "Within single blocks"
    verb = "recurs" if n_holding == 1 or total == 1 else "recur"
    return [
        f"{where}, {n_holding or 'none'} of {counted(total, 'sparse PCA component')} {verb} in half-samples."
    ]


def _names(analysis: Analysis) -> str:
    return listed(analysis.settings["blocks"])


def findings(analysis: Analysis) -> list[Finding]:
    view, found = analysis.view, []
    for k, row in view.rows.items():
        if view.is_pca:
            numbers = text.percent(row.heldout_variance), "", text.decimal(row.score_agreement)
        else:
            ends = map(text.decimal, (row.heldout_correlation_low, row.heldout_correlation_high))
            interval = " to ".join(ends) if np.isfinite(row.heldout_correlation_low) else ""
            numbers = text.decimal(row.heldout_correlation), interval, text.p_value(row.p_adjusted)
        holds = k in view.holding
        features, follows = (_stable(analysis, k), _follows(analysis, k)) if holds else ([], [])
        found.append(Finding(k, holds, view.status(k), row.verdict, *numbers, features, follows))
    return found


def _stable(analysis: Analysis, component: int) -> list[Features]:
    view = analysis.view
    most = max(_FEWEST_A_BLOCK, _MOST_NAMES // len(view.blocks))
    names: dict[str, list[str]] = {}
    for k, block, feature in view.stable:
        if k == component:
            names.setdefault(block, []).append(view.label(block, feature))
    return [
        Features(block, view.block_colour(block), own[:most], max(0, len(own) - most))
        for block, own in names.items()
    ]


def followed(analysis: Analysis, component: int) -> dict[str, float]:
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


def _follows(analysis: Analysis, component: int) -> list[tuple[str, str]]:
    return [(name, text.decimal(share)) for name, share in followed(analysis, component).items()][:3]
