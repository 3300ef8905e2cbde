"""The tables of what the design did to an analysis: each study's own strength, and repeated samples."""

import numpy as np
import pandas as pd
from scipy import special

from sparsomics.design.repeats import joined
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.solvers.agreement import correlations, linked_mean
from sparsomics.validation.influence import fisher


def design_tables(analysis: Analysis) -> Tables:
    design, tables = analysis.study.design, {}
    if design.studies is not None:
        frames = [
            _study(analysis, name, design.studies == code) for code, name in enumerate(design.study_names)
        ]
        tables["studies"] = pd.concat(frames).sort_values("component", kind="stable", ignore_index=True)
    if len(design.repeats):
        tables["repeats"] = _repeats(analysis)
    return tables


def _study(analysis: Analysis, name: str, rows: np.ndarray) -> pd.DataFrame:
    study, fit, links = analysis.study, analysis.fit, analysis.study.tested_links
    training, held_out = fit.scores[..., rows], analysis.evidence.held_out
    unseen = np.full_like(training, np.nan) if held_out is None else held_out.scores[..., rows]
    part, total = (np.einsum("kbi,bc,kci->k", scores, links, scores) for scores in (training, fit.scores))
    columns = {
        "component": analysis.components,
        "study": name,
        "n_samples": rows.sum(),
        "share": part / np.where(total > 0, total, np.nan),
    }
    if study.is_pca:
        shares = np.array([training, unseen])[:, :, 0].var(axis=2, ddof=1) / (fit.total_variance[0] or 1)
        return pd.DataFrame(columns | {"training_variance": shares[0], "heldout_variance": shares[1]})

    present = study.present[:, rows]
    # A study that lacks a block says nothing of that block's links.
    links = links * (present @ present.T.astype(np.float64))
    if not links.any():
        return pd.DataFrame(columns)
    strength = linked_mean(correlations(np.nan_to_num(unseen), present), links)
    strength[np.isnan(unseen).all(axis=(1, 2))] = np.nan
    # The fit that scores a study never saw it, so the usual interval holds. The thinnest link sets its width.
    units = study.design.units[rows]
    n_units = min(len(np.unique(units[present[b] & present[c]])) for b, c in np.argwhere(links))
    margin = special.ndtri(0.975) / np.sqrt(n_units - 3) if n_units > 3 else np.inf
    return pd.DataFrame(
        {
            **columns,
            "training_correlation": linked_mean(correlations(training, present), links),
            "heldout_correlation": strength,
            "heldout_correlation_low": np.tanh(fisher(strength) - margin),
            "heldout_correlation_high": np.tanh(fisher(strength) + margin),
        }
    )


def _repeats(analysis: Analysis) -> pd.DataFrame:
    repeats = analysis.study.design.repeats
    groups = joined(np.arange(len(analysis.samples)), repeats[:, :2])
    found = sorted({(groups[row], row, block) for *pair, block in repeats.tolist() for row in pair})
    group, rows, blocks = np.transpose(found)
    return pd.DataFrame(
        {
            "group": np.unique(group, return_inverse=True)[1] + 1,
            "sample": [analysis.samples[row] for row in rows],
            "block": [analysis.blocks[block] for block in blocks],
        }
    )
