"""The tables of structured sparsity. docs/structure.md describes their columns."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from sparsomics.cohort.structure import FeatureStructure
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.solvers.penalties.groups import Groups

_MOST_EXAMPLES = 10


def structure_tables(analysis: Analysis, known: Sequence[FeatureStructure]) -> Tables:
    """Those that apply, given what is `known` of each block's features."""
    parts = {
        "structure": _settings(analysis),
        "structure_coverage": _coverage(analysis, known),
        "groups": _groups(analysis),
        "chromosomes": _chromosomes(analysis, known),
        "genome": _genome(analysis, known),
    }
    found = {name: list(frames) for name, frames in parts.items()}
    return {name: pd.concat(frames, ignore_index=True) for name, frames in found.items() if frames}


def _settings(analysis: Analysis) -> Iterator[pd.DataFrame]:
    method = analysis.study.method
    for penalty, strengths in zip(method.structure, method.strengths(analysis.fit.values).T, strict=True):
        for b in penalty.blocks:
            columns = {"component": analysis.components, "setting": penalty.name, "value": strengths}
            is_tuned = [len(penalty.candidates[k]) > 1 for k in range(len(strengths))]
            yield pd.DataFrame({"block": analysis.blocks[b], **columns, "tuned": is_tuned})


def _coverage(analysis: Analysis, known: Sequence[FeatureStructure]) -> Iterator[pd.DataFrame]:
    for block, features, structure in zip(analysis.blocks, analysis.features, known, strict=True):
        for source, (n_covered, unmatched) in structure.coverage().items():
            counts = {"n_features": len(features), "n_covered": n_covered, "n_unmatched": len(unmatched)}
            examples = ", ".join(unmatched[:_MOST_EXAMPLES])
            yield pd.DataFrame([{"block": block, "source": source, **counts, "unmatched": examples}])


def _groups(analysis: Analysis) -> Iterator[pd.DataFrame]:
    """A row for each group that the fit, or any half-sample, selects."""
    study, fit, stability = analysis.study, analysis.fit, analysis.evidence.stability
    for penalty, counts in zip(study.method.structure, study.method.strengths(fit.values).T, strict=True):
        if not isinstance(penalty, Groups):
            continue
        (b,) = penalty.blocks
        kept = fit.standardisers[b].factor != 0
        for k in np.flatnonzero(~np.isnan(counts)):
            selected = fit.weights[b][k] != 0
            halves = (
                stability.selected[k][:, study.spans[b]].toarray() if stability else np.empty((0, len(kept)))
            )
            chosen = penalty.covering(np.vstack([selected, halves]), kept, int(counts[k]))
            columns = {
                "block": analysis.blocks[b],
                "component": k + 1,
                "group": penalty.names,
                "selected": chosen[0],
                "selection_frequency": chosen[1:].mean(axis=0) if stability else np.nan,
                "n_features": (penalty.members @ kept).astype(np.int64),
                "n_selected": (penalty.members @ selected).astype(np.int64),
                "weight_share": penalty.members @ np.square(fit.weights[b][k]),
            }
            table = pd.DataFrame(columns)[chosen.any(axis=0)]
            yield table.sort_values(["selected", "selection_frequency", "weight_share"], ascending=False)


def _chromosomes(analysis: Analysis, known: Sequence[FeatureStructure]) -> Iterator[pd.DataFrame]:
    for block, structure in zip(analysis.blocks, known, strict=True):
        if len(names := structure.chromosome_names):
            positions = pd.Series(structure.position).groupby(structure.chromosome)
            extents = positions.agg(start="min", end="max", n_features="size").drop(-1, errors="ignore")
            yield pd.concat([pd.DataFrame({"block": block, "chromosome": names}), extents], axis=1)


def _genome(analysis: Analysis, known: Sequence[FeatureStructure]) -> Iterator[pd.DataFrame]:
    """The selected features that have a place, in its order."""
    for b, structure in enumerate(known):
        if not len(structure.chromosome_names):
            continue
        order = np.lexsort((structure.position, structure.chromosome))
        order = order[(structure.chromosome[order] >= 0) & (analysis.fit.standardisers[b].factor[order] != 0)]
        for k, weights in enumerate(analysis.fit.weights[b]):
            features = order[places := np.flatnonzero(weights[order])]
            chromosome = structure.chromosome[features]
            is_new = (np.diff(places, prepend=-2) > 1) | (np.diff(chromosome, prepend=-1) != 0)
            columns = {
                "block": analysis.blocks[b],
                "component": k + 1,
                "feature": analysis.features[b][features],
                "chromosome": structure.chromosome_names[chromosome],
                "position": structure.position[features],
                "stretch": is_new.cumsum(),
                "weight": weights[features],
            }
            yield pd.DataFrame(columns)
