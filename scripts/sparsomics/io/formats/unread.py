"""Formats that are recognised only to say how to convert them."""

import re

from sparsomics.io.file import File
from sparsomics.io.formats.base import Format
from sparsomics.io.layout import Outline
from sparsomics.io.problems import ReadError

_PLINK = "Export allele counts with `plink2 --export A`, and read the .raw file."
_PREPROCESS = "Run the usual pipeline for it, and read the table of values that it gives."
# Extensions, the format's name, and the way to convert it.
_FORMATS = (
    ("vcf|bcf", "VCF", _PLINK),
    ("pgen|bgen|ped", "a file of genotypes", _PLINK),
    ("loom", "loom", "Convert it with `anndata.io.read_loom(path).write_h5ad(...)`."),
    ("h5seurat", "h5Seurat", 'In R, convert it with `SeuratDisk::Convert(path, dest = "h5ad")`.'),
    ("qs2?|fst", "a packed R object", "In R, load it and save it again with saveRDS."),
    ("qza", "a QIIME 2 artifact", "Run `qiime tools export`, and read its feature-table.biom."),
    ("zip|xz|7z|tar|tgz", "an archive", "Unpack it."),
    ("feather|arrow|pkl|pickle", "a saved data frame", "Load it in pandas, and save it with to_parquet."),
    ("np[yz]|mat", "an array without names", "Save it as a table with sample ids and feature names."),
    ("sav|dta|sas7bdat|xpt", "a file of SPSS, Stata or SAS", "Export it as CSV."),
    ("gctx", "GCTX", "Convert it to GCT with cmapPy's gctx2gct."),
    ("soft", "GEO's SOFT", "Read the series matrix file in its place."),
    ("mztab", "mzTab", "Save its protein (PRT) or small molecule (SML) section as a table."),
    ("fastq|fq|bam|sam|cram", "sequencing reads", _PREPROCESS),
    ("cel|idat|rcc|fcs|mzml|mzxml|wiff", "an instrument's raw output", _PREPROCESS),
)


def _advice(file: File) -> str | None:
    for extensions, name, remedy in _FORMATS:
        if re.search(rf"\.({extensions})(\.b?gz)?$", file.path.name, re.IGNORECASE):
            return f"this is {name}, which is not read. {remedy}"
    if file.suffix == ".bed" and file.path.with_suffix(".fam").exists():
        return f"this is PLINK's binary format, which is not read. {_PLINK}"
    return None


def _refuse(file: File) -> Outline:
    raise ReadError(str(_advice(file)))


UNREAD = Format("unread", lambda file: bool(_advice(file)), _refuse)
