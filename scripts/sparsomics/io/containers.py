"""Blocks in h5ad, h5mu, 10x and Matrix Market files. Sparse values stay sparse."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import compress, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics.io.layout import Layout
from sparsomics.io.limits import check_size
from sparsomics.io.options import BlockOptions, TableOptions
from sparsomics.io.problems import ReadError, concerning, needs, readable_as, some
from sparsomics.io.records import GAP, open_records
from sparsomics.io.sources import expand

ANNOTATED = (".h5ad", ".h5mu")
CHUNK_CELLS = 1 << 22


class SeveralModalitiesError(ReadError):
    """A file that holds several blocks, which `init` then lists one by one."""

    def __init__(self, names: Collection[str]) -> None:
        super().__init__(f"the file holds {some(names, 20)}. Set `modality` to one; each is a block.")
        self.names = sorted(names)


def is_mtx(path: Path) -> bool:
    return ".mtx" in [suffix.lower() for suffix in path.suffixes[-2:]]


def is_oriented(path: Path) -> bool:
    """Whether the format says itself where the samples are."""
    return path.is_dir() or path.suffix.lower() in (*ANNOTATED, ".h5")


def is_container(path: Path) -> bool:
    return is_oriented(path) or is_mtx(path)


def open_container(path: Path, options: BlockOptions) -> Layout:
    if is_mtx(path):
        return _open_mtx(path, options)
    if options.samples_in == "columns":
        raise ReadError("this format says itself where the samples are. Remove `samples_in`.")
    return _open_annotated(path, options) if path.suffix.lower() in ANNOTATED else _open_10x(path, options)


@contextmanager
def _hdf5(path: Path) -> Iterator[Any]:
    import h5py

    with readable_as(path.suffix[1:], KeyError), h5py.File(path, "r") as file:
        yield file


def read_obs(path: Path) -> tuple[list[str], dict[str, list[str]]]:
    """The sample ids and annotation of an h5ad or h5mu file, with those of each modality."""
    with _hdf5(path) as file:
        ids, columns = _read_frame(file["obs"])
        for modality in file.get("mod", {}).values():
            own_ids, own = _read_frame(modality["obs"])
            for name in own.keys() - columns.keys():
                cells = dict(zip(own_ids, own[name], strict=True))
                columns[name] = [cells.get(sample, "") for sample in ids]
    return ids, dict(sorted(columns.items()))


def _read_frame(group: Any) -> tuple[list[str], dict[str, list[str]]]:
    from anndata.io import read_elem

    return _as_text(read_elem(group))


def _as_text(frame: Any) -> tuple[list[str], dict[str, list[str]]]:
    cells = frame.astype(object).where(frame.notna(), "")
    return list(map(str, frame.index)), {str(name): list(map(str, cells[name])) for name in cells}


def _choose(key: str, chosen: str | None, choices: Collection[str]) -> str:
    if chosen is None and len(choices) > 1:
        if key == "modality":
            raise SeveralModalitiesError(choices)
        raise needs(f"the file holds {some(choices, 20)}.", " or another of them", **{key: min(choices)})
    if chosen is not None and chosen not in choices:
        raise ReadError(
            f"there is no {key} {chosen!r}. The file has {some(choices, 20) or 'none'}: check `{key}`."
        )
    return min(choices) if chosen is None else chosen


def _open_annotated(path: Path, options: BlockOptions) -> Layout:
    from anndata.io import sparse_dataset

    with _hdf5(path) as file:
        root = file
        if "mod" in file or options.modality:
            root = file["mod"][_choose("modality", options.modality, list(file.get("mod", ())))]
        layers = {name: f"layers/{name}" for name in root.get("layers", ())}
        layers = ({"raw": "raw/X"} if "raw/X" in root else {}) | layers
        place = "X"
        if options.layer not in (None, "X") or ("X" not in root and layers):
            place = layers[_choose("layer", options.layer, layers)]
        stored = root[place]
        dense = hasattr(stored, "shape")
        shape = stored.shape if dense else stored.attrs["shape"]
        size = stored.size if dense else stored["data"].size
        check_size(int(shape[0]), int(shape[1]), None if dense else size)
        by_feature = not dense and sparse_dataset(stored).format == "csc"
        samples, _ = _read_frame(root["obs"])
        features, annotation = _read_frame(root["raw/var" if place == "raw/X" else "var"])
        address = stored.name

    def chunks() -> Iterator[Any]:
        with _hdf5(path) as file:
            matrix = file[address] if dense else sparse_dataset(file[address])
            for run in _runs(len(features if by_feature else samples), size):
                chunk = matrix[:, run].T if by_feature else matrix[run]
                yield chunk.astype(np.float64) if dense else chunk

    return Layout(path, samples, features, "columns" if by_feature else "rows", chunks, annotation)


def _runs(n_rows: int, n_stored: int) -> Iterator[slice]:
    """Runs of rows with about `CHUNK_CELLS` stored values each."""
    step = max(1, CHUNK_CELLS * n_rows // max(1, n_stored))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def _in_runs(matrix: sparse.csr_array) -> Iterator[sparse.csr_array]:
    return (matrix[run] for run in _runs(matrix.shape[0], matrix.nnz))


def _open_10x(path: Path, options: BlockOptions) -> Layout:
    import scanpy

    if path.is_dir():
        matrices = sorted(path.glob("matrix.mtx*"))
        if not matrices:
            raise ReadError(
                "this folder has no matrix.mtx from Cell Ranger. Set `path` to a file, or to that folder."
            )
        mtx_shape(matrices[0])
    else:
        with _hdf5(path) as file:
            for group in file.values():
                check_size(int(group["shape"][0]), int(group["shape"][1]), group["data"].size)
    with readable_as("Cell Ranger output", KeyError), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Variable names are not unique")  # kept apart later
        if path.is_dir():
            data = scanpy.read_10x_mtx(path, gex_only=False, make_unique=False)
        else:
            data = scanpy.read_10x_h5(path, gex_only=False)
    features, annotation = _as_text(data.var)
    chunks = partial(_in_runs, sparse.csr_array(data.X))
    layout = Layout(path, list(data.obs_names), features, "rows", chunks, annotation)
    return _one_feature_type(layout, options)


def _one_feature_type(layout: Layout, options: BlockOptions) -> Layout:
    """Cell Ranger puts genes, antibodies and peaks in one matrix."""
    types = layout.annotation.get("feature_types", [])
    if len(set(types)) < 2 and not options.modality:
        return layout
    keep = np.array(types) == _choose("modality", options.modality, sorted(set(types)))
    index = np.s_[:, keep] if layout.samples_in == "rows" else np.s_[keep, :]
    return replace(
        layout,
        features=list(compress(layout.features, keep)),
        annotation={heading: list(compress(cells, keep)) for heading, cells in layout.annotation.items()},
        chunks=lambda: (sparse.csr_array(chunk)[index] for chunk in layout.chunks()),
    )


def mtx_shape(path: Path) -> tuple[int, int]:
    from scipy.io import mminfo

    with readable_as("Matrix Market", EOFError):
        rows, columns, entries, *_ = mminfo(path)
    check_size(rows, columns, entries)
    return rows, columns


def _open_mtx(path: Path, options: BlockOptions) -> Layout:
    from scipy.io import mmread

    shape = mtx_shape(path)
    if not (options.sample_ids and options.features):
        if any(path.parent.glob("barcodes.tsv*")):
            raise needs("this is one of Cell Ranger's three files.", ", their folder", path=str(path.parent))
        raise ReadError(
            f"a Matrix Market file has no names for its {shape[0]:,} rows and {shape[1]:,} columns. "
            "Set `sample_ids` and `features` to tables that list them in order."
        )
    samples, features = listed_rows(options.sample_ids), listed_rows(options.features)
    # Either list may start with a header.
    fits = {
        place: sizes
        for place, sizes in (("rows", shape), ("columns", shape[::-1]))
        if options.samples_in in (None, place)
        and {len(samples) - sizes[0], len(features) - sizes[1]} <= {0, 1}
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
    layout = Layout(path, [row[0] for row in samples[-n_samples:]], names, samples_in, chunks, annotation)
    return _one_feature_type(layout, options)


def _headings_of_10x(columns: list[list[str]]) -> list[str]:
    """Names for the columns after the id, in a list of features that has no header."""
    typed = len(columns) > 1 and not {"Gene Expression", "Antibody Capture", "Peaks"}.isdisjoint(columns[1])
    return ["symbol", "feature_types" if typed else "3", *map(str, range(4, len(columns) + 2))]


def listed_rows(source: str | Path) -> list[list[str]]:
    """The cells of every line, the header's included."""
    path = expand(source)[0]
    options = TableOptions(path, separator="," if ".csv" in path.suffixes else "\t")
    with concerning(path):
        return [record.split(GAP) for _, record in open_records(path, options)() if record.strip()]
