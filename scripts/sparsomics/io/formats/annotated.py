"""AnnData and MuData, in HDF5 files or zarr stores. Only the chosen matrix is read."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics.io.file import File
from sparsomics.io.formats.base import BlockFile, Format, frame_as_text, open_hdf5, runs
from sparsomics.io.layout import Columns, Layout, Outline
from sparsomics.io.limits import check_size
from sparsomics.io.problems import ReadError, choose, readable_as


def _recognises(file: File) -> bool:
    if file.suffix in (".h5", ".hdf5"):
        with open_hdf5(file) as root:
            return "obs" in root and "var" in root
    return file.suffix in (".h5ad", ".h5mu", ".zarr")


@contextmanager
def _store(file: File) -> Iterator[Any]:
    if file.suffix == ".zarr":
        import zarr

        with readable_as("zarr", KeyError):
            yield zarr.open_group(file.path, mode="r")
    else:
        with open_hdf5(file) as root:
            yield root


@contextmanager
def _root(file: File) -> Iterator[Any]:
    """The file's groups. anndata reads a layout from before its version 0.8 whole, and it is written anew."""
    import anndata
    import h5py

    with _store(file) as root:
        if "encoding-type" in root.attrs or "mod" in root:
            yield root
            return
        _checked_size(root["X"])
    with readable_as("AnnData", KeyError, TypeError), warnings.catch_warnings(action="ignore"):
        data = (anndata.read_zarr if file.suffix == ".zarr" else anndata.read_h5ad)(file.path)
    with h5py.File(BytesIO(), "w") as root:
        parts = {"X": data.X, "obs": data.obs, "var": data.var, "layers": dict(data.layers), "raw": data.raw}
        for name, part in parts.items():
            if part is not None:
                anndata.io.write_elem(root, name, part)
        yield root


def _checked_size(matrix: Any) -> int:
    """The number of values that a dense array or a sparse group stores, if it is within the limits."""
    if hasattr(matrix, "shape"):
        check_size(*matrix.shape)
        return int(matrix.size)
    rows, columns = matrix.attrs.get("shape", matrix.attrs.get("h5sparse_shape"))
    check_size(int(rows), int(columns), matrix["data"].size)
    return int(matrix["data"].size)


def _read_frame(group: Any) -> tuple[list[str], dict[str, list[str]]]:
    from anndata.io import read_elem

    return frame_as_text(read_elem(group))


def _sheet(file: File) -> Columns:
    """`obs`, with that of each modality."""
    with _root(file) as root:
        ids, columns = _read_frame(root["obs"])
        for modality in root.get("mod", ()):
            modality_ids, described = _read_frame(root["mod"][modality]["obs"])
            for name in described.keys() - columns.keys():
                cells = dict(zip(modality_ids, described[name], strict=True))
                columns[name] = [cells.get(sample, "") for sample in ids]
    return Columns(["", *sorted(columns)], [ids, *(columns[name] for name in sorted(columns))])


def _read(file: BlockFile) -> Outline:
    from anndata.io import sparse_dataset

    options = file.options
    if options.samples_in == "columns":
        raise ReadError("this format says itself where the samples are. Remove `samples_in`.")
    with _root(file) as root:
        data, described = root, _has_columns(root["obs"])
        if "mod" in root or options.modality:
            data = root["mod"][choose("modality", options.modality, list(root.get("mod", ())))]
        layers = {name: f"layers/{name}" for name in data.get("layers", ())}
        layers = ({"raw": "raw/X"} if "raw/X" in data else {}) | layers
        place = "X"
        if options.layer not in (None, "X") or ("X" not in data and layers):
            place = layers[choose("layer", options.layer, layers)]
        stored = data[place]
        dense = hasattr(stored, "shape")
        size = _checked_size(stored)
        by_feature = not dense and sparse_dataset(stored).format == "csc"
        samples, columns = _read_frame(data["obs"])
        features, annotation = _read_frame(data["raw/var" if place == "raw/X" else "var"])
        address = stored.name

    def chunks() -> Iterator[np.ndarray | sparse.sparray]:
        with _root(file) as root:
            matrix = root[address] if dense else sparse_dataset(root[address])
            for run in runs(len(features if by_feature else samples), size):
                chunk = matrix[:, run].T if by_feature else matrix[run]
                yield chunk.astype(np.float64) if dense else chunk

    samples_in = "columns" if by_feature else "rows"
    return Outline.of(
        Layout(
            file.path,
            samples,
            features,
            samples_in,
            chunks,
            annotation,
            describes_samples=described or bool(columns),
        )
    )


def _has_columns(frame: Any) -> bool:
    return len(frame.attrs.get("column-order", ())) > 0


ANNDATA = Format("AnnData", _recognises, _read, sheet=_sheet)
