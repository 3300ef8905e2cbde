"""What only a sparse PCA has: its variance by each measure, its path, and the overlaps of its components."""

from typing import Any

import numpy as np
import pandas as pd

from sparsomics.model_selection.path import variance_path
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.solvers.alignment import unit_rows
from sparsomics.solvers.pca.variance import FEASIBLE, explained, violations
from sparsomics.validation.held_out import held_out_variance


def variance_tables(analysis: Analysis) -> Tables:
    """Nothing for sparse PLS."""
    if not analysis.study.is_pca:
        return {}
    weights, scores = analysis.fit.weights[0], analysis.fit.scores[:, 0]
    first, second = np.triu_indices(len(weights), 1)
    directions = unit_rows(scores)
    overlaps = {
        "component": first + 1,
        "other_component": second + 1,
        "weight_cosine": np.vecdot(weights[first], weights[second]),
        "score_correlation": np.vecdot(directions[first], directions[second]),
        "n_shared": np.count_nonzero(weights[first] * weights[second], axis=1),
    }
    path = variance_path(analysis.study, scores, np.count_nonzero(weights, axis=1), analysis.dense.variance)
    return {"variance_path": pd.DataFrame(path), "overlaps": pd.DataFrame(overlaps)}


def variance_columns(analysis: Analysis, path: pd.DataFrame) -> dict[str, Any]:
    """Columns of the components' table."""
    fit, evidence, constraint = analysis.fit, analysis.evidence, analysis.study.method.constraint
    weights, scores, folds = fit.weights[0], fit.scores[:, 0], evidence.folds
    total = fit.total_variance[0] or 1
    variances = explained(fit.products[0][:, :, 0], scores, fit.deflation_matrix[:, 0, :, 0])
    violation = violations(weights, scores, constraint)
    bounds = path[path["chosen"]].set_index("component")["upper_bound"]
    return {
        "variance_explained": variances.adjusted / total,
        "variance_projected": variances.projected / total,
        "variance_plain": variances.plain / total,
        "dense_variance": analysis.dense.variance / total,
        "upper_bound": bounds.reindex(analysis.components).to_numpy(),
        "heldout_variance": held_out_variance(folds) if folds else np.nan,
        "dense_heldout_variance": held_out_variance(folds, dense=True) if folds else np.nan,
        "split_half_correlation": getattr(evidence.held_out, "correlation", np.nan),
        "heldout_agreement": getattr(evidence.held_out, "agreement", np.nan),
        "constraint": constraint or "none",
        "violation": violation,
        "feasible": ~(violation > FEASIBLE),
        "span_agreement": getattr(evidence.stability, "span_agreement", np.nan),
    }
