"""Keep the samples that a study's blocks hold more than once together, as one subject."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparsomics.design.repeats import ENOUGH_FEATURES, is_graded, joined, repeated_pairs
from sparsomics.design.samples import Design
from sparsomics.solvers.operators.block import Preprocessing, Source
from sparsomics.solvers.operators.preprocessing import learn, learn_adjustment


def with_repeats_joined(design: Design, sources: Sequence[Source]) -> Design:
    """One block is evidence enough: a sample that is new in the others would still leak through this one."""
    found = [np.insert(_pairs(source, design), 2, b, axis=1) for b, source in enumerate(sources)]
    repeats = np.concatenate(found)
    repeats = repeats[design.units[repeats[:, 0]] != design.units[repeats[:, 1]]]
    if not len(repeats):
        return design
    return replace(design, units=joined(design.units, repeats[:, :2]), repeats=repeats)


def _pairs(source: Source, design: Design) -> np.ndarray:
    rows, values = np.flatnonzero(source.present), _most_variable(source)
    pairs = repeated_pairs(values)
    if design.covariates is not None and design.paired_by is None:
        # A sample that was measured again in another batch differs by that batch's effect too.
        basis = learn_adjustment(np.ones((1, len(rows)), bool), design.covariates[rows]).basis[0]
        values = np.nan_to_num(values - np.nanmean(values, axis=0))
        pairs = np.unique(np.vstack([pairs, repeated_pairs(values - basis.T @ (basis @ values))]), axis=0)
    return rows[pairs]


def _most_variable(source: Source) -> np.ndarray:
    """(the samples that have the block, features). Features that vary little are mostly measurement error."""
    columns = np.arange(source.n_features)
    if source.n_features > ENOUGH_FEATURES:
        rows = source.present[None]
        squares = learn(
            source.single, Preprocessing(scale=False), rows, learn_adjustment(rows, None)
        ).squares[0]
        columns = np.argsort(-squares, kind="stable")[: 2 * ENOUGH_FEATURES]
    pieces = [piece[is_graded(piece.T)] for _, piece in source.pieces(source.matrix[:, columns])]
    return np.concatenate(pieces)[:ENOUGH_FEATURES].T
