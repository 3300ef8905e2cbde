"""Decide which findings are the same pattern.

Scores are compared only within a block, and a pattern gains a block only by a tested link. So two blocks
never come to share a pattern just because their scores look alike.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from sparsomics.patterns.findings import Finding

# The correlation from which two scores of a block are the same pattern.
SAME = 0.75
_PLAINLY_SAME = 0.9
# A finding is a new pattern if the earlier ones leave this share of its scores' variance unexplained.
NEW = 0.4
_FEWEST_IN_COMMON = 10


class Member(NamedTuple):
    finding: Finding
    similarity: float  # signed
    role: str  # leads, same, mixture or unconfirmed


@dataclass
class Pattern:
    members: list[Member] = field(default_factory=list)
    sources: dict[str, Member] = field(default_factory=dict)  # the member that brought in each block

    @property
    def leader(self) -> Finding:
        return self.members[0].finding

    @property
    def scoring(self) -> list[Member]:
        """The members that make its score. Those of another kind would bend it towards their own aim."""
        return [one for one in self.members if one.role != "mixture" and one.finding.kind == self.leader.kind]

    def scoring_in(self, block: str) -> list[Member]:
        """An unconfirmed link counts only in a block that the pattern has."""
        return [one for one in self.scoring if block in one.finding.blocks and block in self.sources]

    def add(self, member: Member) -> None:
        self.members.append(member)
        if member.role == "leads" or (member.role == "same" and member.finding.kind == "shared"):
            for block in member.finding.blocks:
                self.sources.setdefault(block, member)


class _Comparison:
    def __init__(self, scores: Mapping[str, pd.DataFrame]) -> None:
        self._places = {block: {key: at for at, key in enumerate(table)} for block, table in scores.items()}
        self._correlations = {
            block: table.corr(min_periods=_FEWEST_IN_COMMON).fillna(0).to_numpy()
            for block, table in scores.items()
        }

    def between(self, block: str, some: list[Finding], others: list[Finding]) -> np.ndarray:
        rows, columns = ([self._places[block][one.key] for one in part] for part in (some, others))
        return self._correlations[block][np.ix_(rows, columns)]

    def recurrence(self, finding: Finding) -> float:
        """A pure pattern comes back in other analyses, and a chance mixture of patterns does not."""
        counts = []
        for block in finding.blocks:
            row = self._correlations[block][self._places[block][finding.key]]
            counts.append(np.sum(row**8))
        return float(min(counts))

    def similarity(self, finding: Finding, pattern: Pattern) -> float:
        """The mean correlation over the blocks that both have."""
        correlations = [
            self.between(block, [finding], [source.finding]).item() * np.sign(source.similarity)
            for block in finding.blocks
            if (source := pattern.sources.get(block))
        ]
        return float(np.mean(correlations)) if correlations else 0.0

    def repeats_a_member(self, finding: Finding, pattern: Pattern) -> bool:
        """Whether each of its scores is the same as one that goes into the pattern's."""
        for block in finding.blocks:
            members = [one.finding for one in pattern.scoring_in(block)]
            if np.abs(self.between(block, [finding], members)).max(initial=0) < SAME:
                return False
        return True

    def novelty(self, finding: Finding, patterns: list[Pattern]) -> float:
        """The share of its scores' variance that the patterns leave, on average over its blocks."""
        left = []
        for block in finding.blocks:
            known = [pattern.sources[block].finding for pattern in patterns if block in pattern.sources]
            along = self.between(block, known, [finding])[:, 0]
            inverse = np.linalg.pinv(self.between(block, known, known), 0.05, hermitian=True)
            left.append(max(0, 1 - along @ inverse @ along))
        return float(np.mean(left))


def merge(found: list[Finding], scores: Mapping[str, pd.DataFrame]) -> list[Pattern]:
    """Each finding joins the closest pattern, or begins one if the earlier patterns do not explain it."""
    compare, patterns = _Comparison(scores), list[Pattern]()
    found = [_corroborated(compare, finding, found) for finding in found]
    for _, turn in groupby(sorted(found, key=_turn), _turn):
        waiting = sorted(turn, key=compare.recurrence, reverse=True)
        while waiting:
            # A pattern takes its plain links before the next one begins, or a chain of them could be cut.
            closest = {one: _closest(compare, one, patterns) for one in waiting}
            finding = next((one for one in waiting if abs(closest[one][0]) >= _PLAINLY_SAME), waiting[0])
            waiting.remove(finding)
            similarity, pattern = closest[finding]
            if abs(similarity) >= SAME and not _bridges(compare, finding, pattern, patterns):
                counts = finding.confirmed or set(finding.blocks) <= set(pattern.sources)
                pattern.add(Member(finding, similarity, "same" if counts else "unconfirmed"))
            elif (
                abs(similarity) >= SAME
                or compare.repeats_a_member(finding, pattern)
                or compare.novelty(finding, patterns) < NEW
            ):
                pattern.add(Member(finding, similarity, "mixture"))
            else:
                patterns.append(Pattern())
                patterns[-1].add(Member(finding, 1.0, "leads"))
    return patterns


def _corroborated(compare: _Comparison, finding: Finding, found: list[Finding]) -> Finding:
    """A joint model's link ranks as a pair's confirmed one if the pair has the same in both its blocks."""
    for other in found if finding.is_joint else []:
        if (
            other.confirmed
            and not other.is_joint
            and other.kind == "shared"
            and set(other.blocks) == set(finding.blocks)
        ):
            likeness = min(abs(compare.between(block, [finding], [other]).item()) for block in finding.blocks)
            if likeness >= SAME:
                return replace(finding, confirmed=True, is_joint=False)
    return finding


def _turn(finding: Finding) -> tuple[int, bool]:
    """A pair goes before a joint model, which can mix the patterns of different pairs in one component."""
    order = [("shared", True), ("alone", True), ("shared", False), ("outcome", True)]
    return order.index((finding.kind, finding.confirmed)), finding.is_joint


def _bridges(compare: _Comparison, finding: Finding, pattern: Pattern, patterns: list[Pattern]) -> bool:
    """Whether a joint model's link would bring in a block whose score is already another pattern."""
    ends = [replace(finding, blocks=(block,)) for block in finding.blocks if block not in pattern.sources]
    return finding.is_joint and any(abs(_closest(compare, end, patterns)[0]) >= SAME for end in ends)


def _closest(compare: _Comparison, finding: Finding, patterns: list[Pattern]) -> tuple[float, Pattern]:
    options = [(compare.similarity(finding, pattern), pattern) for pattern in patterns]
    return max(options, key=lambda option: abs(option[0]), default=(0.0, Pattern()))
