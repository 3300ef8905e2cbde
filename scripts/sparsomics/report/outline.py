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
            return f"{self.outcome} from {listed(blocks, 4)}"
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

    @property
    def label(self) -> str:
        """What tells it from every other analysis in a table's cell."""
        return f"{self.title} alone" if self.role == PCA else self.title

    @property
    def outcome(self) -> str | None:
        """In words."""
        if self.role != OUTCOME:
            return None
        name = self.summary.get("outcome", "the outcome")
        return f"survival ({name})" if self.summary.get("outcome_kind") == "survival" else name

    @property
    def outcome_columns(self) -> list[str]:
        """Those of the sample sheet that it was fitted to."""
        names = self.summary.get("outcome"), self.settings["design"].get("event")
        return list(filter(None, names)) if self.role == OUTCOME else []

    def joined(self, component: int) -> list[str]:
        """The blocks that a component which holds is shown to be in."""
        rows = self.view["blocks"]
        return list(rows["block"][(rows["component"] == component) & rows.get("joined", True)])

    @cached_property
    def selected_names(self) -> set[tuple[int, str, str]]:
        """The component, block and lower-case name of each feature with a weight, by id and by label."""
        rows = self.view["weights"][self.view["weights"]["weight"] != 0]
        return {
            (component, block, str(name).casefold())
            for names in (rows["feature"], rows.get("label", rows["feature"]))
            for component, block, name in zip(rows["component"], rows["block"], names, strict=True)
        }

    def named_features(self, component: int) -> dict[str, pd.DataFrame]:
        """By block, the `label` and the `sign` of the features to quote, the strongest first."""
        found = ((block, self._named.get((component, block))) for block in self.view.blocks)
        return {block: rows for block, rows in found if rows is not None}

    @cached_property
    def _named(self) -> dict[Any, pd.DataFrame]:
        if self.view.named_as == "associated":
            rows = self.view.associated.assign(sign=self.view.associated["correlation"])
        else:
            rows = self.view["weights"].query("stable").rename(columns={"weight": "sign"})
        return dict(list(rows.groupby(["component", "block"])))

    @property
    def strength(self) -> float:
        """What orders analyses of one kind: pairs that hold go first, the strongest at the head."""
        return self.view.rows[1].heldout_correlation + 2 if self.role == PAIR and self.view.holding else 0


def outline(results: Results) -> list[ReportedAnalysis]:
    """The main analyses and the variants'."""
    blocks = list(results.run["settings"]["blocks"])
    analyses = [
        ReportedAnalysis(
            name, f"analysis-{number}", settings, View(results.analyses[name], cohort_blocks=blocks)
        )
        for number, (name, settings) in enumerate(results.run["settings"]["analyses"].items(), 1)
    ]
    return sorted(analyses, key=lambda analysis: (ROLES.index(analysis.role), -analysis.strength))


def main_analyses(everything: list[ReportedAnalysis]) -> list[ReportedAnalysis]:
    return [analysis for analysis in everything if analysis.settings["variant"] is None]


def in_role(analyses: list[ReportedAnalysis], *roles: str) -> list[ReportedAnalysis]:
    return [analysis for analysis in analyses if analysis.role in roles]


def illustrated(analyses: list[ReportedAnalysis], most: int) -> list[ReportedAnalysis]:
    """Those that get figures. What holds goes first, and each kind in turn, so that pairs do not take all."""
    fitted = [analysis for analysis in analyses if analysis.view.rows]
    roles = [analysis.role for analysis in fitted]
    turns = [roles[:row].count(role) for row, role in enumerate(roles)]
    chosen = sorted(range(len(fitted)), key=lambda row: (not fitted[row].view.holding, turns[row]))[:most]
    return [fitted[row] for row in sorted(chosen)]
