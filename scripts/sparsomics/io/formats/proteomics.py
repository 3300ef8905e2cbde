"""The protein tables of MaxQuant, FragPipe and DIA-NN, and Olink's wide export and SomaScan's ADAT."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from sparsomics.io.file import File
from sparsomics.io.formats.base import BlockFile, Format, PlainTable, rewritten
from sparsomics.io.kinds import best_kind
from sparsomics.io.layout import Outline
from sparsomics.io.problems import ReadError
from sparsomics.io.records import GAP, Record
from sparsomics.io.table import Table
from sparsomics.io.table_block import read_table

_MAXQUANT_FLAGS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")
_DIANN_COLUMNS = re.compile(
    r"Protein\.\w+|Genes|First\.Protein.*|N\..*Sequences|Proteotypic|\w+\.Sequence|Precursor\.\w+"
)
_OLINK_FOOTER = re.compile(
    r"(?i).*\b(l?lo[dq]|uloq)\b.*|missing data.*|normali[sz]ation|assay warning|.*quantifiable.*"
)
_OLINK_CONTROL = re.compile(r"(?i)\b(ctrl|control)\b")


def decoy_flags(headings: Iterable[str]) -> list[str]:
    """The columns in which MaxQuant marks decoys and contaminants."""
    return [name for name in dict.fromkeys(headings) if name.replace(".", " ") in _MAXQUANT_FLAGS]


def _headings(file: File) -> set[str]:
    """With spaces for the dots that R makes of them."""
    return {name.replace(".", " ") for name in file.table.columns}


def _is_maxquant(file: File) -> bool:
    names = _headings(file)
    return "Protein IDs" in names and not names.isdisjoint(("Majority protein IDs", *_MAXQUANT_FLAGS))


def _is_fragpipe(file: File) -> bool:
    return {"Protein", "Protein ID", "Entry Name"} <= _headings(file) and file.table.columns[0][
        :7
    ] != "Peptide"


def _read_intensities(file: BlockFile) -> Outline:
    """Zero means not found. With `sample_columns`, the user describes the table and nothing is implied."""
    names = file.table.columns
    ids = next(name for name in names if name.replace(".", " ") in ("Protein IDs", "Protein"))
    known: dict[str, Any] = {"id_column": ids}
    if file.options.sample_columns is None and (pattern := best_kind(names, certain=True)):
        known |= {"sample_columns": pattern, "missing_values": [0]}
        if flags := decoy_flags(names):
            known["drop_flagged"] = flags
    if "Gene" in names:
        known["label_column"] = "Gene"
    return read_table(file.path, file.table, file.options, **known)


def _read_diann(file: BlockFile) -> Outline:
    names = file.table.columns
    return read_table(
        file.path,
        file.table,
        file.options,
        samples_in="columns",
        id_column="Precursor.Id" if "Precursor.Id" in names else "Protein.Group",
        annotation_columns=list(filter(_DIANN_COLUMNS.fullmatch, names)),
    )


def _is_olink(file: File) -> bool:
    return {"Assay", "OlinkID"} <= {line[0].replace("Olink ID", "OlinkID") for line in file.head}


def _rewrite_olink(file: File) -> PlainTable:
    """Rows that describe the assays come before the samples, and limits of detection after them."""
    top = {row[0].replace(" ", ""): (line, row) for line, row in islice(file.rows(), len(file.head))}
    (first, names), (last, olink_ids) = top["Assay"], top["OlinkID"]
    start = top.get("Unit", top["OlinkID"])[0]
    above = sum(first < line <= max(start, last) for line, _ in top.values())

    def records() -> Iterator[Record]:
        return (
            record
            for record in file.between(first)()
            if not _OLINK_FOOTER.fullmatch(record[1].partition(GAP)[0])
        )

    assays = {name for name, code in zip(names, olink_ids, strict=False) if code.startswith("OID")}
    described = [name for name in names[1:] if name not in assays or _OLINK_CONTROL.search(name)]
    return PlainTable(Table(records, file.options, names), "rows", above, described)


def _rewrite_adat(file: File) -> PlainTable:
    """Rows that describe the aptamers stand to the right of the samples' own headings, and above them."""
    rows = file.rows()
    if not any(row[0] == "^TABLE_BEGIN" for _, row in rows):
        raise ReadError("this SomaScan file has no line ^TABLE_BEGIN. Check that it is complete.")
    aptamers: dict[str, list[str]] = {}
    line, row = next(rows, (0, [""]))
    while any(row) and not row[0]:
        corner = next(at for at, cell in enumerate(row) if cell)
        aptamers[row[corner]] = row[corner + 1 :]
        line, row = next(rows, (0, [""]))
    if "SeqId" not in aptamers or "SampleId" not in row:
        raise ReadError(
            "this SomaScan file lacks a row SeqId or a column SampleId. Check that it is complete."
        )
    headings, names = row[:corner], aptamers.pop("SeqId")
    at = headings.index("SampleId")

    def id_first(cells: list[str]) -> list[str]:
        return [cells[at], *cells[:at], *cells[at + 1 : corner], *cells[corner + 1 :]]

    def records() -> Iterator[Record]:
        for number, (name, cells) in enumerate(aptamers.items(), 1):
            yield number, GAP.join([name, *[""] * (corner - 1), *cells])
        for number, text in file.between(line)():
            cells = text.split(GAP, corner + 1)
            yield number, GAP.join(id_first(cells)) if len(cells) > corner else text

    table = Table(records, file.options, [*id_first(headings), *names])
    plain = PlainTable(table, "rows", len(aptamers), table.columns[1:corner])
    if "SampleType" in headings:
        types = table.text([0, table.columns.index("SampleType")])
        plain.controls = {sample for sample, kind in types if kind not in ("Sample", "")}
    if "Target" in aptamers:
        plain.settings["label_column"] = "Target"
    return plain


MAXQUANT = Format("MaxQuant", _is_maxquant, _read_intensities, "spectra")
FRAGPIPE = Format("FragPipe", _is_fragpipe, _read_intensities, "spectra")
DIANN_MATRIX = Format(
    "DIA-NN matrix",
    lambda file: file.table.columns[0] == "Protein.Group" and file.has_columns("Protein.Names"),
    _read_diann,
    "spectra",
)
OLINK_WIDE = rewritten("Olink", _is_olink, _rewrite_olink, "normalised")
SOMASCAN = rewritten(
    "SomaScan", lambda file: any(line[0] == "^HEADER" for line in file.head[:3]), _rewrite_adat, "intensities"
)
