"""The workflow's whole validation, for an estimator and data in memory."""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import Any

import pandas as pd

from sparsomics.analysis.fit import tune_and_fit
from sparsomics.analysis.summary import conclude, summarise
from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.design.codes import codes_groups
from sparsomics.errors import InputError
from sparsomics.fitting.build import build_study
from sparsomics.io.matrix import Summary
from sparsomics.models.matching import warn_of_design
from sparsomics.results.analysis import Tables
from sparsomics.validation.evidence import run_tasks


def validate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    covariates: Any = None,
    studies: Any = None,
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
    model = copy(model)  # reading notes the classes, which a fitted model must keep
    spec, data = model.resolve(model.read_blocks(X, y), groups, covariates, studies)
    if rotation and spec.kind != "spca":
        raise InputError("rotation applies to one block's components. Use it with SparsePCA.")
    spec = replace(spec, rotation=rotation, validation=replace(spec.validation, **effort))
    samples = pd.Index(data.samples)
    if sheet is not None and not (sheet.index.is_unique and sheet.index.isin(samples).any()):
        raise InputError(f"sheet must be indexed by sample, such as {samples[0]!r}, with a row for each.")

    study = build_study(spec, data)
    warn_of_design(study, data)
    fitted = tune_and_fit(study)
    tables, _ = summarise(spec, data, study, fitted, run_tasks(study, fitted.final))
    subjects = data.design["subject"]
    conclude(
        {spec.id: spec},
        {spec.id: tables},
        _typed(pd.DataFrame(sheet), data.design["covariates"], spec.design.get("outcome")).reindex(samples),
        pd.DataFrame({block.name: _totals(block) for block in data.blocks}),
        None if subjects is None else pd.Series(subjects, samples),
        pd.concat({block.name: pd.Index(block.features).unique().to_series() for block in data.blocks}),
    )
    return tables


def _typed(sheet: pd.DataFrame, covariates: Collection[str], outcome: str | None) -> pd.DataFrame:
    """Integers that name groups become text, as when the workflow reads a sample sheet."""
    coded = [
        name
        for name, column in sheet.items()
        if column.dtype.kind in "iu"
        and codes_groups(
            str(name), column.dropna(), is_covariate=name in covariates, is_outcome=name == outcome
        )
    ]
    return sheet.astype(dict.fromkeys(coded, "string"))


def _totals(block: PreparedBlock) -> pd.Series:
    return pd.Series(Summary.of(block.values).totals, block.samples)
