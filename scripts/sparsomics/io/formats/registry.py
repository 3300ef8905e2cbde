"""Every format, in the order in which their signatures are tried."""

from sparsomics.io.file import File
from sparsomics.io.formats import (
    annotated,
    categories,
    long,
    matrix_market,
    metabolomics,
    microbiome,
    proteomics,
    r,
    sequencing,
    unread,
)
from sparsomics.io.formats.base import Format
from sparsomics.io.layout import Columns
from sparsomics.io.table_block import read_table

TABLE = Format("table", lambda _: True, lambda file: read_table(file.path, file.table, file.options))
FORMATS = (
    # By extension.
    unread.UNREAD,
    annotated.ANNDATA,
    matrix_market.TENX_FOLDER,
    matrix_market.TENX_H5,
    matrix_market.MATRIX_MARKET,
    microbiome.BIOM,
    r.R_OBJECT,
    # By their first lines, in which `File.table` would find no header or the wrong one.
    categories.CATEGORIES,
    proteomics.SOMASCAN,
    proteomics.OLINK_WIDE,
    metabolomics.MWTAB,
    metabolomics.METABOLON,
    sequencing.GCT,
    sequencing.FIREHOSE,
    sequencing.BARE_COUNTS,
    # By their columns.
    long.OLINK_LONG,
    long.DIANN_REPORT,
    long.SPECTRONAUT,
    long.MAF,
    long.LONG,
    proteomics.MAXQUANT,
    proteomics.FRAGPIPE,
    proteomics.DIANN_MATRIX,
    metabolomics.METABOLON_BY_SAMPLE,
    sequencing.FEATURECOUNTS,
    sequencing.ONE_SAMPLE,
    microbiome.OTU_TABLE,
    TABLE,
)


def recognise(file: File) -> Format:
    return next(known for known in FORMATS if known.recognises(file))


def sheet_columns(file: File) -> Columns:
    """What a file says about samples: the whole of a plain table, or a known format's annotation."""
    for known in FORMATS:
        if known.sheet and known.recognises(file):
            return known.sheet(file)
    return file.table.read_columns()
