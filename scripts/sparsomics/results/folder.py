"""The results folder: one writer and one reader of its tables and run.json."""

import json
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from sparsomics.errors import InputError
from sparsomics.files import NOT_CURRENT
from sparsomics.results.schema import column_reference, conform_all
from sparsomics.results.status import with_status

FORMAT_VERSION = 2
RUN_FILE = "run.json"

# A spreadsheet would run such text as a formula, so it gets an apostrophe, which the reader takes off again.
_FORMULA = re.compile(r"^(?='*(?:[=@\t\r]|[+-](?![\d.]+$)))")
_GUARDED = re.compile(r"^'(?='*(?:[=@\t\r]|[+-](?![\d.]+$)))")
_KINDS = {"b": "bool", "i": "int64", "u": "int64", "f": "float64"}


def write_table(table: pd.DataFrame, path: Path) -> dict[str, str]:
    """Write a TSV file. Returns the columns' types, with which the reader keeps ids like 001 as text."""
    types = {str(name): _KINDS.get(dtype.kind, "text") for name, dtype in table.dtypes.items()}
    text = {name: _replaced(table[name], _FORMULA, "'") for name, kind in types.items() if kind == "text"}
    path.parent.mkdir(parents=True, exist_ok=True)
    header = [_FORMULA.sub("'", name) for name in types]
    pd.DataFrame({**dict(table.items()), **text}).to_csv(
        path, sep="\t", index=False, header=header, float_format="%.12g"
    )
    return types


def read_table(path: Path, types: Mapping[str, str]) -> pd.DataFrame:
    dtypes = {name: object if kind == "text" else kind for name, kind in types.items()}
    table = pd.read_csv(
        path,
        sep="\t",
        header=0,
        names=list(types),
        dtype=dtypes,
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
    )
    for name in (name for name, kind in types.items() if kind == "text"):
        table[name] = _replaced(table[name], _GUARDED, "")
    return table


def write_results(
    folder: Path, run: Mapping[str, Any], groups: Mapping[str, Mapping[str, pd.DataFrame]]
) -> None:
    """`groups` maps a subfolder to its tables. run.json comes last, and lists them."""
    types = {
        group: {
            name: write_table(table, folder / group / f"{name}.tsv")
            for name, table in conform_all(tables, group).items()
        }
        for group, tables in groups.items()
    }
    write_table(column_reference(), folder / "columns.tsv")
    record = {"format_version": FORMAT_VERSION, **run, "tables": types}
    (folder / RUN_FILE).write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


@dataclass
class StoredTables(Mapping[str, pd.DataFrame]):
    """The tables of one subfolder by name, each read on first use."""

    folder: Path
    types: Mapping[str, Mapping[str, str]] = field(repr=False)
    migrate: Callable[[str], pd.DataFrame] | None = field(default=None, repr=False)  # from an older format
    _read: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._read:
            self._read[name] = read_table(self.folder / f"{name}.tsv", self.types[name])
            if self.migrate:
                self._read[name] = self.migrate(name)
        return self._read[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.types)

    def __len__(self) -> int:
        return len(self.types)


@dataclass(frozen=True)
class Results:
    run: dict[str, Any] = field(repr=False)  # run.json
    cohort: Mapping[str, pd.DataFrame]
    analyses: Mapping[str, Mapping[str, pd.DataFrame]]  # by folder, such as "spls/gene__lipid"
    patterns: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # none in format 1
    imputed: Mapping[str, pd.DataFrame] = field(default_factory=dict)


def load_results(folder: str | Path) -> Results:
    """Open the results of a finished run.

    Parameters
    ----------
    folder : str or Path

    Returns
    -------
    Results
        `analyses` has the tables of docs/results.md by analysis and name, and `cohort` and `patterns` have
        theirs by name. `run` has the settings and versions.

    Examples
    --------
    >>> from sparsomics import SparsePCA, load_results, simulate, validate
    >>> X, _ = simulate.planted_cohort(30, (20, 10), support=5).blocks
    >>> folder = validate(SparsePCA(1, keep=5), X, permutations=19).save("results")
    >>> len(load_results(folder).analyses["spca/x"]["weights"].query("weight != 0"))
    5
    """
    folder = Path(folder)
    if not (folder / RUN_FILE).is_file():
        raise InputError(f"{folder} has no {RUN_FILE}. Give the results folder of a finished run.")
    if (folder / NOT_CURRENT).exists():
        warnings.warn(f"The results in {folder} are not current: a later run has not finished.", stacklevel=2)
    run = json.loads((folder / RUN_FILE).read_bytes())
    if run["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} has results of format {run['format_version']}. Upgrade sparsomics to read them."
        )
    groups = {group: StoredTables(folder / group, types) for group, types in run["tables"].items()}
    cohort = groups.pop("cohort")
    across_analyses = {name: groups.pop(name) for name in ("patterns", "imputed") if name in groups}
    if run["format_version"] == 1:
        for name, settings in run["settings"]["analyses"].items():
            groups[name].migrate = partial(_from_format_1, groups[name], settings)
    return Results(run, cohort, groups, **across_analyses)


def _from_format_1(tables: "StoredTables", settings: Mapping[str, Any], name: str) -> pd.DataFrame:
    """Format 1 had an analysis's kind only in its settings, and a component's status only in words."""
    if name == "components":
        return with_status(tables, settings["validation"]["alpha"])
    return tables[name].assign(kind=settings["kind"]) if name == "summary" else tables[name]


def _replaced(column: pd.Series, pattern: re.Pattern[str], replacement: str) -> pd.Series:
    changes = {
        text: pattern.sub(replacement, text) for text in column.dropna().unique() if pattern.match(str(text))
    }
    return column.map(lambda text: changes.get(text, text)) if changes else column
