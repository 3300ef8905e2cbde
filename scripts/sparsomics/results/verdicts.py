"""Decide which components hold, for the analyses of one cohort together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sparsomics import defaults
from sparsomics.results.analysis import Tables
from sparsomics.results.status import with_status
from sparsomics.results.verdict_words import analysis_verdict, component_verdict
from sparsomics.validation.significance import holding, holm

_CELL = ["block", "component"]


def give_verdicts(analyses: Sequence[Tables], alpha: float) -> None:
    """Add `p_adjusted`, `significant` and the verdicts, in place. Holm's correction runs across analyses."""
    every = [tables["components"] for tables in analyses]
    for k in range(max(map(len, every), default=0)):
        family = [components for components in every if len(components) > k]
        p_values = np.array([components["p_value"][k] for components in family])
        for components, adjusted in zip(family, holm(p_values), strict=True):
            components.loc[k, "p_adjusted"] = adjusted
    for tables in analyses:
        if len(tables["components"]):
            _keep_findings(tables, _decide(tables["components"], alpha))
        tables["components"] = components = with_status(tables, alpha)
        components["verdict"] = [component_verdict(row, tables) for row in components.itertuples()]
        tables["summary"]["verdict"] = analysis_verdict(tables)


def _decide(components: pd.DataFrame, alpha: float) -> pd.Series:
    """The numbers of the components that hold."""
    holds = holding(components["p_adjusted"].to_numpy(), alpha) & components.get("survives_depth", True)
    if "span_agreement" in components:
        alone, together, unseen = (
            components[f"{name}_agreement"] >= defaults.RECURRING_AGREEMENT
            for name in ("score", "span", "heldout")
        )
        holds &= alone | together | unseen
        components["recurs"], components["mixes"] = holds & (alone | together), holds & together & ~alone
    else:
        holds &= components["heldout_agreement"] >= defaults.HELD_OUT_AGREEMENT
        is_positive = components["heldout_correlation_low"] > 0
        holds &= is_positive | (components["heldout_correlation"] >= defaults.HELD_OUT_CORRELATION)
    components["significant"] = holds
    return components["component"][holds]


def _keep_findings(tables: Tables, holding_components: pd.Series) -> None:
    """Only a component that holds joins blocks, or has associated or stable features."""
    components, blocks, weights = tables["components"], tables["blocks"], tables["weights"]
    weights["stable"] &= weights["component"].isin(holding_components)
    features = tables["features"][tables["features"]["component"].isin(holding_components)]
    tables["features"] = features.reset_index(drop=True)
    for table, finding in (features, "associated"), (weights, "stable"):
        counts = table.groupby(_CELL)[finding].sum()
        blocks[f"n_{finding}"] = counts.reindex(
            pd.MultiIndex.from_frame(blocks[_CELL]), fill_value=0
        ).to_numpy(int)
    if "links" in tables:
        for table in (tables["links"], blocks):
            table["joined"] &= table["component"].isin(holding_components)
        components["n_joined"] = blocks.groupby("component")["joined"].sum().to_numpy()
