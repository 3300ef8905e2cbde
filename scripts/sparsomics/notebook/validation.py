"""The workflow's whole validation, for an estimator and data in memory."""

from collections.abc import Mapping
from copy import copy
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.analysis.fit import tune_and_fit
from sparsomics.analysis.summary import conclude, summarise
from sparsomics.config.messages import suggestion
from sparsomics.config.spec import AnalysisSpec
from sparsomics.design.codes import codes_groups
from sparsomics.errors import InputError
from sparsomics.fitting.build import Matched, build_study
from sparsomics.models.inputs import Inputs, blocks_by_name
from sparsomics.models.matching import warn_of_design
from sparsomics.names import analysis_id
from sparsomics.notebook.blocks import describe
from sparsomics.notebook.progress import progress_bars
from sparsomics.notebook.results import Validation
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
    progress: bool | None = None,
    **effort: Any,
) -> Validation:
    """Tune, fit and validate as the workflow does.

    Parameters
    ----------
    model : estimator
        It gives the settings, and stays as it is. A `CV` estimator is tuned again inside each fold.
    X, y, groups, covariates, studies
        As the estimator's `fit` takes them.
    sheet : DataFrame, optional
        Columns to relate to the scores, indexed by sample.
    rotation : str or dict, optional
        For sparse PCA, as the config's `spca.rotation`.
    progress : bool, optional
        Whether to show progress bars. By default they appear in a terminal or a notebook.
    **effort
        Keys of the config's `validation` section, such as `outer_folds`, `permutations` or `alpha`.

    Returns
    -------
    Validation
        The tables of docs/results.md by name. It can also draw them, and write the report.

    Examples
    --------
    >>> from sparsomics import SparsePLSCV, simulate, validate
    >>> X, Y = simulate.planted_cohort(60, (200, 50), support=10, strengths=1.5).blocks
    >>> results = validate(SparsePLSCV(1), X, Y, permutations=99)
    >>> results["components"]["status"].tolist()
    ['holds']
    """
    given = model.read_blocks(X, y)
    originals = dict(zip(given.blocks, [*blocks_by_name(X).values(), y], strict=False))
    design = {"groups": groups, "covariates": covariates, "studies": studies}
    return validate_inputs(model, given, originals, design, sheet, rotation, progress, **effort)


def validate_inputs(
    model: Any,
    given: Inputs,
    originals: Mapping[str, Any],
    design: Mapping[str, Any],
    sheet: pd.DataFrame | None,
    rotation: Any = None,
    progress: bool | None = None,
    **effort: Any,
) -> Validation:
    """As `validate`, for blocks that have been read. `originals` are the objects that they came from."""
    if model.init is not None:
        raise InputError("init may have seen the samples that validation holds out. Leave it unset.")
    spec, data = copy(model).resolve(
        given, **design
    )  # this notes the classes, which a fitted model must keep
    columns = _design_columns(spec, data, design)
    spec = _completed(spec, columns, data, rotation, effort)
    samples = pd.Index(data.samples)
    if samples.nlevels > 1:
        raise InputError("The samples' index has several levels. Join them into one id for each sample.")
    if sheet is not None and not (sheet.index.is_unique and sheet.index.isin(samples).any()):
        raise InputError(f"sheet must be indexed by sample, such as {samples[0]!r}, with a row for each.")
    sheet = typed(pd.DataFrame(sheet), spec.design)
    described = {block.name: describe(block, originals[block.name]) for block in data.blocks}
    data = replace(data, blocks=[each.block for each in described.values()])

    study = build_study(spec, data)
    warn_of_design(study, data)
    with progress_bars(progress):
        fitted = tune_and_fit(study)
        tables, saved = summarise(spec, data, study, fitted, run_tasks(study, fitted.final))
    conclude(
        {spec.id: spec},
        {spec.id: tables},
        sheet.reindex(samples),
        pd.DataFrame({name: each.quality["total"] for name, each in described.items()}),
        columns.get("subject"),
        pd.concat({name: each.labels for name, each in described.items()}),
    )
    extra = [column for column in columns.values() if column.name not in sheet]
    saved = replace(saved, subject=spec.design["subject"])
    return Validation(tables, spec, saved, pd.concat([sheet, *extra], axis=1), described)


def typed(sheet: pd.DataFrame, design: Mapping[str, Any]) -> pd.DataFrame:
    """As the workflow holds a sample sheet: floats for quantities, and text for anything else."""

    def as_read(name: Any, column: pd.Series) -> pd.Series:
        roles = {"is_covariate": name in design["covariates"], "is_outcome": name == design["outcome"]}
        if column.dtype.kind not in "fiu":
            return column.astype(object).map(str, na_action="ignore").astype(object)
        # A gap turns pandas' integers into floats.
        may_be_codes = column.dtype.kind != "f" or column.hasnans or roles["is_outcome"]
        if may_be_codes and codes_groups(str(name), column.dropna(), **roles):
            return column.map("{:.0f}".format, na_action="ignore").astype(object)
        return column.astype(np.float64)

    return pd.DataFrame({str(name): as_read(name, column) for name, column in sheet.items()}, sheet.index)


def _design_columns(spec: AnalysisSpec, data: Matched, design: Mapping[str, Any]) -> dict[str, pd.Series]:
    """By role, under the names that the user gave them."""
    names = {role: spec.design.get(role) for role in ("outcome", "event")}
    names["subject"] = str(getattr(design["groups"], "name", None) or "subject")
    columns = {
        role: pd.Series(data.design[role], data.samples, name=name)
        for role, name in names.items()
        if data.design.get(role) is not None
    }
    return {
        role: column if column.dtype.kind == "f" and role != "subject" else column.map(str)
        for role, column in columns.items()
    }


def _completed(
    spec: AnalysisSpec, columns: Mapping[str, pd.Series], data: Matched, rotation: Any, effort: dict[str, Any]
) -> AnalysisSpec:
    """With what a config would say beyond the estimator's arguments."""
    if rotation and spec.kind != "spca":
        raise InputError("rotation applies to one block's components. Use it with SparsePCA.")
    known = [each.name for each in fields(spec.validation)]
    if unknown := [name for name in effort if name not in known]:
        raise InputError(f"There is no argument {unknown[0]!r}. {suggestion(unknown[0], known)}")
    study = data.design["study"]
    design = {
        **dict.fromkeys(("subject", "outcome")),
        **{role: column.name for role, column in columns.items()},
        "covariates": [name for name in data.design["covariates"] if name != study],
        "study": study,
    }
    name = f"spls/{spec.model}" if spec.model in ("joint", "outcome") else analysis_id(spec.kind, spec.blocks)
    validation = replace(spec.validation, **effort)
    return replace(
        spec, id=name, main_id=name, stage=spec.kind, design=design, rotation=rotation, validation=validation
    )
