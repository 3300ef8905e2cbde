"""The workflow's whole validation, for an estimator and data in memory."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.errors import InputError
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.results.associations import associate
from sparsomics.results.rotation import rotated_tables
from sparsomics.results.tables import tabulate
from sparsomics.results.verdicts import judge
from sparsomics.validation import evidence
from sparsomics.validation.fitting import fit_study
from sparsomics.validation.tuning import tune


def validate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    covariates: Any = None,
    sheet: pd.DataFrame | None = None,
    rotation: Any = None,
    **effort: Any,
) -> Tables:
    """Tune, fit and validate as the workflow does, and return the tables of docs/results.md by name.

    `model` is any of the estimators; it gives the settings and stays unfitted. `sheet` holds columns, indexed
    by sample, to relate to the scores. `effort` overrides `outer_folds`, `stability_pairs`, `permutations`
    or `alpha`. `rotation` is the workflow's `spca.rotation`.
    """
    model = copy(model)  # reading notes the blocks and classes, which a fitted model must keep
    blocks = model.read_blocks(X, y)
    study = model.make_study(blocks, groups, covariates)
    study = replace(study, plan=replace(study.plan, **effort))
    if rotation and not study.is_pca:
        raise InputError("rotation applies to one block's components. Use it with SparsePCA.")
    if study.outcome is not None:
        study.outcome.check(study.design.units)
    tuning = tune(study)
    fit = fit_study(study, tuning.values)
    samples = _names(blocks[0].samples, blocks[0].matrix.shape[0])
    if (rows := study.sources[0].rows) is not None:
        samples = samples[rows]
    features = [_names(block.features, block.matrix.shape[1]) for block in blocks]
    weighed = evidence.weigh(study, fit, evidence.gather(study, fit))
    analysis = Analysis(model.block_names(), samples.tolist(), features, study, tuning, fit, weighed)
    tables = tabulate(analysis) | rotated_tables(analysis, rotation)
    judge([tables], study.plan.alpha)
    if sheet is not None:
        tables["associations"] = associate(tables["scores"], sheet, pd.Series(study.design.units, samples))
    return tables


def _names(labels: pd.Index | None, count: int) -> np.ndarray:
    return np.arange(count) if labels is None else labels.to_numpy()
