"""Tables from sequencing and array pipelines: GCT, Firehose, featureCounts, and files of one sample each."""

from itertools import islice

from sparsomics.io.file import File
from sparsomics.io.formats.base import BlockFile, Format
from sparsomics.io.kinds import literal, preferred
from sparsomics.io.layout import Outline
from sparsomics.io.numbers import NUMBER_LIKE
from sparsomics.io.problems import needs, some
from sparsomics.io.table import Table
from sparsomics.io.table_block import read_table

FEATURECOUNTS_COLUMNS = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
# For each program that writes a file a sample, its first column and its column of counts.
_ONE_SAMPLE = {
    "Salmon": ("Name", "NumReads"),
    "kallisto": ("target_id", "est_counts"),
    "RSEM genes": ("gene_id", "expected_count"),
    "RSEM isoforms": ("transcript_id", "expected_count"),
    "GDC genes": ("gene_id", "unstranded"),
    "GDC miRNAs": ("miRNA_ID", "read_count"),
}


def _read_gct(file: BlockFile) -> Outline:
    """Version 1.3 declares its numbers of annotation columns and rows; 1.2 has one column of descriptions."""
    sizes = " ".join(file.head[1]).split()
    n_columns, n_rows = map(int, sizes[2:]) if len(sizes) == 4 and "".join(sizes).isdecimal() else (1, 0)
    described = file.table.columns[1 : 1 + n_columns]
    return read_table(
        file.path,
        file.table,
        file.options,
        samples_in="columns",
        annotation_rows=n_rows,
        annotation_columns=described,
    )


def _has_two_headers(file: File) -> bool:
    """Samples on the first line, and under each what its column holds, as Firehose writes them."""
    if len(file.head) < 3 or getattr(file.options, "annotation_rows", None) is not None:
        return False
    samples, kinds = (line[1:-1] for line in file.head[:2])  # the last cell may be cut short
    if not kinds or any(map(NUMBER_LIKE.fullmatch, kinds)) or "value" in kinds:  # "value" heads clinical data
        return False
    repeated = 2 * len(set(samples)) <= len(samples) + 1 and 1 < len(set(kinds)) <= len(kinds) / 2
    return file.head[0][0] == "Hybridization REF" or (repeated and all(samples) and len(set(samples)) > 1)


def _read_two_headers(file: BlockFile) -> Outline:
    (_, (_, *samples)), (line, kinds) = islice(file.rows(), 2)
    names = [f"{sample} {kind}" for sample, kind in zip(samples, kinds[1:], strict=False)]
    table = Table(file.between(line), file.options, [kinds[0], *names])
    offered = list(dict.fromkeys(kinds[1:]))
    kind = offered[0] if len(offered) == 1 else preferred(offered)
    pattern = f"^(.+) {literal(kind or offered[0])}$"
    if kind is None and file.options.sample_columns is None:
        raise needs(
            f"each sample has the columns {some(offered, 8)}.", ", or another kind", sample_columns=pattern
        )
    return read_table(file.path, table, file.options, sample_columns=pattern, id_column=kinds[0])


def _counts_column(file: File) -> str | None:
    columns = file.table.columns
    return next(
        (counts for first, counts in _ONE_SAMPLE.values() if columns[0] == first and counts in columns), None
    )


def _read_one_sample(file: BlockFile) -> Outline:
    pattern = f"^{_counts_column(file)}$"
    return read_table(
        file.path, file.table, file.options, sample_columns=pattern, id_column=file.table.columns[0]
    )


def _is_bare_counts(file: File) -> bool:
    """Neither has a header. STAR starts with its unassigned reads, and HTSeq ends with them."""
    first = file.head[0] if file.head else []
    if len(first) == 2 and first[1].isdecimal():
        return any(row[0] == "__no_feature" for _, row in file.rows())
    return len(first) == 4 and first[0] == "N_unmapped"


def _read_bare_counts(file: BlockFile) -> Outline:
    table = Table(file.records, file.options, header=["1", "2", "3", "4"][: len(file.head[0])])
    return read_table(file.path, table, file.options, sample_columns="^2$", id_column="1", header_line=0)


GCT = Format("GCT", lambda file: len(file.head) > 2 and file.head[0][0] in ("#1.2", "#1.3"), _read_gct)
FIREHOSE = Format("Firehose", _has_two_headers, _read_two_headers)
BARE_COUNTS = Format("HTSeq or STAR", _is_bare_counts, _read_bare_counts, "counts")
ONE_SAMPLE = Format(
    "counts of one sample", lambda file: bool(_counts_column(file)), _read_one_sample, "counts"
)
FEATURECOUNTS = Format(
    "featureCounts",
    lambda file: file.table.columns[:6] == FEATURECOUNTS_COLUMNS,
    lambda file: read_table(
        file.path,
        file.table,
        file.options,
        samples_in="columns",
        annotation_columns=FEATURECOUNTS_COLUMNS[1:],
    ),
    "counts",
)
