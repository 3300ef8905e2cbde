"""What became of each component, as data: one status, and any number of caveats."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from sparsomics import defaults


class Status(StrEnum):
    HOLDS = "holds"
    NO_EVIDENCE = "no_evidence"
    NOT_COUNTED = "not_counted"  # it passes its test, but an earlier component did not
    NOT_TESTED = "not_tested"
    UNDECIDED = "undecided"  # too few permutations to reach alpha
    TOO_SMALL = "too_small"
    EMPTY = "empty"


class Caveat(StrEnum):
    UNCERTAIN_STRENGTH = "uncertain_strength"
    FEW_SAMPLES = "few_samples"
    UNCLEAR_BLOCKS = "unclear_blocks"
    MIXED = "mixed"
    NOT_IN_HALVES = "not_in_halves"
    BLOCKS_RELATED = "blocks_related"  # their test passes, but this component does not hold
    FOLLOWS_DEPTH = "follows_depth"
    SURVIVES_BATCH = "survives_batch"
    FOLLOWS_BATCH = "follows_batch"
    NO_FURTHER_DIMENSION = "no_further_dimension"  # of the outcome
    CONSTRAINT_UNMET = "constraint_unmet"
    NOT_CONVERGED = "not_converged"


def caveats_of(cell: Any) -> list[Caveat]:
    """From a cell of the column `caveats`."""
    return [Caveat(code) for code in cell.split(",") if code] if isinstance(cell, str) else []


def with_status(tables: Mapping[str, pd.DataFrame], alpha: float) -> pd.DataFrame:
    """The table of components with `status` and `caveats`, which follow from its figures alone."""
    components, summary = tables["components"], tables["summary"].iloc[0]

    def column(name: str, otherwise: Any = np.nan) -> pd.Series:
        return components.get(name, pd.Series(otherwise, components.index))

    holds = column("significant", column("recurs", False)).astype(bool)
    is_first, passes = column("component") == 1, column("p_adjusted") <= alpha
    least_p = 1 / len(tables["permutations"]) if "permutations" in tables else 0
    conditions = {
        Status.EMPTY: column("stopping_reason") == "empty",
        Status.TOO_SMALL: summary["n_independent"] < defaults.MIN_UNITS,
        Status.HOLDS: holds,
        Status.NOT_TESTED: column("p_value", 1).isna(),
        Status.NOT_COUNTED: passes & ~passes.cummin(),
        Status.UNDECIDED: is_first & ~passes & (column("p_value") < 1.5 * least_p),
    }
    status = np.select(np.broadcast_arrays(*conditions.values()), list(conditions), Status.NO_EVIDENCE)

    feasible, failed = column("feasible", True).astype(bool), status == Status.NO_EVIDENCE
    follows_depth = failed & passes & ~column("survives_depth", True).astype(bool)
    has_batch, survives_batch = holds & column("batch").notna(), column("survives_batch", True).astype(bool)
    flags = {
        Caveat.UNCERTAIN_STRENGTH: holds & (column("heldout_correlation_low") <= 0),
        Caveat.FEW_SAMPLES: holds
        & (column("trimmed_heldout_correlation") < column("heldout_correlation") / 2),
        Caveat.UNCLEAR_BLOCKS: holds & (column("n_joined") == 0),
        Caveat.MIXED: holds & column("mixes", False),
        Caveat.NOT_IN_HALVES: holds & ~column("recurs", True).astype(bool),
        Caveat.BLOCKS_RELATED: failed & passes & is_first & ~follows_depth & ("permutations" in tables),
        Caveat.FOLLOWS_DEPTH: follows_depth,
        Caveat.SURVIVES_BATCH: has_batch & survives_batch,
        Caveat.FOLLOWS_BATCH: has_batch & ~survives_batch,
        Caveat.NO_FURTHER_DIMENSION: column("component") > summary.get("outcome_dimensions", np.inf),
        Caveat.CONSTRAINT_UNMET: ~feasible,
        Caveat.NOT_CONVERGED: feasible & (column("stopping_reason") == "iteration limit"),
    }
    caveats = [",".join(code for code, flag in flags.items() if flag[row]) for row in components.index]
    return components.assign(status=status.astype(object), caveats=pd.Series(caveats, dtype=object))
