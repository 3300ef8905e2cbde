"""The workflow's whole validation, for an estimator and data in memory."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.errors import InputError
from sparsomics.fitting.dispatch import fit_study
from sparsomics.model_selection.tuning import tune
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.results.associations import associate
from sparsomics.results.rotated import rotated_tables
from sparsomics.results.tables import tabulate
from sparsomics.results.verdicts import give_verdicts
from sparsomics.solvers.operators.block import Source
from sparsomics.validation import evidence
from sparsomics.wording import TOTAL_OF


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
    if model.init is not None:
        raise InputError("init may have seen the samples that validation holds out. Leave it unset.")
    model = copy(model)  # reading notes the blocks and classes, which a fitted model must keep
    blocks = model.read_blocks(X, y)
    study = model.make_study(blocks, groups, covariates)
    study = replace(study, plan=replace(study.plan, **effort))
    if rotation and not study.is_pca:
        raise InputError("rotation applies to one block's components. Use it with SparsePCA.")
    if study.outcome is not None:
        study.outcome.check(study.design.units)
    samples = _names(blocks[0].samples, blocks[0].matrix.shape[0])
    if (rows := study.sources[0].rows) is not None:
        samples = samples[rows]
    if sheet is not None and not (sheet.index.is_unique and sheet.index.isin(samples).any()):
        raise InputError(f"sheet must be indexed by sample, such as {samples[0]!r}, with a row for each.")
    tuning = tune(study)
    fit = fit_study(study, tuning.values)
    features = [_names(block.features, block.matrix.shape[1]) for block in blocks]
    weighed = evidence.summarise_validation(study, fit, evidence.run_tasks(study, fit))
    analysis = Analysis(model.block_names(), samples.tolist(), features, study, tuning, fit, weighed)
    tables = tabulate(analysis) | rotated_tables(analysis, rotation)
    give_verdicts([tables], study.plan.alpha)
    if pd.Index(samples).is_unique:
        totals = {
            TOTAL_OF + name: _totals(own) for name, own in zip(analysis.blocks, study.sources, strict=False)
        }
        variables = pd.concat([sheet, pd.DataFrame(totals, samples)], axis=1)
        tables["associations"] = associate(
            tables["scores"], variables, pd.Series(study.design.units, samples)
        )
    return tables


def _totals(source: Source) -> np.ndarray:
    block = source.single
    totals = block.values.sum(axis=0, dtype=np.float64) + block.shift.sum()
    return totals if block.gaps is None else totals - block.shift @ block.gaps


def _names(labels: pd.Index | None, count: int) -> np.ndarray:
    return np.arange(count) if labels is None else labels.to_numpy()
