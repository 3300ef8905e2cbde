"""cohort.h5mu: the prepared data with scores and weights, for scanpy and muon."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
from scipy import sparse

from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.io.matrix import Matrix
from sparsomics.names import path_safe
from sparsomics.results.analysis import Tables

_SLAB_CELLS = 1 << 24


def write_h5mu(
    path: Path,
    blocks: Sequence[PreparedBlock],
    features: Mapping[str, pd.DataFrame],
    sheet: pd.DataFrame,
    analyses: Mapping[str, Tables],
    pattern_scores: pd.DataFrame,
) -> None:
    """Analysis "spls/a__b" gives `.obsm["X_spls_a__b"]` and `.varm["spls_a__b"]` in each of its blocks.

    A rotation's scores and pattern have the same keys, followed by "_rotated". The patterns are the whole
    cohort's `.obsm["X_sparsomics"]`.
    """
    with warnings.catch_warnings():
        # Blocks may share feature names, and mudata announces its next version's defaults.
        warnings.simplefilter("ignore")
        modalities = {_key(block.name): _modality(block, features[block.name], analyses) for block in blocks}
        cohort = mudata.MuData(modalities)
        cohort.obs = _storable(sheet.reindex(cohort.obs_names))
        if len(pattern_scores):
            scores = pattern_scores.pivot(index="sample", columns="pattern", values="score")
            cohort.obsm["X_sparsomics"] = scores.reindex(cohort.obs_names, fill_value=0.0).to_numpy()
        cohort.write(path)
    with h5py.File(path, "r+") as file:
        for block in blocks:
            _write_values(file["mod"][_key(block.name)], block.values)


def _write_values(modality: h5py.Group, values: Matrix) -> None:
    """Add X as float32. It comes last and a block at a time, so that the cohort is never copied whole."""
    modality.pop("X", None)  # some versions of mudata store its absence
    if isinstance(values, np.ndarray):
        stored = modality.create_dataset("X", values.shape, np.float32)
        stored.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        step = max(1, _SLAB_CELLS // values.shape[1])
        for start in range(0, len(values), step):
            stored[start : start + step] = np.asarray(values[start : start + step], np.float32, order="C")
    else:
        narrow = (values.data.astype(np.float32), values.indices, values.indptr)
        anndata.io.write_elem(modality, "X", sparse.csc_array(narrow, shape=values.shape).tocsr())


def _modality(
    block: PreparedBlock, features: pd.DataFrame, analyses: Mapping[str, Tables]
) -> anndata.AnnData:
    samples = pd.DataFrame(index=pd.Index(block.samples, dtype=object))
    if block.row_offsets is not None:
        samples["row_offset"] = block.row_offsets
    data = anndata.AnnData(obs=samples, var=_storable(features))
    for name, tables in analyses.items():
        add_embeddings(data, block.name, name.replace("/", "_"), tables)
    return data


def add_embeddings(data: anndata.AnnData, block: str, key: str, tables: Tables) -> None:
    """Give a block its scores in `.obsm` and its weights in `.varm`, if the analysis has any."""
    embeddings = {key: (tables["scores"], tables["weights"])}
    if "rotation_scores" in tables:
        pattern = tables["rotation_loadings"].rename(columns={"pattern": "weight"})
        embeddings[f"{key}_rotated"] = tables["rotation_scores"], pattern
    for name, pair in embeddings.items():
        scores, weights = (table[table["block"] == block] for table in pair)
        if len(scores):
            scores = scores.pivot(index="sample", columns="component", values="score")
            weights = weights.pivot(index="feature", columns="component", values="weight")
            data.obsm[f"X_{name}"] = scores.reindex(data.obs_names).to_numpy()
            data.varm[name] = (
                weights.reindex(data.var_names, columns=scores.columns).fillna(0).to_numpy(np.float64)
            )


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    def categories(column: pd.Series) -> pd.Categorical:
        return pd.Categorical(column, pd.Index(sorted(column.dropna().unique()), dtype=object))

    columns = {
        _key(name): column.array if column.dtype.kind == "f" else categories(column)
        for name, column in table.items()
    }
    return pd.DataFrame(columns, pd.Index(table.index, dtype=object).rename(None))


def _key(name: str) -> str:
    """HDF5 reads a slash as a folder, and anndata keeps names that begin with an underscore for itself."""
    return path_safe(name) if "/" in name or name.startswith((".", "_")) else name
