"""Give each table the columns, order and types that schema.toml lists for it."""

import re
import tomllib
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

_DTYPES = {"text": object, "integer": "int64", "number": "float64", "flag": "bool", "any": object}
_PLACEHOLDER = re.compile(r"<\w+>")


class ColumnSchema(NamedTuple):
    name: str
    type: str
    meaning: str
    is_optional: bool

    def matches(self, name: str) -> bool:
        return re.fullmatch(_PLACEHOLDER.sub(".*", self.name), name, re.DOTALL) is not None


class TableSchema(NamedTuple):
    row: str
    columns: list[ColumnSchema]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


@cache
def table_schemas() -> dict[str, TableSchema]:
    """By name, such as "weights" or "patterns/scores"."""
    # TOML, because the environment of the fitting jobs has no reader of YAML.
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    keys, schemas = tables.pop("keys"), {}
    for name, entries in tables.items():
        row, leading = entries.pop("_row"), {key: keys[key] for key in entries.pop("_keys", [])}
        schemas[name] = TableSchema(row, [_column(*entry) for entry in (leading | entries).items()])
    return schemas


def conform(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """The table as its schema has it. One without rows gains every column that is not optional.

    What the schema lacks is kept as it is, with a warning that the tests make an error.
    """
    columns = table_schemas()[name].columns if name in table_schemas() else []
    if not len(table):
        lacking = [column.name for column in columns if not column.is_optional and column.name not in table]
        table = table.reindex(columns=[*table, *lacking])
    places = {label: _place(name, str(label)) for label in table}
    known = sorted((label for label in table if places[label] < len(columns)), key=places.__getitem__)
    if unknown := [label for label in table if places[label] == len(columns)]:
        warnings.warn(f"schema.toml lacks the columns {unknown} of the table {name}.", stacklevel=2)
    typed = {label: _typed(table[label], columns[places[label]].type) for label in known}
    return pd.DataFrame(typed | {label: table[label] for label in unknown})


def conform_all(tables: Mapping[str, pd.DataFrame], folder: str = "") -> dict[str, pd.DataFrame]:
    """The tables of a folder of the results. Any but those that the schema names is an analysis's."""
    prefix = f"{folder}/" if any(name.startswith(f"{folder}/") for name in table_schemas()) else ""
    return {name: conform(prefix + name, table) for name, table in tables.items()}


def stacked(name: str, parts: Sequence[pd.DataFrame] = ()) -> pd.DataFrame:
    """A table from its parts, of which there may be none."""
    filled = [part for part in parts if len(part)]
    return conform(name, pd.concat(filled, ignore_index=True) if filled else pd.DataFrame())


def column_reference() -> pd.DataFrame:
    """The schema for readers of the results. A table's first line says what a row of it is."""
    rows = []
    for name, schema in table_schemas().items():
        rows.append((name, "(a row)", "", schema.row))
        rows += [(name, column.name, column.type, column.meaning) for column in schema.columns]
    return pd.DataFrame(rows, columns=["table", "column", "type", "meaning"])


def _column(name: str, entry: str) -> ColumnSchema:
    kind, meaning = entry.split(": ", 1)
    is_optional = kind.endswith("?") or _PLACEHOLDER.search(name) is not None
    return ColumnSchema(name, kind.removesuffix("?"), meaning, is_optional)


@cache
def _place(table: str, name: str) -> int:
    """Of the first column of the table's schema that matches, or else one past the last."""
    columns = table_schemas()[table].columns if table in table_schemas() else []
    return next((place for place, column in enumerate(columns) if column.matches(name)), len(columns))


def _typed(values: pd.Series, kind: str) -> pd.Series:
    """No value changes: ids that are numbers stay numbers, and integers or flags with gaps keep the gaps."""
    if kind == "any" or values.dtype == _DTYPES[kind]:
        return values
    if kind == "text":
        return values if values.notna().any() else values.astype(object)
    if kind == "number":
        return values.astype(_DTYPES[kind])
    if values.hasnans:
        return values
    cast = values.astype(_DTYPES[kind])
    return cast if (cast == values).all() else values
