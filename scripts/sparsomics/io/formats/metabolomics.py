"""Metabolon's workbooks, and the Metabolomics Workbench's mwTab."""

import re
from collections.abc import Iterator
from itertools import islice

from sparsomics.io.file import File
from sparsomics.io.formats.base import Format, PlainTable, rewritten
from sparsomics.io.problems import ReadError, some
from sparsomics.io.records import GAP, Record
from sparsomics.io.table import Table
from sparsomics.io.table_block import read_table

_COMPOUND = ("BIOCHEMICAL", "BIOCHEMICAL_NAME", "CHEMICAL_NAME")
_SAMPLE = ("CLIENT_IDENTIFIER", "CLIENT_SAMPLE_ID", "SAMPLE_NAME", "PARENT_SAMPLE_NAME", "SAMPLE_ID")


def _key(cell: str) -> str:
    return cell.upper().replace(" ", "_")


def _is_metabolon(file: File) -> bool:
    """The names of the compounds' columns, under lines that start further right."""
    return any(
        not set(map(_key, line)).isdisjoint(_COMPOUND) and not above[0] and any(above[2:])
        for above, line in zip(file.head, file.head[1:], strict=False)
    )


def _rewrite_metabolon(file: File) -> PlainTable:
    """The rows that describe the samples are named in the last of the columns that describe the compounds."""
    top = list(islice(file.rows(), len(file.head)))
    depth = next(at for at, (_, row) in enumerate(top) if not set(map(_key, row)).isdisjoint(_COMPOUND))
    (line, headings), above = top[depth], top[depth - 1][1]
    corner = next(at for at, cell in enumerate(above) if cell)
    samples = {row[corner]: row[corner + 1 :] for _, row in top[:depth] if any(row[corner + 1 :])}
    # The corner names both a row and a column: "Group   HMDB_ID".
    *row_name, column_name = headings[corner].split() or [""]
    samples[" ".join(row_name) or "Group"] = headings[corner + 1 :]
    id_row = next((name for key in _SAMPLE for name in samples if _key(name) == key), None)
    if id_row is None:
        raise ReadError(
            f"no row of this Metabolon table ({some(samples, 8)}) names the samples as {_SAMPLE[0]}."
        )
    at = next(at for at, name in enumerate(headings) if _key(name) in _COMPOUND)

    def name_first(cells: list[str]) -> list[str]:
        return [cells[at], *cells[:at], *cells[at + 1 :]]

    def records() -> Iterator[Record]:
        for number, (name, cells) in enumerate(samples.items(), 1):
            yield number, GAP.join([name, *[""] * corner, *cells])
        for number, text in file.between(line)():
            yield number, GAP.join(name_first(cells)) if len(cells := text.split(GAP)) > at else text

    names = name_first([*headings[:corner], column_name, *samples.pop(id_row)])
    return PlainTable(Table(records, file.options, names), "columns", len(samples), names[1 : corner + 1])


def _rewrite_mwtab(file: File) -> PlainTable:
    """The table lies between two marks. Its row Factors reads "Diet:fat | Sex:male" for each sample."""
    rows = file.rows()
    if not any(
        re.fullmatch(r"(MS_METABOLITE|NMR_METABOLITE|NMR_BINNED)_DATA_START", row[0]) for _, row in rows
    ):
        raise ReadError("this mwTab file holds no table of results. Read the study's separate results file.")
    line, names = next(rows, (0, []))
    second, below = next(rows, (0, [""]))
    end = next((number for number, row in rows if row[0].endswith("_DATA_END")), None)
    if end is None:
        raise ReadError("the table of this mwTab file never ends. Check that the file is complete.")
    factors: list[dict[str, str]] = []
    if below[0] == "Factors":
        line = second
        factors = [dict(re.findall(r"\s*([^:|]+):([^|]*)", cell)) for cell in below[1:]]
    headings = list(dict.fromkeys(name for sample in factors for name in sample))

    def records() -> Iterator[Record]:
        for number, name in enumerate(headings, 1):
            yield number, GAP.join([name, *(sample.get(name, "").strip() for sample in factors)])
        yield from file.between(line, end)()

    return PlainTable(
        Table(records, file.options, names), "columns", len(headings), settings={"pad_rows": True}
    )


METABOLON = rewritten("Metabolon", _is_metabolon, _rewrite_metabolon, "spectra")
METABOLON_BY_SAMPLE = Format(
    "Metabolon",
    lambda file: (
        file.table.columns[0] == "PARENT_SAMPLE_NAME" and "".join(file.table.columns[1:]).isdecimal()
    ),
    lambda file: read_table(file.path, file.table, file.options, samples_in="rows"),
    "spectra",
)
MWTAB = rewritten(
    "mwTab",
    lambda file: bool(file.head) and file.head[0][0].startswith("#METABOLOMICS WORKBENCH"),
    _rewrite_mwtab,
    "spectra",
)
