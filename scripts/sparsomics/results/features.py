"""The tables that have a row for a feature."""

from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from sparsomics.model_selection.folds import Candidate
from sparsomics.model_selection.tuning import Tuning
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.results.schema import stacked
from sparsomics.solvers.operators.preprocessing import FILTER_REASONS, KEPT
from sparsomics.validation import interchangeable
from sparsomics.validation.features import feature_tests

_PATH_FEATURES = 100


def feature_tables(analysis: Analysis) -> Tables:
    cells = list(np.ndindex(len(analysis.blocks), analysis.study.n_components))
    return {
        "features": _features(analysis),
        "weights": pd.concat([_weights(analysis, b, k) for b, k in cells], ignore_index=True),
        "paths": pd.concat([_paths(analysis, b, k) for b, k in cells], ignore_index=True),
        "left_out": pd.concat(
            [_left_out(analysis, b) for b in range(len(analysis.blocks))], ignore_index=True
        ),
    }


def _features(analysis: Analysis) -> pd.DataFrame:
    """Every feature that passed the filters, in each component that passed its test, the strongest first."""
    tests, frames = analysis.evidence.tests, []
    by_block = feature_tests(analysis.study, analysis.fit, tests) if tests and tests.n_dimensions else []
    for block, names, found in zip(analysis.blocks, analysis.features, by_block, strict=False):
        for k, (correlation, p_value, q_value) in enumerate(zip(*found[1:], strict=True), 1):
            columns = {"block": block, "feature": names[found.features], "component": k}
            columns |= {"correlation": correlation, "p_value": p_value, "q_value": q_value}
            order = np.argsort(-np.abs(correlation).round(5), kind="stable")
            frames.append(pd.DataFrame(columns).iloc[order])
    table = stacked("features", frames)
    return table.assign(associated=table["q_value"] <= analysis.study.plan.alpha)


def _weights(analysis: Analysis, b: int, k: int) -> pd.DataFrame:
    """Every feature that the reported fit or any half-sample selected, the heaviest first."""
    stability, span, names = analysis.evidence.stability, analysis.study.spans[b], analysis.features[b]
    weights = analysis.fit.weights[b][k]
    frequency = stability.frequency[k, span] if stability else np.full(len(weights), np.nan)
    listed = np.flatnonzero((weights != 0) | (frequency > 0))
    listed = listed[np.lexsort((-frequency[listed], -np.abs(weights[listed]).round(9)))]
    table = pd.DataFrame(
        {
            "block": analysis.blocks[b],
            "feature": names[listed],
            "component": k + 1,
            "weight": weights[listed],
            "selection_frequency": frequency[listed],
            "stable": stability.stable[k, span][listed] if stability else False,
            "fixed_selector_frequency": stability.fixed_frequency[span][listed] if stability else np.nan,
            "group": pd.Series(None, listed, object),
            "group_frequency": np.nan,
        },
        listed,
    )
    if stability and len(candidates := interchangeable.group_candidates(frequency)):
        values, selected = analysis.preprocessed(b, candidates), stability.selected[k][:, span]
        for group in interchangeable.find_groups(candidates, values, selected):
            table.loc[group.members, ["group", "group_frequency"]] = names[group.members[0]], group.frequency
    return table


def _paths(analysis: Analysis, b: int, k: int) -> pd.DataFrame:
    """How often the tuning folds select the reported fit's leading features, along the block's own grid."""
    leading, span = analysis.heaviest(b, k, _PATH_FEATURES), analysis.study.spans[b]
    reported = np.concatenate([weights[k] for weights in analysis.fit.weights])
    by_value: dict[float, list[np.ndarray]] = {}
    for result in analysis.tuning.grid_results[k]:
        (point,), (flattened,) = result.candidate
        if flattened == analysis.fit.flattened[k] and not np.isnan(point[b]):
            selected = _most_alike(analysis.tuning, result.candidate, reported)[:, span][:, leading] != 0
            by_value.setdefault(point[b], []).append(selected.mean(axis=0))
    values = sorted(by_value)
    return pd.DataFrame(
        {
            "block": analysis.blocks[b],
            "feature": np.tile(analysis.features[b][leading], len(values)),
            "component": k + 1,
            "value": np.repeat(values, len(leading)),
            "frequency": np.ravel([np.mean(by_value[value], axis=0) for value in values]),
        }
    )


def _most_alike(tuning: Tuning, candidate: Candidate, reported: np.ndarray) -> sparse.csr_array:
    """Each fold's weights at a grid point. A fold may have found the pattern as another component."""
    wanted = candidate.packed().tobytes()
    results = [
        result for result in chain(*tuning.grid_results) if result.candidate.packed().tobytes() == wanted
    ]
    stacked = sparse.vstack([result.weights for result in results], format="csr")
    overlaps = np.abs(stacked @ reported).reshape(len(results), -1)
    return stacked[overlaps.argmax(axis=0) * overlaps.shape[1] + np.arange(overlaps.shape[1])]


def _left_out(analysis: Analysis, b: int) -> pd.DataFrame:
    filter_reason = analysis.fit.standardisers[b].filter_reason
    left_out = filter_reason != KEPT
    reasons = np.array(FILTER_REASONS, object)[filter_reason[left_out]]
    return pd.DataFrame(
        {
            "block": analysis.blocks[b],
            "axis": "feature",
            "name": analysis.features[b][left_out],
            "reason": reasons,
        }
    )
