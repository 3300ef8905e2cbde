"""Judge the analyses of one cohort together, and say the outcome in words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sparsomics import defaults
from sparsomics.results.analysis import Tables
from sparsomics.results.joint import finish_verdicts
from sparsomics.validation.significance import holding, holm

_EMPTY = "empty: the penalty removed every weight, or nothing was left to explain"


def give_verdicts(analyses: Sequence[Tables], alpha: float) -> None:
    """Add `p_adjusted`, `significant` and the verdicts, in place. Holm's correction runs across analyses."""
    tested = [tables["components"] for tables in analyses if "p_value" in tables["components"]]
    for components in tested:
        components.insert(components.columns.get_loc("p_value") + 1, "p_adjusted", np.nan)
    for k in range(max(map(len, tested), default=0)):
        family = [components for components in tested if len(components) > k]
        for components, adjusted in zip(
            family, holm(np.array([own["p_value"][k] for own in family])), strict=True
        ):
            components.loc[k, "p_adjusted"] = adjusted
    for tables in analyses:
        _judge_one(tables, alpha)


def _judge_one(tables: Tables, alpha: float) -> None:
    components, weights, summary = tables["components"], tables["weights"], tables["summary"]
    n_independent, is_tested = summary["n_independent"][0], "p_value" in components
    if components.empty:
        components["significant"], components["verdict"] = False, ""
        summary["verdict"] = f"not fitted: only {summary['n_samples'][0]} samples have these blocks"
        return
    fitted = (components["stopping_reason"] != "empty").to_numpy()
    if is_tested:
        holds = holding(np.where(fitted, components["p_adjusted"], 1), alpha)
        components.insert(components.columns.get_loc("p_adjusted") + 1, "significant", holds)
    else:
        alone, together = (
            (components[["score_agreement", "span_agreement"]] >= defaults.RECURRING_AGREEMENT).to_numpy().T
        )
        holds = fitted & (alone | together)
        components["recurs"], components["mixes"] = holds, holds & ~alone
    weights["stable"] &= weights["component"].isin(components["component"][holds])
    counts = weights.groupby(["block", "component"])["stable"].sum().rename("n_stable")
    tables["blocks"]["n_stable"] = (
        tables["blocks"].join(counts, ["block", "component"])["n_stable"].fillna(0).astype(int)
    )

    if n_independent < defaults.MIN_UNITS:
        verdict = (
            f"too small to validate: {n_independent} independent samples, and {defaults.MIN_UNITS} are needed"
        )
        components["verdict"], summary["verdict"] = verdict, verdict
    else:
        counted = f"{holds.sum()} of {len(holds)} components"
        if is_tested:
            least_p = 1 / len(tables["permutations"]) if "permutations" in tables else 0
            components["verdict"] = [_shared_signal(row, alpha, least_p) for row in components.itertuples()]
            summary["verdict"] = f"{counted} hold" if holds.any() else components["verdict"][0]
        else:
            components["verdict"] = [_recurrence(row) for row in components.itertuples()]
            summary["verdict"] = f"{counted} recur in half-samples"
    if "links" in tables:
        finish_verdicts(tables)
    components.loc[~fitted, "verdict"] = _EMPTY
    if not fitted.any():
        summary["verdict"] = _EMPTY
    feasible = components.get("feasible", np.ones(len(components), bool))
    components.loc[~feasible, "verdict"] += " (the constraint is not met: keep more features)"
    components.loc[feasible & (components["stopping_reason"] == "iteration limit"), "verdict"] += (
        " (the fit did not converge)"
    )
    if not feasible.all():
        summary["verdict"] += ", and the constraint is not met"


def _shared_signal(row: Any, alpha: float, least_p: float) -> str:
    if row.significant:
        found = "shared signal" if row.component == 1 else "new shared signal"
        if row.heldout_correlation_low <= 0:
            return f"{found}, but its held-out correlation is uncertain"
        if row.trimmed_heldout_correlation < row.heldout_correlation / 2:
            return f"{found}, but it rests on a few samples"
        return found
    if np.isnan(row.p_value):
        return "not tested: the held-out folds are too small for this component"
    if row.component > 1:
        is_passed_over = row.p_adjusted <= alpha
        return (
            "not counted: an earlier component did not hold" if is_passed_over else "no further shared signal"
        )
    if row.p_value < 1.5 * least_p:
        return "undecided: too few permutations to reach the level alpha"
    if row.permutation_p_value <= alpha < row.p_value:
        return "no shared signal that holds on unseen samples"
    return "no shared signal"


def _recurrence(row: Any) -> str:
    if row.mixes:
        return "recurs in half-samples, but mixed with other components: read them together"
    return "recurs in half-samples" if row.recurs else "does not recur in half-samples"
