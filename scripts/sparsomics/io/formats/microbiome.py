"""BIOM files, as JSON or HDF5, and the table that QIIME and `biom convert` make of them."""

import json
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics.io.formats.base import BlockFile, Format, in_runs, open_hdf5
from sparsomics.io.layout import Layout, Outline
from sparsomics.io.limits import PARSED_GROWTH, check_size, check_unpacked
from sparsomics.io.problems import readable_as
from sparsomics.io.table_block import read_table


def _read_biom(file: BlockFile) -> Outline:
    import h5py

    samples, features, lineages, matrix = (_from_hdf5 if h5py.is_hdf5(file.path) else _from_json)(file)
    taxonomy = [
        lineage if isinstance(lineage, str) else "; ".join(filter(None, lineage)) for lineage in lineages
    ]
    annotation = {"taxonomy": taxonomy} if any(taxonomy) else {}
    return Outline.of(Layout(file.path, samples, features, "columns", partial(in_runs, matrix), annotation))


def _from_hdf5(file: BlockFile) -> tuple[list[str], list[str], Any, sparse.csr_array]:
    with open_hdf5(file) as root:
        stored = root["observation/matrix"]
        check_size(len(root["sample/ids"]), len(root["observation/ids"]), stored["data"].size)
        samples, features = (
            root[f"{axis}/ids"].asstr("utf-8")[:].tolist() for axis in ("sample", "observation")
        )
        taxonomy = root.get("observation/metadata/taxonomy")
        parts = tuple(stored[part][:] for part in ("data", "indices", "indptr"))
        matrix = sparse.csr_array(parts, shape=(len(features), len(samples)))
        matrix.check_format()
        return samples, features, [] if taxonomy is None else taxonomy.asstr("utf-8")[:], matrix


def _from_json(file: BlockFile) -> tuple[list[str], list[str], Any, sparse.csr_array]:
    check_unpacked(PARSED_GROWTH * file.path.stat().st_size)
    with readable_as("BIOM", KeyError, TypeError):
        content = json.loads(file.path.read_bytes())
        samples, features = ([str(entry["id"]) for entry in content[axis]] for axis in ("columns", "rows"))
        cells, shape = np.array(content["data"], float), (len(features), len(samples))
        if content["matrix_type"] == "sparse":
            rows, columns, values = cells.reshape(-1, 3).T
            matrix = sparse.csr_array((values, (rows.astype(int), columns.astype(int))), shape=shape)
        else:
            matrix = sparse.csr_array(cells.reshape(shape))
        lineages = [(entry.get("metadata") or {}).get("taxonomy") or "" for entry in content["rows"]]
    return samples, features, lineages, matrix


BIOM = Format("BIOM", lambda file: file.suffix == ".biom", _read_biom, "taxa")
# A table that was transposed often keeps this corner, so it does not say where the samples are.
OTU_TABLE = Format(
    "OTU table",
    lambda file: file.table.columns[0].replace("_", " ") in ("#OTU ID", "#OTUID", "#ASV ID", "clade name"),
    lambda file: read_table(file.path, file.table, file.options),
    "taxa",
)
