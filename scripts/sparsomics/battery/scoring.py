"""Run every method on a case, and keep the four kinds of result apart: no one score sums them up."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.battery import methods
from sparsomics.battery.cases import Case
from sparsomics.battery.methods import PatternEstimate
from sparsomics.battery.recovery import recovery
from sparsomics.rotation.result import Rotation
from sparsomics.rotation.simplicity import simplicity
from sparsomics.rotation.tables import starts_table
from sparsomics.solvers.collapse import check_collapse

RECOVERED_CONGRUENCE = 0.999
# The ladder's truth is itself nearly collinear, so a run has collapsed only if it is this much worse.
WORSE_CONDITIONING = 10


def estimates(
    case: Case, *, oblique: bool, n_starts: int, seed: int
) -> Iterator[tuple[str, PatternEstimate]]:
    """Each method's name and estimate. The truth and the unrotated loadings come first, as yardsticks."""
    yield "truth", PatternEstimate(case.pattern, case.correlation)
    yield "unrotated", methods.unrotated(case)
    for name, options in (methods.OBLIQUE if oblique else methods.ORTHOGONAL).items():
        yield name, methods.rotated(case, options, oblique=oblique, n_starts=n_starts, seed=seed)
    if case.samples is not None:
        name = "sparse PCA" if oblique else "sparse PCA independent"
        yield name, methods.sparse_pca(case, n_starts=n_starts, seed=seed)


def score(case: Case, estimate: PatternEstimate) -> dict[str, pd.DataFrame]:
    """The rows that one estimate adds to each table."""
    recovered, conditioning = _judge(case, estimate)
    rows = {"recovery": recovered, "simplicity": simplicity(estimate.pattern.T), "conditioning": conditioning}
    if estimate.optimisation:
        rows["optimisation"] = {"stop": estimate.stop} | estimate.optimisation
    else:
        conditioning["outcome"] = None  # a yardstick is not a run
    tables = {name: pd.DataFrame([row]) for name, row in rows.items()}
    if estimate.rotation is not None:
        tables["starts"] = _judge_starts(case, estimate.rotation)
        tables["traces"] = pd.concat(
            pd.DataFrame({"start": number, "kind": start.kind} | start.trace)
            for number, start in enumerate(estimate.rotation.starts, 1)
        )
    return tables


def _judge(case: Case, estimate: PatternEstimate) -> tuple[dict[str, float], dict[str, Any]]:
    recovered = recovery(case.pattern.T, estimate.pattern.T, case.correlation, estimate.correlation)
    found = check_collapse(estimate.pattern.T, correlation=estimate.correlation)
    true_condition = float(np.sqrt(np.linalg.cond(case.correlation)))
    worse = found.condition_number > WORSE_CONDITIONING * true_condition
    if estimate.stop == "singular" or (found.collapsed and worse):
        outcome = "collapsed"
    elif estimate.stop != "converged":
        outcome = "not converged"
    else:
        outcome = "recovered" if recovered["congruence"] >= RECOVERED_CONGRUENCE else "converged elsewhere"
    return recovered, {
        "outcome": outcome,
        "condition_number": found.condition_number,
        "true_condition_number": true_condition,
        "max_correlation": found.max_correlation,
        "max_cosine": found.max_cosine,
    }


def _judge_starts(case: Case, rotation: Rotation) -> pd.DataFrame:
    rows = []
    for start in rotation.starts:
        pattern = case.loadings @ np.linalg.inv(start.transform).T
        recovered, conditioning = _judge(
            case, PatternEstimate(pattern, start.transform.T @ start.transform, start.stop)
        )
        rows.append({"congruence": recovered["congruence"]} | conditioning)
    return starts_table(rotation).join(pd.DataFrame(rows))
