"""The reader's settings. workflow/schemas/{block,samples}.schema.yaml describe each one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

from sparsomics.io.problems import ReadError, setting, some

FileSetting: TypeAlias = str | Path | Mapping[str, Any]

# A block's settings also hold these, which each fit applies to its own training rows.
LEARNT_IN_FITS = ("center", "scale", "top_variance", "max_missing", "impute")
TRANSFORMS = ("none", "log", "log_cpm", "clr", "m_values", "tfidf")
CHOICES = {
    "decimal": (".", ","),
    "samples_in": ("rows", "columns"),
    "match_ids": ("exact", "loose"),
    "transform": TRANSFORMS,
}


@dataclass(frozen=True)
class TableOptions:
    path: str | Path
    id_column: str | bool | None = None
    id_pattern: str | None = None
    missing_values: Sequence[str | float] | None = None
    sheet: str | None = None
    modality: str | None = None
    samples_in: str | None = None
    header_line: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    @classmethod
    def of(cls, source: FileSetting) -> Self:
        """From a path, or a mapping as in the config."""
        given = source if isinstance(source, Mapping) else {"path": source}
        given = {key: value for key, value in given.items() if key not in LEARNT_IN_FITS}
        known = [field.name for field in fields(cls)]
        if unknown := [key for key in given if key not in known]:
            raise ReadError(f"{some(unknown)} is not a setting. Choose from {', '.join(known)}.")
        return cls(**given)

    def with_defaults(self, settings: Mapping[str, Any]) -> Self:
        """With `settings` wherever the user gave none. Lists of columns and of codes add up."""
        merged = {key: value for key, value in settings.items() if getattr(self, key) is None}
        for key in settings.keys() & {"annotation_columns", "missing_values"}:
            merged[key] = list(dict.fromkeys([*settings[key], *(getattr(self, key) or ())]))
        return replace(self, **merged)

    def __post_init__(self) -> None:
        for key, choices in CHOICES.items():
            if (value := getattr(self, key, None)) not in (None, *choices):
                raise ReadError(f"{setting(key, value)} is not a choice. Use {some(choices, len(choices))}.")
        for key in ("id_pattern", "sample_columns", "select_features"):
            pattern = getattr(self, key, None)
            try:
                re.compile(pattern if isinstance(pattern, str) else "")
            except re.error as error:
                raise ReadError(f"{setting(key, pattern)} is not a regular expression: {error}.") from None


@dataclass(frozen=True)
class SheetOptions(TableOptions):
    categorical: Sequence[str] | None = None
    numeric: Sequence[str] | None = None
    keep_unlisted: bool | None = None


@dataclass(frozen=True)
class BlockOptions(TableOptions):
    long: Mapping[str, str] | None = None
    sample_columns: str | None = None
    annotation_columns: Sequence[str] | None = None
    annotation_rows: int | None = None
    pad_rows: bool | None = None
    encode_text: bool | None = None
    layer: str | None = None
    sample_ids: str | Path | None = None
    features: str | Path | None = None
    features_sheet: str | None = None
    label_column: str | None = None
    drop_flagged: Sequence[str] | None = None
    feature_groups: str | None = None
    graph: str | Sequence[str] | None = None
    select_features: str | Mapping[str, str] | None = None
    exclude_features: Sequence[str] | None = None
    match_ids: str | None = None
    match_column: str | None = None
    exclude_samples: Sequence[str] | None = None
    transform: str | None = None
    pseudocount: float | None = None
    target_sum: float | None = None
