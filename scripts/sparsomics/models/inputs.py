"""Turn arrays, sparse matrices, DataFrames and AnnData into matrices with their labels."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from sparsomics.errors import InputError


class Labelled(NamedTuple):
    matrix: Any
    samples: pd.Index | None
    features: pd.Index | None


class Inputs(NamedTuple):
    """What an estimator was given as X and y."""

    blocks: dict[str, Labelled]
    outcome: Any = None
    listed: pd.Index | None = None  # a MuData's samples
    event: Any = None  # if the outcome is the time to one


def labelled(data: Any, name: str, *, vector_is_column: bool = False) -> Labelled:
    if isinstance(data, Labelled):
        return data
    samples = features = None
    if hasattr(data, "obs_names"):
        data, samples, features = data.X, data.obs_names, data.var_names
        data = data.to_memory() if hasattr(data, "to_memory") else data  # a backed, sparse X
    elif isinstance(data, pd.Series | pd.DataFrame):
        frame = data.to_frame() if isinstance(data, pd.Series) and vector_is_column else data
        samples, features = frame.index, getattr(frame, "columns", None)
        if isinstance(frame, pd.DataFrame) and all(dtype.kind == "f" for dtype in set(frame.dtypes)):
            data = frame.to_numpy(na_value=np.nan)
    elif np.ma.isMaskedArray(data):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    # The general check costs more than a small fit. Infinite values are found when a block is stored.
    if not (type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind == "f" and data.size):
        data = check_array(
            data,
            accept_sparse="csc",
            dtype=(np.float64, np.float32),
            ensure_all_finite="allow-nan",
            ensure_2d=not vector_is_column,
            input_name=name,
        )
    return Labelled(data[:, None] if data.ndim == 1 else data, samples, features)


def is_collection(X: Any) -> bool:
    is_list = isinstance(X, list | tuple) and all(len(getattr(each, "shape", ())) == 2 for each in X)
    return is_list or isinstance(X, Mapping) or is_mudata(X)


def is_mudata(X: Any) -> bool:
    return hasattr(X, "obs_names") and hasattr(X, "mod")


def blocks_by_name(X: Any) -> dict[str, Any]:
    """A list's blocks are named by position, and a lone block is "x"."""
    if not is_collection(X):
        return {"x": X}
    blocks = X.mod if is_mudata(X) else X
    pairs = blocks.items() if isinstance(blocks, Mapping) else enumerate(X)
    return {str(name): data for name, data in pairs}


def read_collection(X: Any, outcome: Any = None) -> Inputs:
    if not (blocks := {name: labelled(data, name) for name, data in blocks_by_name(X).items()}):
        raise InputError("X has no block. Give at least one.")
    return Inputs(blocks, outcome, X.obs_names if is_mudata(X) else None)


def in_fitted_order(block: Labelled, names: pd.Index | None, n_features: int, label: str, owner: str) -> Any:
    """The matrix with its features as they were in the fit."""
    if names is not None and block.features is not None and not np.array_equal(block.features, names):
        if len(absent := names.difference(block.features)) or not block.features.is_unique:
            cause = f"lacks the feature {absent[0]!r}" if len(absent) else "repeats a feature name"
            raise InputError(f"{label} {cause}. Give the features that {owner} was fitted on.")
        return block.matrix[:, block.features.get_indexer(names)]
    if block.matrix.shape[1] != n_features:
        raise InputError(
            f"{label} has {block.matrix.shape[1]} features, "
            f"but {owner} is expecting {n_features} features as input."
        )
    return block.matrix
