"""A status and its caveats in words. Nothing reads these sentences back."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sparsomics import defaults
from sparsomics.results.status import Caveat, Status, caveats_of
from sparsomics.wording import METRICS

_CAVEATS = {
    Caveat.UNCERTAIN_STRENGTH: ", but its held-out correlation is uncertain",
    Caveat.FEW_SAMPLES: ", but it rests on a few samples",
    Caveat.UNCLEAR_BLOCKS: "; which blocks carry it is unclear",
    Caveat.MIXED: ", but mixed with other components: read them together",
    Caveat.NOT_IN_HALVES: ", but half-samples do not find it again",
    Caveat.SURVIVES_BATCH: "; it survives adjustment for {batch}",
    Caveat.FOLLOWS_BATCH: "; it does not survive adjustment for {batch}",
    Caveat.CONSTRAINT_UNMET: " (the constraint is not met: keep more features)",
    Caveat.NOT_CONVERGED: " (the fit did not converge)",
}


def component_verdict(row: Any, tables: Mapping[str, pd.DataFrame]) -> str:
    """For a row of the table of components."""
    caveats = caveats_of(row.caveats)
    remarks = (_CAVEATS.get(caveat, "").format(batch=getattr(row, "batch", "")) for caveat in caveats)
    return _finding(row, caveats, tables) + "".join(remarks)


def analysis_verdict(tables: Mapping[str, pd.DataFrame]) -> str:
    components, summary = tables["components"], tables["summary"].iloc[0]
    if components.empty:
        return f"not fitted: only {summary['n_samples']} samples have these blocks"
    n_holding = (components["status"] == Status.HOLDS).sum()
    if not n_holding:
        return components["verdict"][0]
    if len(tables.get("performance", ())):
        headline = tables["performance"].iloc[0]
        metric = METRICS[headline["metric"]]
        return f"related to {summary['outcome']}, with a held-out {metric} of {headline['value']:.2f}"
    words = f"{n_holding} of {len(components)} components hold"
    if summary.get("at_component_limit"):
        words += "; that is the limit, so more may hold"
    is_unmet = any(Caveat.CONSTRAINT_UNMET in caveats_of(cell) for cell in components["caveats"])
    return words + ", and the constraint is not met" * is_unmet


def _finding(row: Any, caveats: list[Caveat], tables: Mapping[str, pd.DataFrame]) -> str:
    summary = tables["summary"].iloc[0]
    outcome, is_pca = summary.get("outcome"), summary["kind"] == "spca"
    match row.status:
        case Status.EMPTY:
            return "empty: the penalty removed every weight, or nothing was left to explain"
        case Status.TOO_SMALL:
            count = summary["n_independent"]
            return f"too small to validate: {count} independent samples, and {defaults.MIN_UNITS} are needed"
        case Status.UNDECIDED:
            return "undecided: too few permutations to reach the level alpha"
        case Status.NOT_COUNTED:
            return "not counted: an earlier component did not hold"
        case Status.NOT_TESTED if Caveat.NO_FURTHER_DIMENSION in caveats:
            return f"not tested: {outcome} has no further dimension"
        case Status.NOT_TESTED:
            return "not tested: the held-out folds are too small for this component"
        case Status.HOLDS if is_pca:
            return "holds on unseen samples"
        case Status.HOLDS:
            blocks = tables["blocks"]
            joined = blocks["block"][(blocks["component"] == row.component) & blocks.get("joined", False)]
            place = f" in {', '.join(joined)}" if len(joined) else ""
            return "new " * (row.component > 1) + f"shared signal{place}" + f" with {outcome}" * bool(outcome)
    if Caveat.FOLLOWS_DEPTH in caveats:
        return "no evidence of a pattern beyond sequencing depth"
    if Caveat.BLOCKS_RELATED in caveats:
        return "the blocks are related, but there is no evidence of this component on unseen samples"
    if is_pca:
        return "no evidence of a pattern that holds on unseen samples"
    words = "no evidence of " + "further " * (row.component > 1)
    words += f"signal shared with {outcome}" if outcome else "shared signal"
    if row.component == 1 and pd.notna(size := summary.get("detectable_correlation")):
        words += f" (this cohort could have shown a held-out correlation of {size:.2f} or more)"
    return words
