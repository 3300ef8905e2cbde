"""The run's analyses, in the order that a reader wants them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from sparsomics.plots import View
from sparsomics.report.prose import listed
from sparsomics.results.folder import Results

OUTCOME, JOINT, PAIR, PCA = ROLES = ("outcome", "joint", "pair", "pca")


@dataclass(frozen=True)
class ReportedAnalysis:
    id: str  # its folder
    anchor: str
    settings: Mapping[str, Any]
    view: View

    @property
    def role(self) -> str:
        return PCA if self.settings["kind"] == "spca" else self.settings.get("model", PAIR)

    @property
    def title(self) -> str:
        blocks = self.settings["blocks"]
        if self.role == OUTCOME:
            return f"{self.settings['design']['outcome']} from {listed(blocks, 4)}"
        return f"{len(blocks)} blocks together" if self.role == JOINT else " × ".join(blocks)

    @property
    def method(self) -> str:
        if self.role == PCA:
            return "sparse PCA"
        name = "sparse CCA" if self.settings.get("cca_ridge") is not None else "sparse PLS"
        return f"joint {name}" if self.role == JOINT else name

    @cached_property
    def summary(self) -> pd.Series:
        return self.view["summary"].iloc[0]

    @cached_property
    def associations(self) -> list[Any]:
        return list(self.view["associations"].itertuples())

    def stable_features(self, component: int) -> dict[str, list[tuple[str, float]]]:
        """Names and weights by block, the heaviest first."""
        found: dict[str, list[tuple[str, float]]] = {}
        for (k, block, feature), weight in self.view.stable.items():
            if k == component:
                found.setdefault(block, []).append((self.view.label(block, feature), weight))
        return found

    @property
    def strength(self) -> float:
        """What orders analyses of one kind: pairs that hold go first, the strongest at the head."""
        return self.view.rows[1].heldout_correlation + 2 if self.role == PAIR and self.view.holding else 0


def outline(results: Results) -> list[ReportedAnalysis]:
    """The main analyses and the variants'."""
    blocks = list(results.run["settings"]["blocks"])
    analyses = [
        ReportedAnalysis(name, f"analysis-{number}", own, View(results.analyses[name], cohort_blocks=blocks))
        for number, (name, own) in enumerate(results.run["settings"]["analyses"].items(), 1)
    ]
    return sorted(analyses, key=lambda own: (ROLES.index(own.role), -own.strength))


def illustrated(analyses: list[ReportedAnalysis], most: int) -> list[ReportedAnalysis]:
    """Those that get figures. What holds goes first, and each kind in turn, so that pairs do not take all."""
    fitted = [own for own in analyses if own.view.rows]
    roles = [own.role for own in fitted]
    turns = [roles[:row].count(role) for row, role in enumerate(roles)]
    chosen = sorted(range(len(fitted)), key=lambda row: (not fitted[row].view.holding, turns[row]))[:most]
    return [fitted[row] for row in sorted(chosen)]
