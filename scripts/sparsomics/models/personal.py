"""Categories of a covariate that one subject has alone, which a saved model must not hold."""

from collections.abc import Mapping
from itertools import compress

import numpy as np
from scipy import linalg

from sparsomics.design.samples import Design, Levels


def personal_categories(design: Design) -> dict[str, list[str]]:
    """By covariate. In a paired design they are all the subjects."""
    found, start = {}, 0
    for name, levels in design.levels.items():
        width = 1 if levels is None else len(levels) - 1
        if levels and width and design.covariates is not None:
            codes = design.covariates[:, start : start + width] @ np.arange(1, width + 1)
            n_subjects = np.bincount(np.unique([codes.astype(int), design.units], axis=1)[0])
            found[name] = [level for level, count in zip(levels, n_subjects, strict=True) if count == 1]
        start += width
    return {name: levels for name, levels in found.items() if levels}


def without_categories(covariates: Levels, dropped: Mapping[str, list[str]]) -> tuple[Levels, np.ndarray]:
    """The remaining categories, and the matrix that takes effects on (1, covariates) to their coding."""
    left: Levels = {}
    origins, steps = [], []
    for name, levels in covariates.items():
        if levels is None:
            left[name], codes = None, np.array([[0.0], [1.0]])
        else:
            stays, codes = ~np.isin(levels, dropped.get(name, [])), np.eye(len(levels))[:, 1:]
            left[name] = list(compress(levels, stays))
            codes = codes[stays] if stays.any() else codes.sum(axis=0, keepdims=True) / max(len(levels), 1)
        origins.append(codes[0])
        steps.append(codes[1:] - codes[0])
    recoding = linalg.block_diag([[1.0]], *steps)
    recoding[0, 1:] = np.concatenate(origins)
    return left, recoding
