"""Extend a study of some blocks with a design of links, a block weighting and an outcome."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparsomics.fitting.grid import usable_widths
from sparsomics.fitting.study import Study
from sparsomics.links import block_weights, link_matrix
from sparsomics.outcomes.protocol import Outcome
from sparsomics.solvers.operators.block import Source


def linked(study: Study, names: Sequence[Any], links: Any, weighting: Any, outcome: Outcome | None) -> Study:
    """The outcome becomes a last block that is standardised and never penalised. Its classes stratify splits.

    `links` and `weighting` are as in `sparsomics.links`.
    """
    weights = block_weights(names, weighting, usable_widths(study).tolist()) + [1.0] * (outcome is not None)
    matrix = np.array(link_matrix(names, links, has_outcome=outcome is not None)) * np.outer(weights, weights)
    study = replace(study, method=replace(study.method, links=matrix), block_weights=weights)
    if outcome is None:
        return study
    outcome.refuse_confounding(study.design.covariates)
    return replace(
        study,
        sources=[*study.sources, Source(outcome.response())],
        design=study.design if outcome.strata is None else study.design.stratified_by(outcome.strata),
        method=replace(study.method, deflation="regression"),
        grid=[*study.grid, [[None]] * study.n_components],
        outcome=outcome,
    )
