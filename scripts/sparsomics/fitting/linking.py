"""Extend a study of some blocks with a design of links, a block weighting and an outcome."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparsomics import defaults
from sparsomics.design.studies import refuse_confounded
from sparsomics.errors import InputError
from sparsomics.fitting.grid import usable_widths
from sparsomics.fitting.study import Study
from sparsomics.links import block_weights, link_matrix, unreached
from sparsomics.outcomes.protocol import Outcome
from sparsomics.solvers.method import linked_pairs
from sparsomics.solvers.operators.block import Source


def linked(study: Study, names: Sequence[Any], links: Any, weighting: Any, outcome: Outcome | None) -> Study:
    """The outcome becomes a last block that is standardised and never penalised. Its classes stratify splits.

    `links` and `weighting` are as in `sparsomics.links`.
    """
    weights = block_weights(names, weighting, usable_widths(study).tolist()) + [1.0] * (outcome is not None)
    matrix = np.array(link_matrix(names, links, has_outcome=outcome is not None)) * np.outer(weights, weights)
    thin = (matrix > 0) & _is_thin(study, has_outcome=outcome is not None)
    matrix[thin] = 0
    _refuse_unconnected(names, matrix, outcome)
    study = replace(
        study,
        method=replace(study.method, links=matrix),
        block_weights=weights,
        design=replace(study.design, dropped_links=linked_pairs(thin)),
    )
    if outcome is None:
        return study
    design = study.design
    if design.studies is not None:
        refuse_confounded(design.studies, design.study_names, outcome.name, outcome.values)
    outcome.refuse_confounding(design.covariates)
    return replace(
        study,
        sources=[*study.sources, Source(outcome.response(), studies=design.studies)],
        design=design if outcome.strata is None else design.stratified_by(outcome.strata),
        method=replace(study.method, deflation="regression", outcome_block=len(names)),
        grid=[*study.grid, [[None]] * study.n_components],
        outcome=outcome,
    )


def _is_thin(study: Study, *, has_outcome: bool) -> np.ndarray:
    """(blocks, blocks), true where too few subjects have both."""
    present = np.vstack([study.present, *[study.all_rows] * has_outcome])
    if present.all():
        return np.zeros((len(present),) * 2, bool)
    counts = np.array([[len(np.unique(study.design.units[a & b])) for a in present] for b in present])
    enough = np.clip(np.triu(counts, 1).max() / 2, defaults.MIN_SAMPLES, defaults.MIN_LINK_UNITS)
    return counts < enough


def _refuse_unconnected(names: Sequence[Any], matrix: np.ndarray, outcome: Outcome | None) -> None:
    if outcome is not None:
        if len(apart := np.flatnonzero(matrix[-1, :-1] == 0)):
            raise InputError(
                f"Too few samples have both the block {names[apart[0]]!r} and the outcome {outcome.name!r}. "
                "Leave that block out (see `spls.outcome_blocks`)."
            )
    elif cut_off := [repr(names[b]) for b in unreached(matrix.tolist())]:
        rest = [repr(name) for name in names if repr(name) not in cut_off]
        raise InputError(
            f"No link connects {', '.join(rest)} to {', '.join(cut_off)}: too few samples have a block of "
            f"each (a link takes {defaults.MIN_LINK_UNITS}). Check the sample ids, or fit only blocks that "
            "share samples (see `spls.joint`)."
        )
