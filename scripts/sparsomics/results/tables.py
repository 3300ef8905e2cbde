"""The tables of one analysis."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from sparsomics import defaults
from sparsomics.fitting import grid
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.results.confounders import add_depth
from sparsomics.results.diagnostics import diagnostic_tables
from sparsomics.results.features import feature_tables
from sparsomics.results.joint import add_joint_tables
from sparsomics.results.leading_features import pattern_tables
from sparsomics.results.schema import stacked
from sparsomics.results.variance import variance_columns, variance_tables
from sparsomics.solvers.agreement import correlations, linked_mean
from sparsomics.solvers.alternating.sweep import CONVERGED, STOPPING_REASONS
from sparsomics.solvers.collapse import check_collapse
from sparsomics.solvers.operators.preprocessing import FILTER_REASONS
from sparsomics.validation.held_out import detectable_correlation


def tabulate(analysis: Analysis) -> Tables:
    """Everything but the verdicts, which depend on the other analyses too."""
    study, of_pca = analysis.study, variance_tables(analysis)
    kind = "spca" if study.is_pca else "spls"
    tables = {
        "summary": _summary(kind, study.n_samples, study.design.n_units, study.n_independent),
        "components": _components(analysis, of_pca),
        "blocks": _blocks(analysis),
        "scores": _scores(analysis),
        "preprocessing": _preprocessing(analysis),
        **feature_tables(analysis),
        **pattern_tables(analysis),
        **diagnostic_tables(analysis),
        **of_pca,
    }
    tables["summary"]["at_component_limit"] = False
    if tests := analysis.evidence.tests:
        tables["summary"] = tables["summary"].assign(
            at_component_limit=study.stops_early and tests.n_dimensions == defaults.MOST_COMPONENTS,
            rank=tests.n_dimensions,
            detectable_correlation=detectable_correlation(study),
        )
    add_depth(analysis, tables)
    if study.block_weights is not None:
        add_joint_tables(analysis, tables)
    return tables


def unfitted(n_samples: int, kind: str = "spls") -> Tables:
    """The tables of blocks that share too few samples for any fit."""
    tables = {name: stacked(name) for name in ("components", "weights", "features", "scores")}
    return {"summary": _summary(kind, n_samples, n_samples, n_samples), **tables}


def _summary(kind: str, n_samples: int, n_subjects: int, n_independent: int) -> pd.DataFrame:
    return pd.DataFrame(
        [{"kind": kind, "n_samples": n_samples, "n_subjects": n_subjects, "n_independent": n_independent}]
    )


def _components(analysis: Analysis, of_pca: Tables) -> pd.DataFrame:
    fit, stability = analysis.fit, analysis.evidence.stability
    columns = {
        "component": analysis.components,
        "converged": fit.status == CONVERGED,
        **(variance_columns(analysis, of_pca["variance_path"]) if of_pca else _association(analysis)),
        "p_value": getattr(analysis.evidence.tests, "p_values", np.nan),
        "objective": fit.objective,
        "stopping_reason": [STOPPING_REASONS[status] for status in fit.status],
        "iterations": fit.sweeps,
        "n_starts": [len(starts.kind) for starts in fit.starts],
        "n_families": [len(starts.families) if starts.families else 1 for starts in fit.starts],
        "best_family_frequency": [
            starts.families.frequency[0] if starts.families else 1.0 for starts in fit.starts
        ],
        "starts_saturated": [starts.saturated for starts in fit.starts],
    }
    for name in ("score_agreement", "subspace_agreement", "share_converged"):
        columns[name] = getattr(stability, name, np.nan)
    return pd.DataFrame(columns)


def _association(analysis: Analysis) -> dict[str, Any]:
    scores, links, evidence = analysis.fit.scores, analysis.study.tested_links, analysis.evidence
    present, unknown = analysis.study.present, np.full((len(scores), 2), np.nan)
    interval, covariance_interval = (
        getattr(evidence.held_out, name, unknown) for name in ("interval", "covariance_interval")
    )
    permutation_p_value = np.full(len(scores), np.nan)
    permutation_p_value[0] = (
        evidence.tests.permutations.p_value if evidence.tests and evidence.tests.permutations else np.nan
    )
    return {
        "covariance": linked_mean(
            scores @ scores.mT / np.maximum(present @ present.T.astype(np.float64) - 1, 1), links
        ),
        "training_correlation": linked_mean(correlations(scores, present), links),
        "heldout_correlation": getattr(evidence.held_out, "correlation", np.nan),
        "heldout_correlation_low": interval[:, 0],
        "heldout_correlation_high": interval[:, 1],
        "trimmed_heldout_correlation": getattr(evidence.held_out, "trimmed_correlation", np.nan),
        "heldout_agreement": getattr(evidence.held_out, "agreement", np.nan),
        "dense_heldout_correlation": getattr(evidence.held_out, "dense_correlation", np.nan),
        "heldout_covariance": getattr(evidence.held_out, "covariance", np.nan),
        "heldout_covariance_low": covariance_interval[:, 0],
        "heldout_covariance_high": covariance_interval[:, 1],
        "permutation_p_value": permutation_p_value,
        "search": [defaults.SEARCHES[flattened] for flattened in analysis.fit.flattened],
    }


def _blocks(analysis: Analysis) -> pd.DataFrame:
    study, fit, stability, frames = analysis.study, analysis.fit, analysis.evidence.stability, []
    for b, block in enumerate(analysis.blocks):
        collapse = check_collapse(fit.weights[b], fit.scores[:, b].T)
        columns = {
            "block": block,
            "component": analysis.components,
            "penalty": study.method.penalty.name,
            "value": fit.values[:, b],
            "n_selected": np.count_nonzero(fit.weights[b], axis=1),
            "at_grid_edge": [grid.is_at_edge(study, k, b, value) for k, value in enumerate(fit.values[:, b])],
            "variance_reconstructed": fit.share_reconstructed(b),
            "nogueira": stability.nogueira[:, b] if stability else np.nan,
            "selector_size": stability.selector_size[b] if stability else np.nan,
            "stable_threshold": stability.threshold[b] if stability else np.nan,
            "false_selection_bound": stability.bound[b] if stability else np.nan,
            "collapse": collapse.labels,
            "condition_number": collapse.condition_number,
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def _scores(analysis: Analysis) -> pd.DataFrame:
    held_out, measured = analysis.evidence.held_out, slice(len(analysis.blocks))
    index = pd.MultiIndex.from_product(
        [analysis.blocks, analysis.components, analysis.samples], names=["block", "component", "sample"]
    )
    columns = {
        "score": analysis.fit.scores.swapaxes(0, 1)[measured].ravel(),
        "heldout_score": held_out.scores.swapaxes(0, 1)[measured].ravel() if held_out else np.nan,
    }
    present = analysis.study.present[measured].repeat(len(analysis.components), axis=0).ravel()
    return pd.DataFrame(columns, index)[present].reset_index()


def _preprocessing(analysis: Analysis) -> pd.DataFrame:
    rows = []
    for b, (block, source) in enumerate(zip(analysis.blocks, analysis.study.sources, strict=False)):
        counts = np.bincount(analysis.fit.standardisers[b].filter_reason, minlength=len(FILTER_REASONS))
        constant_in_fold = max((fold.n_constant[b] for fold in analysis.evidence.folds), default=np.nan)
        rows.append(
            {
                "block": block,
                **asdict(source.preprocessing),
                "top_variance": source.preprocessing.top_variance or np.nan,
                "n_features": source.n_features,
                **{
                    f"n_{filter_reason.replace(' ', '_')}": count
                    for filter_reason, count in zip(FILTER_REASONS, counts, strict=True)
                },
                "most_constant_in_a_fold": constant_in_fold,
            }
        )
    return pd.DataFrame(rows)
