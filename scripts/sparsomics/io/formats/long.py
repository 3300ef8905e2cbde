"""Long tables: any whose columns `long` names, those of Olink, DIA-NN and Spectronaut, and MAF."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparsomics.io.arrow_table import as_strings
from sparsomics.io.columns import DESCRIBES_SAMPLES, is_named_like
from sparsomics.io.file import File
from sparsomics.io.formats.base import Assay, BlockFile, Format
from sparsomics.io.layout import Layout, Outline
from sparsomics.io.long_table import Names, pivot
from sparsomics.io.problems import ReadError, find_column, needs, some
from sparsomics.io.records import GAP
from sparsomics.io.table import Table

_WIDEST = 30
ROLES = ("sample", "feature", "value")
_HEADINGS = {
    "sample": re.compile(
        r"(sample|specimen|run|library|cell|barcode|patient|subject|mouse|animal)_?(id|name)?"
    ),
    "feature": re.compile(
        r"(feature|gene|protein|peptide|metabolite|compound|analyte|assay|probe|taxon|otu|asv|lipid|marker|variable"
        r"|transcript)_?(id|name|symbol|group)?|name|key"
    ),
    "value": re.compile(
        r"values?|counts?|abundance|intensity|expression|concentration|quantity|npx|tpm|area|level"
    ),
}
# As in maftools, these leave the protein as it was.
_SILENT = ["Silent", "Intron", "IGR", "RNA", "lincRNA", "Targeted_Region", "Splice_Region"]
_SILENT += ["3'UTR", "5'UTR", "3'Flank", "5'Flank"]


@dataclass(frozen=True)
class Vendor:
    """The headings that a program gives to each role, best first."""

    sample: tuple[str, ...]
    feature: tuple[str, ...]
    value: tuple[str, ...]
    annotation: tuple[str, ...] = ()
    missing_values: tuple[str | int, ...] = ()

    def columns(self, file: File) -> dict[str, str]:
        found = {role: next(filter(file.has_columns, getattr(self, role)), "") for role in ROLES}
        return found if all(found.values()) else {}


_OLINK = Vendor(
    ("SampleID", "Sample ID"),
    ("OlinkID",),
    ("NPX", "PCNormalizedNPX", "Quantified_value"),
    ("Assay", "UniProt", "Panel", "AssayType"),
)
_DIANN = Vendor(
    ("Run", "File.Name"), ("Protein.Group",), ("PG.MaxLFQ", "PG.Normalised", "PG.Quantity"), ("Genes",), (0,)
)
_SPECTRONAUT = Vendor(
    ("R.FileName",),
    ("PG.ProteinGroups", "PG.ProteinAccessions"),
    ("PG.Quantity",),
    ("PG.Genes",),
    ("Filtered", 0),
)
_MAF = Vendor(("Tumor_Sample_Barcode",), ("Hugo_Symbol",), ("Variant_Classification",))


def _places(table: Table, names: tuple[str, ...]) -> list[int]:
    return [table.columns.index(name) for name in names if name in table.columns]


def _roles(table: Table, columns: dict[str, str]) -> list[int]:
    return [find_column(table.columns, columns[role], f"long.{role}") for role in ROLES]


def _read_vendor(vendor: Vendor, file: BlockFile) -> Outline:
    known = {"missing_values": list(vendor.missing_values)} if vendor.missing_values else {}
    table = File(file.path, file.options.with_defaults(known)).table
    columns = vendor.columns(file) | dict(file.options.long or {})
    sample, feature, value = _roles(table, columns)
    samples = Names(sample, _places(table, ("SampleType", "Sample_Type")))
    layout, _ = pivot(file.path, table, samples, Names(feature, _places(table, vendor.annotation)), value)
    layout.settings = {"long": columns, **known}
    for types in samples.described.values():
        layout.controls = {
            name for name, kind in zip(layout.samples, types, strict=True) if "CONTROL" in kind.upper()
        }
    if columns["feature"] == "OlinkID" and "Assay" in layout.annotation:  # named as in the wide export
        layout.annotation["OlinkID"], layout.features = layout.features, layout.annotation.pop("Assay")
        if any("ctrl" in kind for kind in layout.annotation.get("AssayType", ())):
            layout.settings["drop_flagged"] = ["control"]
            layout.annotation["control"] = ["+" * ("ctrl" in kind) for kind in layout.annotation["AssayType"]]
    return Outline.of(layout)


def _read_maf(file: BlockFile) -> Outline:
    """1 where a sample has a variant that changes the gene's protein."""

    def mutated(classes: pa.Array) -> np.ndarray:
        return np.where(
            pc.is_in(as_strings(classes), pa.array(_SILENT)).to_numpy(zero_copy_only=False), np.nan, 1
        )

    sample, gene, kind = _roles(file.table, _MAF.columns(file))
    layout, _ = pivot(file.path, file.table, Names(sample, ()), Names(gene, ()), kind, mutated)
    notes = [
        *layout.notes,
        "A gene is 1 where the sample has a variant in it that is not silent, and otherwise 0.",
    ]
    return Outline.of(replace(layout, unlisted_value=0, notes=notes))


def _by_headings(file: File) -> dict[str, str]:
    table = file.table
    if len(table.columns) > _WIDEST:
        return {}
    named = {role: [name for name in table.columns if is_named_like(_HEADINGS[role], name)] for role in ROLES}
    columns = {role: names[0] for role, names in named.items() if names}
    return columns if len(columns) == 3 and _lists_pairs(table, *_roles(table, columns)) else {}


def _by_shape(file: File) -> dict[str, str]:
    """Three columns, after any row numbers: two of names, in either order, and one of values."""
    table, width = file.table, len(file.table.columns)
    if width - (width == 4 and not table.columns[0].strip()) != 3:
        return {}
    if is_named_like(DESCRIBES_SAMPLES, table.columns[-1]):  # a sheet of subjects and visits
        return {}
    pairs = [record.rpartition(GAP)[0] for _, record in table.preview]
    listed = len(set(pairs)) == len(pairs) and _lists_pairs(table, width - 3, width - 2, width - 1)
    return dict(zip(ROLES, table.columns[-3:], strict=True)) if listed else {}


def _lists_pairs(table: Table, sample: int, feature: int, value: int) -> bool:
    numbers = sum(table.notation.number(record.split(GAP)[value]) is not None for _, record in table.preview)
    return 2 * numbers > len(table.preview) and _repeats(table, sample) and _repeats(table, feature)


def _repeats(table: Table, column: int) -> bool:
    """In a sample sheet or a matrix, each id has one row."""
    seen: set[str] = set()
    for count, (cell,) in enumerate(table.text([column])):
        seen.add(cell)
        if count > 1.5 * len(seen):
            return True
    return False


def _read_any(file: BlockFile) -> Outline:
    given, table = dict(file.options.long or {}), file.table
    columns = _by_headings(file) | given
    oriented = set(ROLES) <= columns.keys()
    columns = columns if oriented else _by_shape(file) | given
    if missing := [role for role in ROLES if role not in columns]:
        raise ReadError(f"`long` does not name the {missing[0]} column. There are {some(table.columns, 12)}.")
    sample, feature, value = _roles(table, columns)
    layout, n_rows = pivot(file.path, table, Names(sample, ()), Names(feature, ()), value)
    if (
        "unlisted" not in columns
        and n_rows < len(layout.samples) * len(layout.features)
        and _may_omit_zeros(layout)
    ):
        raise needs(
            "the table holds counts, none of them zero, and does not list every pair of sample and feature.",
            ", or `unlisted: missing` there if those were not measured",
            long=columns | {"unlisted": "zero"},
        )
    layout.unlisted_value = 0 if columns.get("unlisted") == "zero" else np.nan
    layout.settings = {"long": columns}
    return Outline.of(layout) if oriented else Outline.either_way(layout, file.options.samples_in)


def _may_omit_zeros(layout: Layout) -> bool:
    values = next(layout.chunks()).values
    return bool((values == np.rint(values)).all() and 0 < values.min() < 100)


def _vendor_format(name: str, vendor: Vendor, assay: Assay) -> Format:
    return Format(
        name, lambda file: bool(vendor.columns(file)), lambda file: _read_vendor(vendor, file), assay
    )


OLINK_LONG = _vendor_format("Olink", _OLINK, "normalised")
DIANN_REPORT = _vendor_format("DIA-NN report", _DIANN, "spectra")
SPECTRONAUT = _vendor_format("Spectronaut report", _SPECTRONAUT, "spectra")
MAF = Format("MAF", lambda file: bool(_MAF.columns(file)), _read_maf)
LONG = Format(
    "long table",
    lambda file: bool(getattr(file.options, "long", None) or _by_headings(file) or _by_shape(file)),
    _read_any,
)
