"""Apply saved models to a new cohort, from a notebook or the command line."""

import logging
from collections.abc import Mapping
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsomics import defaults
from sparsomics.cohort.prepared import PreparedBlock, has_values
from sparsomics.errors import InputError
from sparsomics.files import atomic
from sparsomics.models.saved import MODEL_FILE, Model, load_model
from sparsomics.replication.second_cohort import SecondCohort, read_second_cohort, trained_blocks
from sparsomics.replication.tables import replicate_all
from sparsomics.results.analysis import Tables
from sparsomics.results.folder import RUN_FILE, load_results, write_table
from sparsomics.wording import component_line

log = logging.getLogger(__name__)


def project(
    model: Any,
    blocks: Any,
    samples: Any = None,
    *,
    subject: str | None = None,
    transformed: bool = False,
    alpha: float = defaults.ALPHA,
    force: bool = False,
) -> Tables:
    """Score a new cohort with a saved model, predict its outcome, and test whether components replicate.

    Parameters
    ----------
    model : str, Path, Model or fitted estimator
    blocks : mapping of names to files as in a config, or to data as the estimators take them
        Any of the model's blocks may be absent.
    samples : file or DataFrame, optional
        The sample sheet, for the outcome, covariates and subjects.
    subject : str, optional
        Its column of subjects, if that is not named as in training.
    transformed : bool
        Data in memory get no per-sample transform. If training had one, apply it and set this.
    alpha : float
        The level of the tests.
    force : bool
        Predict even from a block that seems to be in other units, or that lacks or repeats features.

    Returns
    -------
    dict of DataFrame
        The tables of docs/replication.md, by name.

    Examples
    --------
    >>> from sparsomics import SparsePLS, project, simulate
    >>> cohort = simulate.planted_cohort(60, (40, 20), support=10, strengths=1.5)
    >>> model = SparsePLS(1, keep=10).fit(*cohort.blocks)
    >>> X, Y = cohort.fresh(50).blocks
    >>> project(model, {"x": X, "y": Y})["replication"]["replicates"].tolist()
    [True]
    """
    from sparsomics.models.inputs import blocks_by_name  # scikit-learn is slow to import

    model = load_model(model) if isinstance(model, str | Path) else getattr(model, "model_", model)
    if not isinstance(model, Model):
        raise InputError(
            f"Give a {MODEL_FILE} or a fitted estimator. This {type(model).__name__} is neither."
        )
    if not (blocks := blocks_by_name(blocks)):
        raise InputError("There is no block to project. Give at least one, by its name in the model.")
    is_file = [isinstance(block, str | Path | dict) for block in blocks.values()]
    is_file += [] if samples is None else [isinstance(samples, str | Path) or _names_a_file(samples)]
    if all(is_file):
        cohort = read_second_cohort([model], blocks, samples, subject)
    elif any(is_file):
        raise InputError("Give the blocks and the sample sheet all as files, or all as data in memory.")
    else:
        cohort = _in_memory(model, blocks, samples, subject, transformed)
    return _replicate({"": model}, cohort, alpha, force, "force=True")[""]


def project_files(
    source: Path,
    blocks: Mapping[str, Any],
    samples: Any,
    subject: str | None,
    output: Path,
    force: bool = False,
) -> dict[str, Tables]:
    """`source` is a model, or a run's results, whose analyses each get a subfolder of `output`."""
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise InputError(f"{output} exists. Remove it, or name another folder with --output.")
    if (source / RUN_FILE).is_file():
        paths = {name: source / name / MODEL_FILE for name in load_results(source).analyses}
        models = {name: load_model(path) for name, path in paths.items() if path.exists()}
    else:
        models = {"": load_model(source / MODEL_FILE if source.is_dir() else source)}
    cohort = read_second_cohort(list(models.values()), blocks, samples, subject)
    found = _replicate(models, cohort, defaults.ALPHA, force, "--force")
    with atomic(output.resolve()) as fresh:
        for analysis, tables in found.items():
            for name, table in tables.items():
                write_table(table, fresh / analysis / f"{name}.tsv")
    return found


def describe(found: Mapping[str, Tables]) -> str:
    """A line for each component, and for an outcome's performance."""
    lines = []
    for analysis, tables in found.items():
        lines += [analysis] if analysis else []
        lines += [f"  {component_line(row)}" for row in tables["replication"].to_dict("records")]
        if len(performance := tables.get("performance", pd.DataFrame())):
            overall = performance[(performance["blocks"] == "all") & performance["class"].isna()]
            lines.append("  " + ", ".join(f"{row.metric} {row.value:.3g}" for row in overall.itertuples()))
    return "\n".join(lines)


def _replicate(
    models: Mapping[str, Model], cohort: SecondCohort, alpha: float, force: bool, option: str
) -> dict[str, Tables]:
    if any(model.training is None for model in models.values()):
        log.info("The model has no private file beside it. Check that training had none of these subjects.")
    found = replicate_all(models, cohort, alpha, force)
    doubted = pd.concat([tables["doubts"] for tables in found.values()])
    if len(refused := doubted[doubted["withheld"]]):
        block, reason = refused.iloc[0][["block", "reason"]]
        raise InputError(
            f"Predictions from {block} would be wrong: {reason}. Prepare it as in training, or leave the "
            f"block out. To predict regardless, give {option}."
        )
    return found


def _names_a_file(samples: Any) -> bool:
    return isinstance(samples, dict) and isinstance(samples.get("path"), str | Path)


def _in_memory(
    model: Model, blocks: Mapping[str, Any], samples: Any, subject: str | None, transformed: bool
) -> SecondCohort:
    from sparsomics.models.inputs import labelled  # scikit-learn is slow to import, and files need none
    from sparsomics.models.rows import Rows

    known, prepared = trained_blocks([model], list(blocks)), {}
    given = {name: labelled(data, name) for name, data in blocks.items()}
    rows = Rows(given.values())
    for (name, (matrix, _, columns)), keys in zip(given.items(), rows.keys, strict=True):
        trained = known[name][0]
        if not transformed and (transform := trained.reading.get("transform")) not in (None, "none"):
            raise InputError(f"{name} was trained after {transform}. Give its file, or set transformed=True.")
        if columns is None and matrix.shape[1] != trained.n_features:
            raise InputError(
                f"{name} has {matrix.shape[1]} features, not {trained.n_features}. Name its columns."
            )
        ids = [str(label) for label in rows.labels(keys)]
        features = [str(label) for label in (range(matrix.shape[1]) if columns is None else columns)]
        if len(set(ids)) < len(ids):
            raise InputError(f"{name} repeats a sample name. Make the names unique.")
        if np.isinf(matrix if isinstance(matrix, np.ndarray) else matrix.data).any():
            raise InputError(f"{name} holds an infinite value. Use NaN for a value that is missing.")
        if not (measured := has_values(matrix)).any():
            raise InputError(f"{name} has no value at all. Leave the block out.")
        prepared[name] = PreparedBlock(name, list(compress(ids, measured)), features, matrix[measured])
    sheet = pd.DataFrame(samples).rename(index=str)
    if not sheet.index.is_unique:
        raise InputError(
            f"`samples` repeats {sheet.index[sheet.index.duplicated()][0]!r}. Give each one row."
        )
    if samples is not None and not any(sheet.index.isin(block.samples).any() for block in prepared.values()):
        raise InputError("`samples` has none of the blocks' samples. Index it by their names.")
    cohort = SecondCohort(prepared, sheet, subject or (model.subject if model.subject in sheet else None))
    if cohort.subject is not None:
        subjects = cohort.column(
            cohort.subject, [sample for block in prepared.values() for sample in block.samples]
        )
        if subjects is None or subjects.isna().any():
            raise InputError(f"`samples` needs a column {cohort.subject!r} with a value for every sample.")
    return cohort
