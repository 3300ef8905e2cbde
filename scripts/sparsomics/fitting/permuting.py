"""A study's blocks with their rows rearranged, as they could be if the blocks were unrelated."""

from dataclasses import replace

import numpy as np

from sparsomics.design.permutation import PermutationScheme, permutation_scheme
from sparsomics.fitting.study import Study
from sparsomics.solvers.operators.resamples import Resamples


def permutation_schemes(study: Study) -> dict[int, PermutationScheme]:
    """Of each block that moves. Blocks stay together against an outcome, as they may well be related."""
    is_outcome = study.outcome is not None
    return {
        b: permutation_scheme(study.design, study.present, b, is_outcome=is_outcome)
        for b in range(study.n_measured if is_outcome else 1, len(study.sources))
    }


def can_permute(study: Study) -> bool:
    """In a paired design the covariates pin every subject to its place."""
    if study.design.paired_by is not None:
        return False
    return any(scheme.is_enough for scheme in permutation_schemes(study).values())


def permuted(study: Study, resamples: Resamples, indices: range) -> Resamples:
    """One resample of all rows, under the permutations with these numbers. Number 0 is the data."""
    blocks = list(resamples.blocks)
    for b, scheme in permutation_schemes(study).items():
        orders = np.array([scheme.order(study.seed, index, b) for index in indices], np.uint32)
        if len(scheme.reflections):
            blocks[b] = blocks[b].mapped(*scheme.correction(orders))
        blocks[b] = blocks[b].changed(row_map=orders)
    return replace(resamples, blocks=tuple(blocks), count=len(indices))
