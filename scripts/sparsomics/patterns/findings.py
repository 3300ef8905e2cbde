"""The components that hold, taken apart into what was tested: a link between two blocks, or one block."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from sparsomics.results.status import Status

Kind = Literal["shared", "alone", "outcome"]
Analyses = Mapping[str, Mapping[str, pd.DataFrame]]


@dataclass(frozen=True)
class Finding:
    analysis: str
    component: int
    kind: Kind
    blocks: tuple[str, ...]
    confirmed: bool = True  # a link must also pass a correction for all the analyses that look for links
    is_joint: bool = False

    @property
    def key(self) -> tuple[str, int]:
        """Its column among a block's scores."""
        return self.analysis, self.component


def findings(analyses: Analyses, alpha: float) -> Iterator[Finding]:
    """A joint component gives each link apart, because it may serve unrelated patterns in different pairs."""
    kinds = {name: _kind(tables) for name, tables in analyses.items() if len(tables["components"])}
    level = alpha / max(1, list(kinds.values()).count("shared"))
    for name, kind in kinds.items():
        tables = analyses[name]
        for row in tables["components"][tables["components"]["status"] == Status.HOLDS].itertuples():
            if "links" not in tables:
                blocks = tuple(tables["blocks"]["block"].unique())
                yield Finding(name, row.component, kind, blocks, kind == "alone" or row.p_value <= level)
                continue
            links = tables["links"][tables["links"]["component"] == row.component]
            # A component that holds has some link, even if none stands out.
            links = links[links["joined"]] if links["joined"].any() else links.nsmallest(1, "p_value")
            if kind == "outcome":
                yield Finding(name, row.component, kind, tuple(links["block"][links["to_outcome"]]))
                continue
            for link in links.itertuples():
                pair = link.block, link.other_block
                yield Finding(
                    name, row.component, kind, pair, max(row.p_value, link.p_adjusted) <= level, True
                )


def _kind(tables: Mapping[str, pd.DataFrame]) -> Kind:
    if "outcome" in tables["summary"]:
        return "outcome"
    return "alone" if tables["summary"]["kind"][0] == "spca" else "shared"


def scores_by_block(analyses: Analyses, found: list[Finding]) -> dict[str, pd.DataFrame]:
    """For each block, samples × (analysis, component), standardised.

    A fit to an outcome gives its held-out scores, since its fitted ones have seen the outcome.
    """
    columns: dict[str, dict[tuple[str, int], pd.Series]] = {}
    for name in dict.fromkeys(finding.analysis for finding in found):
        tables = analyses[name]
        if _kind(tables) == "outcome":
            table = tables["scores"].assign(score=tables["scores"]["heldout_score"])
        else:
            table = pd.concat([tables[key] for key in ("scores", "projected_scores") if key in tables])
        wanted = {(block, one.component) for one in found if one.analysis == name for block in one.blocks}
        for (block, k), rows in table.groupby(["block", "component"]):
            if (block, k) in wanted:
                scores = rows.set_index("sample")["score"].dropna()
                columns.setdefault(block, {})[name, k] = (scores - scores.mean()) / scores.std()
    return {block: pd.DataFrame(scores) for block, scores in columns.items()}
