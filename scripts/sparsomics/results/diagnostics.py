"""The tables that show how a fit was reached: tuning, starts, the permutation null and sensitivity."""

import numpy as np
import pandas as pd

from sparsomics.fitting.final import Starts
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.solvers.alternating.sweep import STOPPING_REASONS
from sparsomics.solvers.families import saturation


def diagnostic_tables(analysis: Analysis) -> Tables:
    numbered = list(enumerate(analysis.fit.starts, 1))
    records = analysis.tuning.records(analysis.study.method, analysis.blocks)
    tables = {
        "tuning": pd.DataFrame(records),
        "starts": pd.concat([_starts(k, starts) for k, starts in numbered], ignore_index=True),
        "families": pd.concat([_families(k, starts) for k, starts in numbered], ignore_index=True),
        "traces": pd.concat([_traces(k, starts) for k, starts in numbered], ignore_index=True),
        "sensitivity": _sensitivity(analysis),
    }
    if (tests := analysis.evidence.tests) and (test := tests.permutations):
        tables["permutations"] = pd.DataFrame(
            {"permutation": range(len(test.statistics)), "statistic": test.statistics}
        )
    return tables


def _starts(component: int, starts: Starts) -> pd.DataFrame:
    numbers = np.arange(1, len(starts.kind) + 1)
    curve = saturation(starts.families, starts.merit) if starts.families else None
    return pd.DataFrame(
        {
            "component": component,
            "start": numbers,
            "kind": starts.kind,
            "objective": starts.objective,
            "stopping_reason": [STOPPING_REASONS[status] for status in starts.status],
            "iterations": starts.sweeps,
            "family": starts.families.family + 1 if starts.families else 1,
            "best": numbers == starts.best + 1,
            "best_objective_so_far": curve.best_objective if curve else starts.objective,
            "families_so_far": curve.families_found if curve else 1,
        }
    )


def _families(component: int, starts: Starts) -> pd.DataFrame:
    families = starts.families
    return pd.DataFrame(
        {
            "component": component,
            "family": np.arange(1, len(families) + 1) if families else [1],
            "frequency": families.frequency if families else 1.0,
            "objective": starts.objective[families.best_start if families else [0]],
            "distance": families.distance if families else 0.0,
        }
    )


def _traces(component: int, starts: Starts) -> pd.DataFrame:
    start, sweep = np.nonzero(~np.isnan(starts.trace))
    return pd.DataFrame(
        {
            "component": component,
            "start": start + 1,
            "iteration": sweep + 1,
            "objective": starts.trace[start, sweep],
        }
    )


def _sensitivity(analysis: Analysis) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "setting": variation.setting,
            "variation": number,
            "component": variation.component + 1,
            "block": block,
            "value": variation.point[b],
            "objective": variation.objective,
            "n_selected": variation.n_selected[b],
            "jaccard": variation.jaccard[b],
            "score_correlation": variation.score_correlation,
        }
        for number, variation in enumerate(analysis.evidence.variations, 1)
        for b, block in enumerate(analysis.blocks)
    )
