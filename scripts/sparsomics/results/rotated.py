"""The tables of `spca.rotation`: a block's dense components, rotated, and tied to its sparse ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sparsomics.results.analysis import Analysis, Tables
from sparsomics.rotation.tables import rotation_tables
from sparsomics.solvers.alignment import centred_unit_rows
from sparsomics.solvers.operators.preprocessing import KEPT


def rotated_tables(analysis: Analysis, setting: str | Mapping[str, Any] | None) -> Tables:
    """No tables if `setting` is off, or if the block has no variance to rotate."""
    if not setting or not analysis.dense.variance.any():
        return {}
    dense, study = analysis.dense, analysis.study
    # Varimax and oblimin average over features, so the zeros of those left out would change their answer.
    kept = analysis.fit.standardisers[0].filter_reason == KEPT
    tables = rotation_tables(
        dense.loadings[kept],
        analysis.features[0][kept].tolist(),
        setting,
        seed=study.seed,
        scaled=study.sources[0].preprocessing.scale,
        scores=dense.scores.T,
        samples=analysis.samples,
    )
    components = tables["rotation_components"]
    share = dense.variance.sum() / dense.total_variance
    components.insert(1, "variance_explained", components.pop("variance_share") * share)

    rotated = tables["rotation_scores"]["score"].to_numpy().reshape(len(components), -1)
    correlations = centred_unit_rows(rotated) @ centred_unit_rows(analysis.fit.scores[:, 0]).T
    nearest = np.abs(correlations).round(9).argmax(axis=1)
    components["sparse_component"] = nearest + 1
    components["sparse_correlation"] = correlations[np.arange(len(nearest)), nearest]
    for name in "rotation_loadings", "rotation_scores":
        tables[name].insert(0, "block", analysis.blocks[0])
    return tables
