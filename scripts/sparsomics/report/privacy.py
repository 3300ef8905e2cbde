"""What a page that is made for sending may hold about any one person.

The rest of the report sees only the results that `disclose` returns.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from sparsomics.results.folder import Results

# Headings are matched as lower-case words. A number is personal only under the first kind.
_DATE_OR_ID = re.compile(
    r"\b(dates?|datetime|timestamp|dob|dod|yob|born|birth ?(date|day|year)|of birth|mrn|nhs|ssn|id|phone|"
    r"zip|zipcode|post ?code)\b"
)
_PERSON = re.compile(
    r"\b(initials|surname|forename|(first|last|given|full|maiden|middle) ?name|e ?mail|address|doctor|"
    r"physician|clinician|consultant|surgeon|nurse|pathologist|operator|technician|investigator|"
    r"patient|subject|donor|participant|family|mother|father)\b|^names?$| by$"
)
# "patient group" and "family history" describe people without naming them.
_DESCRIBES = re.compile(r"\b(group|type|status|sex|gender|age|history|class|category)\b")
_MONTHS = "january february march april may june july august september october november december"
_MONTH = "|".join(f"{name[:3]}({name[3:]})?" for name in _MONTHS.split())
_PERSONAL_VALUE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{2,4}}|\b(19|20)\d\d-?[01]\d(-?[0-3]\d)?(?!\d)|(\b|\d)({_MONTH})\W*\d\d|"
    r"^(dr|prof|mrs?|ms)\b\.? |\w@\w",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"""(?<!\w)(['"])(.+?)\1(?!\w)""")


class Disclosure(NamedTuple):
    results: Results
    columns: list[str]  # of the sample sheet, as they are
    coded: list[str]  # shown only as numbered groups
    n_withheld: int
    sample_codes: pd.Series | None  # by id, if the ids are hidden


def disclose(
    results: Results, colour_by: list[str], followed: Iterable[str], hide_sample_ids: bool
) -> Disclosure:
    """Keep the sheet's columns that the config names or a component follows, with people and dates coded."""
    sheet, design = results.cohort["samples"].set_index("sample"), results.run["settings"]["design"]
    outcomes, subjects = (_columns_named(sheet, design.get(key)) for key in ("outcome", "subject"))
    shown = sheet[list(dict.fromkeys(_columns_named(sheet, [colour_by, outcomes, design, list(followed)])))]
    coded = [
        name for name in shown if name in subjects or (name not in outcomes and is_personal(shown[name]))
    ]
    salt = str([block.get("digest") for block in results.run["inputs"]["blocks"].values()])
    secrets = set(sheet.drop(columns=shown.columns.difference(coded)).astype(str).to_numpy().ravel())
    for name in coded:
        codes = _codes(shown[name].dropna().unique(), "subject " if name in subjects else "group ", salt)
        shown = shown.assign(**{name: shown[name].map(codes)})
    results = replace(results, cohort={**results.cohort, "samples": shown.reset_index()})

    sample_codes = None
    if hide_sample_ids:
        groups = [results.cohort, results.patterns, *results.analyses.values()]
        ids = {
            name
            for group in groups
            for table in group.values()
            for _, names in _ids(table)
            for name in names.unique()
        }
        sample_codes = _codes(ids, "S", salt)
        analyses = {name: _recoded(tables, sample_codes) for name, tables in results.analyses.items()}
        results = replace(results, cohort=_recoded(results.cohort, sample_codes), analyses=analyses)
        results = replace(results, patterns=_recoded(results.patterns, sample_codes))
    else:
        secrets -= set(sheet.index)
    inputs = _screened(results.run["inputs"], None if hide_sample_ids else secrets)
    results = replace(results, run=results.run | {"inputs": inputs})
    plain = [name for name in shown if name not in coded]
    return Disclosure(results, plain, coded, sheet.shape[1] - shown.shape[1], sample_codes)


def _columns_named(sheet: pd.DataFrame, names: Any) -> list[str]:
    """The columns that a setting names at any depth. The sheet's reader forgives case, so this does too."""
    if isinstance(names, Mapping | list):
        parts = names.values() if isinstance(names, Mapping) else names
        return [column for part in parts for column in _columns_named(sheet, part)]
    if names in sheet:
        return [names]
    return [column for column in sheet if column.casefold() == str(names).strip().casefold() and names][:1]


def is_personal(column: pd.Series) -> bool:
    """Whether it seems to hold names or dates, or text that singles people out."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+", " ", str(column.name)).strip().lower()
    values = column.dropna().unique()
    if _DATE_OR_ID.search(words):
        return True
    if column.dtype.kind in "fiu":  # such as 20190302
        return bool(len(values) and (values % 1 == 0).all() and 19e6 < values.min() <= values.max() < 21e6)
    return (
        len(values) > max(2, column.count() / 2)
        or any(_PERSONAL_VALUE.search(str(value)) for value in values[:100])
        or bool(_PERSON.search(words) and not _DESCRIBES.search(words))
    )


def _codes(values: Iterable[Any], prefix: str, salt: str) -> pd.Series:
    """Numbered in an order that the page does not give away, as the alphabet's would."""
    order = sorted(values, key=lambda value: hashlib.sha256(f"{salt}{value}".encode()).digest())
    width = len(str(len(order)))
    return pd.Series([f"{prefix}{number + 1:0{width}}" for number in range(len(order))], order, object)


def _ids(table: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Each column with sample ids, and those of its cells."""
    if "sample" in table:
        yield "sample", table["sample"]
    if {"axis", "name"} <= set(table):
        yield "name", table["name"][table["axis"] == "sample"]


def _recoded(tables: Mapping[str, pd.DataFrame], codes: pd.Series) -> dict[str, pd.DataFrame]:
    recoded = dict(tables)
    for name, table in tables.items():
        for column, ids in _ids(table):
            cells = table[column].astype(object).mask(table.index.isin(ids.index), ids.map(codes))
            recoded[name] = table.assign(**{column: cells}).sort_values(
                column, kind="stable", ignore_index=True
            )
    return recoded


def _screened(inputs: Mapping[str, Any], secrets: set[str] | None) -> dict[str, Any]:
    """Without the `secrets` that readers' notes quote or, for None, without any note or file name."""

    def screen(read: Mapping[str, Any]) -> dict[str, Any]:
        if secrets is None:
            checksum = (read.get("source") or {}).get("sha256")
            return {**read, "notes": [], "source": checksum and {"files": {"": checksum}}}
        notes = [
            _QUOTED.sub(lambda quote: "…" if quote[2] in secrets else quote[0], note)
            for note in read.get("notes", [])
        ]
        return {**read, "notes": notes}

    blocks = {name: screen(read) for name, read in inputs["blocks"].items()}
    return {**inputs, "blocks": blocks, "samples": screen(inputs.get("samples") or {})}
