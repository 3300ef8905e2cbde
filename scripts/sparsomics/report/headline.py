"""The answer, with which the report opens."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparsomics.plots import text
from sparsomics.report.cards import sentence
from sparsomics.report.follows import followed
from sparsomics.report.methods.results import performance
from sparsomics.report.outline import PCA, ROLES, ReportedAnalysis, in_role
from sparsomics.report.prose import listed
from sparsomics.wording import counted

Say = Callable[[list[ReportedAnalysis]], list[str]]


class Headline(NamedTuple):
    words: str
    details: list[str]
    found: bool


def headline(analyses: list[ReportedAnalysis], patterns: str) -> Headline:
    """`patterns` counts the catalogue, if there is one."""
    validated = [analysis for analysis in analyses if analysis.view.is_validated]
    if not validated:
        details = ["Any fits below describe these samples only. No component or feature was tested."]
        return Headline("This cohort is too small to validate.", details, False)
    undecided = [analysis for analysis in validated if analysis.view.is_undecided]
    decided = [analysis for analysis in validated if not analysis.view.is_undecided]
    outcome, joint, pairs, within = (in_role(decided, role) for role in ROLES)
    parts: list[tuple[list[ReportedAnalysis], Say]] = [(outcome, _outcome), (pairs, _pairs), (joint, _joint)]
    # A finding leads. Sparse PCA comes last either way, so that it cannot hide that nothing is shared.
    parts.sort(key=lambda part: not _any_holds(part[0]))
    if (
        patterns
    ):  # they stand for the counts of components, and lead if blocks are shared and there is no outcome
        parts = [part for part in parts if not (part[0] is joint and pairs and _any_holds(joint))]
        place = 0 if _any_holds(pairs + joint) and not outcome else 1
        parts.insert(place, (decided, lambda _: [patterns]))
    else:
        parts.append((within, _within))
    topics = [say(group) for group, say in (*parts, (validated, _replication)) if group]
    topics += [_undecided(undecided)] if undecided else []
    is_shared = _any_holds([analysis for analysis in decided if analysis.role != PCA])
    if undecided and not is_shared:
        return Headline("No verdict: change the settings and run again.", _paragraphs(topics[::-1]), False)
    if not _any_holds(validated):
        advice = (
            "The fits below still select features and look convincing on their training samples, as fits to "
            "pure noise do. Report none of those features. A weak signal may need more samples to show."
        )
        return Headline(
            "Nothing was found: no component passed validation.", [*_paragraphs(topics), advice], False
        )
    found = is_shared or len(within) == len(validated)
    return Headline(topics[0][0], _paragraphs([topics[0][1:], *topics[1:]]), found)


def _any_holds(analyses: list[ReportedAnalysis]) -> bool:
    return any(analysis.view.holding for analysis in analyses)


def _undecided(analyses: list[ReportedAnalysis]) -> list[str]:
    titles: dict[str, list[str]] = {}
    for analysis in analyses:
        titles.setdefault(analysis.view.rows[1].verdict, []).append(analysis.title)
    return [f"The analysis of {listed(names, 4)} is {verdict}." for verdict, names in titles.items()]


def _paragraphs(topics: list[list[str]]) -> list[str]:
    return [" ".join(sentences) for sentences in topics if sentences]


def _detectable(analyses: list[ReportedAnalysis]) -> list[str]:
    """What a failed test does not rule out."""
    sizes = [analysis.summary.get("detectable_correlation", np.nan) for analysis in analyses]
    if np.isnan(sizes).all():
        return []
    size = text.decimal(np.nanmax(sizes))
    return [
        f"This cohort could have shown a held-out correlation of {size} or more; a weaker one may be there."
    ]


def _pairs(pairs: list[ReportedAnalysis]) -> list[str]:
    holding = [pair for pair in pairs if pair.view.holding]
    if not holding:
        blocks = _blocks(pairs[0]) if len(pairs) == 1 else f"the blocks of any of the {len(pairs)} pairs"
        return [f"There is no evidence of shared signal between {blocks}.", *_detectable(pairs)]
    best = holding[0]
    strength = (
        f"correlate at {text.short_of_one(best.view.rows[1].heldout_correlation)} on held-out samples "
        f"(n = {best.summary['n_samples']:,}; adjusted p {text.equals(best.view.p_value(1))})."
    )
    for column in followed(best, 1)[:1]:
        strength += f" That component follows {column.variable} ({column.figures})."
    if len(pairs) == 1:
        shared = counted(len(best.view.holding), "validated component")
        return [f"The blocks {_blocks(best)} share {shared}.", f"On the first, their scores {strength}"]
    return [
        f"Shared signal holds in {len(holding)} of {len(pairs)} pairs of blocks.",
        f"The strongest pair is {_blocks(best)}, whose scores {strength}",
    ]


def _joint(analyses: list[ReportedAnalysis]) -> list[str]:
    holding, blocks = analyses[0].view.holding, len(analyses[0].settings["blocks"])
    found = counted(len(holding), "validated component") if holding else "no evidence of shared signal"
    return [f"The joint model of {blocks} blocks has {found}."]


def _outcome(analyses: list[ReportedAnalysis]) -> list[str]:
    first, view = analyses[0], analyses[0].view
    if not view.holding:
        return [
            f"There is no evidence of a link between {first.outcome} and {_blocks(first)}.",
            *_detectable([first]),
            *_comparison(first),
        ]
    joined = {block for k in view.holding for block in first.joined(k)}
    linked, others = (
        [block for block in view.blocks if (block in joined) == wanted] for wanted in (True, False)
    )
    found = counted(len(view.holding), "validated component")
    if not linked:
        sentences = [f"The outcome {first.outcome} is linked to the blocks as a whole by {found}."]
        sentences.append(sentence("which of them carry the link is unclear"))
    else:
        sentences = [f"The outcome {first.outcome} is linked to {listed(linked, 4)} by {found}."]
        sentences += [f"There is no evidence of a link to {listed(others, 4)}."] if others else []
    return [
        *sentences,
        *performance(first),
        *_comparison(first),
        *performance(first, "replication_performance"),
    ]


def _comparison(analysis: ReportedAnalysis) -> list[str]:
    """With the clinical variables and an elastic net. Results of format 1 have none."""
    words = analysis.summary.get("comparison")
    return [words] if words and isinstance(words, str) else []


def _replication(analyses: list[ReportedAnalysis]) -> list[str]:
    tested = [
        row.replicates
        for analysis in analyses
        if "replication" in analysis.view
        for row in analysis.view["replication"].itertuples()
        if row.component in analysis.view.holding and np.isfinite(row.p_value)
    ]
    if not tested:
        return []
    n_untested = sum(len(analysis.view.holding) for analysis in analyses) - len(tested)
    return [
        f"The second cohort replicates {sum(tested)} of the {counted(len(tested), 'validated component')} "
        "that it can test" + (f"; it cannot test the other {n_untested}." if n_untested else ".")
    ]


def _within(analyses: list[ReportedAnalysis]) -> list[str]:
    n_holding = sum(len(analysis.view.holding) for analysis in analyses)
    total = sum(len(analysis.view.rows) for analysis in analyses)
    where = f"Within {analyses[0].title}" if len(analyses) == 1 else "Within single blocks"
    verb = "holds" if n_holding <= 1 else "hold"
    return [f"{where}, {n_holding or 'none'} of {counted(total, 'sparse PCA component')} {verb}."]


def _blocks(analysis: ReportedAnalysis) -> str:
    return listed(analysis.settings["blocks"], 4)
