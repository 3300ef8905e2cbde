"""Read a cohort that saved models are to be applied to, in the way that their training cohort was read."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.cohort.reading import outline, read_cohort
from sparsomics.cohort.transforms import BY_TOTAL
from sparsomics.errors import InputError
from sparsomics.io.options import BlockOptions, FileSetting
from sparsomics.io.problems import concerning, some
from sparsomics.models.saved import BlockModel, Model

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SecondCohort:
    blocks: Mapping[str, PreparedBlock]  # after their per-sample transforms
    sheet: pd.DataFrame  # indexed by sample
    subject: str | None = None

    def column(self, name: str, samples: Sequence[str]) -> pd.Series | None:
        heading = find_heading(self.sheet.columns, name)
        return None if heading is None else self.sheet[heading].reindex(samples)


def read_second_cohort(
    models: Sequence[Model],
    blocks: Mapping[str, FileSetting],
    samples: FileSetting | None,
    subject: str | None = None,
) -> SecondCohort:
    """Each block, and `samples`, is a path or a mapping as in the config."""
    known = trained_blocks(models, list(blocks))
    settings = {name: _settings(name, source, known[name]) for name, source in blocks.items()}
    cohort, sheet = read_cohort(settings, samples, {"subject": subject}), pd.DataFrame()
    if cohort.sheet is not None:
        subject = (
            subject or find_heading(cohort.sheet.columns, models[0].subject or "") or cohort.sheet.subject
        )
    if cohort.sheet is not None and subject != cohort.sheet.subject:
        # Only as a design column is the subject checked for mistyped values.
        cohort = read_cohort(settings, samples, {"subject": subject})
    elif subject is None and models[0].subject is not None:
        log.warning(
            "There is no column %r, so every sample counts as a subject of its own.", models[0].subject
        )
    if cohort.sheet is not None:
        sheet = pd.DataFrame({name: column.values for name, column in cohort.sheet.columns.items()})
    loaded = {name: cohort.load(name, keep_constant=True) for name in blocks}
    for name, block in loaded.items():
        log.info("%s: %d samples × %d features", name, len(block.samples), len(block.features))
        trained = known[name][0]
        if trained.reading.get("transform") in BY_TOTAL and len(block.features) < 0.9 * trained.n_features:
            log.warning(
                "%s had %d features in training. Its transform uses sample totals, so scores may shift.",
                name,
                trained.n_features,
            )
    return SecondCohort(loaded, sheet, subject)


def trained_blocks(models: Sequence[Model], names: Sequence[str]) -> dict[str, list[BlockModel]]:
    """What the models hold of each of the blocks `names`."""
    known: dict[str, list[BlockModel]] = {}
    for model in models:
        for block in model.measured:
            known.setdefault(block.name, []).append(block)
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"No model has a block {unknown[0]!r}. Name blocks as in training: {some(sorted(known), 12)}."
        )
    return known


def find_heading(headings: Any, name: str) -> Any:
    alike = [heading for heading in headings if str(heading).strip().casefold() == name.strip().casefold()]
    return name if name in alike else next(iter(alike), None)


def as_numbers(column: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(column, errors="coerce")
    if len(unread := column[~np.isfinite(numbers.astype(float)) & column.notna()]):
        raise InputError(
            f"The column {column.name!r} held numbers in training, but sample {unread.index[0]!r} has "
            f"{unread.iloc[0]!r}. Correct it, or leave it blank."
        )
    return numbers.to_numpy(np.float64, na_value=np.nan)


def as_labels(column: pd.Series, known: Sequence[str]) -> np.ndarray:
    """Text, or None where missing. A number takes the spelling that it had in training."""
    numbers = pd.to_numeric(pd.Series(known, dtype=object), errors="coerce")
    spelling = {number: level for number, level in zip(numbers, known, strict=True) if np.isfinite(number)}

    def label(value: Any) -> str | None:
        if pd.isna(value):
            return None
        if str(value) in known:
            return str(value)
        return spelling.get(pd.to_numeric(str(value), errors="coerce"), str(value))

    labels = {value: label(value) for value in column.dropna().unique()}
    return np.array([labels.get(value) if pd.notna(value) else None for value in column], object)


def _settings(name: str, source: FileSetting, trained: list[BlockModel]) -> dict[str, Any]:
    """The training transform unless another is set. The features' names say which way round a table is."""
    given: dict[str, Any] = dict(source) if isinstance(source, Mapping) else {"path": source}
    if given.get("transform") is None:
        inherited = {key: value for key, value in trained[0].reading.items() if given.get(key) is None}
        given |= inherited
    if given.get("samples_in") is None:
        with concerning(block=name):
            first = outline(BlockOptions.of(given))[0]
        features = {feature for block in trained for feature in block.features}
        in_rows, in_columns = (
            len(features.intersection(map(str.strip, axis))) for axis in (first.rows, first.columns)
        )
        if first.samples_in is None and not (in_rows and in_columns):
            given["samples_in"] = "rows" if in_columns else "columns" if in_rows else None
    return given
