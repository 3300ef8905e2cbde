"""Matrix Market files, and the output of Cell Ranger, STARsolo and CellBender."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import compress, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics.io.formats.base import BlockFile, Format, frame_as_text, in_runs, open_hdf5
from sparsomics.io.layout import Layout, Outline
from sparsomics.io.limits import check_size
from sparsomics.io.options import TableOptions
from sparsomics.io.problems import ReadError, choose, concerning, needs, readable_as
from sparsomics.io.records import GAP, open_records
from sparsomics.io.sources import expand


def is_mtx(path: Path) -> bool:
    return ".mtx" in [suffix.lower() for suffix in path.suffixes[-2:]]


def mtx_shape(path: Path) -> tuple[int, int]:
    from scipy.io import mminfo

    with readable_as("Matrix Market", EOFError):
        rows, columns, entries, *_ = mminfo(path)
    check_size(rows, columns, entries)
    return rows, columns


def listed_rows(source: str | Path) -> list[list[str]]:
    """The cells of every line, the header's included. The three of a BED file's region become one."""
    path = expand(source)[0]
    options = TableOptions(path, separator="," if ".csv" in path.suffixes else "\t")
    with concerning(path):
        rows = [record.split(GAP) for _, record in open_records(path, options)() if record.strip()]
    last = rows[-1] if rows else []
    repeats = len({row[0] for row in rows}) < len(rows) or ".bed" in path.suffixes
    if (
        len(last) > 2
        and last[1].isdecimal()
        and last[2].isdecimal()
        and (repeats or last[0].startswith("chr"))
    ):
        return [["{}:{}-{}".format(*row), *row[3:]] for row in rows if len(row) > 2]
    return rows


def _read_mtx(file: BlockFile) -> Outline:
    options = file.options
    if not (options.sample_ids and options.features):
        rows, columns = mtx_shape(file.path)
        if any(file.path.parent.glob("barcodes.tsv*")):
            raise needs(
                "this is one of Cell Ranger's three files.", ", their folder", path=str(file.path.parent)
            )
        raise ReadError(
            f"a Matrix Market file has no names for its {rows:,} rows and {columns:,} columns. "
            "Set `sample_ids` and `features` to tables that list them in order."
        )
    layout = _named_matrix(file.path, options.sample_ids, options.features, options.samples_in)
    layout.settings["samples_in"] = layout.samples_in
    return _one_feature_type(layout, options.modality)


def _named_matrix(path: Path, sample_list: str | Path, feature_list: str | Path, place: str | None) -> Layout:
    from scipy.io import mmread

    shape = mtx_shape(path)
    samples, features = listed_rows(sample_list), listed_rows(feature_list)
    # Either list may start with a header.
    fits = {
        axis: sizes
        for axis, sizes in (("rows", shape), ("columns", shape[::-1]))
        if place in (None, axis) and {len(samples) - sizes[0], len(features) - sizes[1]} <= {0, 1}
    }
    if not fits:
        raise ReadError(
            f"the matrix is {shape[0]:,} × {shape[1]:,}, but `sample_ids` has {len(samples):,} lines and "
            f"`features` has {len(features):,}. Check these and `samples_in`."
        )
    if len(fits) > 1:
        raise ReadError(
            "either axis could hold the samples. Set `samples_in: rows` or `samples_in: columns`."
        )
    [(samples_in, (n_samples, n_features))] = fits.items()

    def chunks() -> Iterator[Any]:
        with readable_as("Matrix Market", EOFError):
            yield sparse.coo_array(mmread(path, spmatrix=False))

    names, *columns = map(list, zip_longest(*features[-n_features:], fillvalue=""))
    headings = features[0][-len(columns) :] if len(features) > n_features else _headings_of_10x(columns)
    annotation = dict(zip(headings, columns, strict=False))
    return Layout(path, [row[0] for row in samples[-n_samples:]], names, samples_in, chunks, annotation)


def _headings_of_10x(columns: list[list[str]]) -> list[str]:
    """Names for the columns after the id, in a list of features that has no header."""
    typed = len(columns) > 1 and not {"Gene Expression", "Antibody Capture", "Peaks"}.isdisjoint(columns[1])
    return ["symbol", "feature_types" if typed else "3", *map(str, range(4, len(columns) + 2))]


def _read_folder(file: BlockFile) -> Outline:
    def find(*names: str) -> Path:
        for name in names:
            for path in sorted(file.path.glob(f"*{name}*")):
                return path
        raise ReadError(
            f"this folder has no {names[0]} from Cell Ranger. Set `path` to a file, or to that folder."
        )

    lists = find("barcodes.tsv"), find("features.tsv", "genes.tsv", "peaks.bed", "motifs.tsv")
    layout = _named_matrix(find("matrix.mtx"), *lists, "columns")
    if symbols := layout.annotation.pop("symbol", None):  # as scanpy names them
        layout.annotation["gene_ids"], layout.features = layout.features, symbols
    return _one_feature_type(layout, file.options.modality)


def _read_h5(file: BlockFile) -> Outline:
    import scanpy

    modality, genome = file.options.modality, None
    with open_hdf5(file) as root:
        # Until version 3, each genome had a matrix of its own.
        if not (matrices := [name for name in root if f"{name}/indptr" in root]):
            raise ReadError(
                "this HDF5 file is neither AnnData nor Cell Ranger's. Export a table or an h5ad file."
            )
        if "matrix" not in matrices:
            genome, modality = choose("modality", modality, matrices), None
        matrix = root[genome or "matrix"]
        check_size(int(matrix["shape"][0]), int(matrix["shape"][1]), matrix["data"].size)
    with readable_as("Cell Ranger output", KeyError), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Variable names are not unique")  # kept apart later
        data = scanpy.read_10x_h5(file.path, genome=genome, gex_only=False)
    features, annotation = frame_as_text(data.var)
    chunks = partial(in_runs, sparse.csr_array(data.X))
    return _one_feature_type(
        Layout(file.path, list(data.obs_names), features, "rows", chunks, annotation), modality
    )


def _one_feature_type(layout: Layout, modality: str | None) -> Outline:
    """Cell Ranger puts genes, antibodies and peaks in one matrix."""
    types = layout.annotation.get("feature_types", [])
    if len(set(types)) < 2 and not modality:
        return Outline.of(layout)
    keep = np.array(types) == choose("modality", modality, sorted(set(types)))
    index = np.s_[:, keep] if layout.samples_in == "rows" else np.s_[keep, :]
    chosen = replace(
        layout,
        features=list(compress(layout.features, keep)),
        annotation={heading: list(compress(cells, keep)) for heading, cells in layout.annotation.items()},
        chunks=lambda: (sparse.csr_array(chunk)[index] for chunk in layout.chunks()),
    )
    return Outline.of(chosen)


MATRIX_MARKET = Format("Matrix Market", lambda file: is_mtx(file.path), _read_mtx)
TENX_FOLDER = Format("10x folder", lambda file: file.path.is_dir(), _read_folder)
TENX_H5 = Format("10x HDF5", lambda file: file.suffix in (".h5", ".hdf5"), _read_h5)
