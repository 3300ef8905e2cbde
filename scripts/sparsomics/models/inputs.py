"""Turn arrays, sparse matrices, DataFrames and AnnData into matrices whose rows correspond."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from sparsomics.errors import InputError


class Labelled(NamedTuple):
    matrix: Any
    samples: pd.Index | None
    features: pd.Index | None


def labelled(data: Any, name: str, *, vector_is_column: bool = False) -> Labelled:
    samples = features = None
    if hasattr(data, "obs_names"):
        data, samples, features = data.X, data.obs_names, data.var_names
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
    is_list = isinstance(X, list | tuple) and all(len(getattr(own, "shape", ())) == 2 for own in X)
    return is_list or isinstance(X, Mapping) or (hasattr(X, "obs_names") and hasattr(X, "mod"))


def blocks_by_name(X: Any) -> dict[str, Any]:
    """A list's blocks are named by position, and a lone block is "x"."""
    if not is_collection(X):
        return {"x": X}
    blocks = X.mod if hasattr(X, "obs_names") else X
    return {str(name): own for name, own in (blocks.items() if isinstance(blocks, Mapping) else enumerate(X))}


def matched_rows(blocks: Sequence[Labelled]) -> list[np.ndarray | None]:
    """For each block, its rows in the order of the first block's samples; None where they are so already."""
    names = [block.samples for block in blocks]
    first = names[0]
    if first is None or not any(_is_matched_by_name(first, own) for own in names[1:]):
        if len(sizes := {block.matrix.shape[0] for block in blocks}) > 1:
            raise InputError(
                f"The blocks have inconsistent numbers of samples, {sorted(sizes)}. Give their rows names."
            )
        return [None] * len(blocks)
    named = [own for own in names if own is not None]
    if len(named) < len(names) or not all(own.is_unique for own in named):
        raise InputError("To match samples by name, every block needs row names, and each name only once.")
    shared = first[np.all([first.isin(own) for own in named], axis=0)]
    if not len(shared):
        raise InputError(
            f"The blocks share no sample: their rows begin {[own[0] for own in named]}. Use the same names."
        )
    if any(len(own) > len(shared) for own in named):
        warnings.warn(
            f"Using the {len(shared)} samples that all blocks have, of {[len(own) for own in named]}.",
            stacklevel=4,
        )
    return [own.get_indexer(shared) for own in named]


def rows_like(first: Labelled, other: Labelled) -> np.ndarray:
    """The row of `other` for each sample of `first`, or −1 where it lacks one."""
    if not _is_matched_by_name(first.samples, other.samples):
        matched_rows([first, other])
        return np.arange(first.matrix.shape[0])
    assert other.samples is not None
    if not other.samples.is_unique or not other.samples.isin(first.samples).any():
        raise InputError("To match samples by name, the blocks must share names, and have each only once.")
    return other.samples.get_indexer(first.samples)


def by_sample(values: Any, first: Labelled, rows: np.ndarray | None) -> Any:
    """Groups or covariates in the order of the fitted samples: by name where both are labelled."""
    if isinstance(values, pd.Series | pd.DataFrame) and _is_matched_by_name(first.samples, values.index):
        assert first.samples is not None
        wanted = first.samples if rows is None else first.samples[rows]
        if len(absent := wanted.difference(values.index)):
            raise InputError(
                f"Sample {absent[0]!r} is missing from y, the groups or covariates. Give it a value."
            )
        return values.loc[wanted]
    if rows is None:
        return values
    if len(values) != first.matrix.shape[0]:
        raise InputError(
            f"y, the groups or the covariates have {len(values)} rows for {first.matrix.shape[0]} samples."
        )
    return values.iloc[rows] if isinstance(values, pd.Series | pd.DataFrame) else np.asarray(values)[rows]


def covariate_columns(
    covariates: Any, first: Labelled, rows: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Columns of numbers or of category labels, from a table, a mapping, a vector or a matrix."""
    if covariates is None:
        return {}
    if isinstance(covariates, Mapping):
        columns = {name: pd.Series(by_sample(own, first, rows)) for name, own in covariates.items()}
    else:
        columns = dict(pd.DataFrame(by_sample(covariates, first, rows)).infer_objects().items())
    return {str(name): complete(column, f"The covariate {name!r}") for name, column in columns.items()}


def complete(column: Any, what: str) -> np.ndarray:
    if np.ndim(column) == 2 and np.shape(column)[1] == 1:
        column = pd.DataFrame(column).iloc[:, 0]
    column = pd.Series(column)
    if column.isna().any():
        raise InputError(f"{what} has a missing value. Fill it in or drop the sample.")
    if column.dtype.kind in "mM":
        raise InputError(f"{what} holds dates. Give numbers for a trend, or text for batches.")
    return column.to_numpy(np.float64) if column.dtype.kind in "fiu" else column.astype(str).to_numpy(str)


def in_fitted_order(
    block: Labelled, names: np.ndarray | None, n_features: int, label: str, owner: str
) -> Any:
    """The matrix with its features as they were in the fit."""
    if names is not None and block.features is not None and not np.array_equal(block.features, names):
        if len(absent := pd.Index(names).difference(block.features)) or not block.features.is_unique:
            cause = f"lacks the feature {absent[0]!r}" if len(absent) else "repeats a feature name"
            raise InputError(f"{label} {cause}. Give the features that {owner} was fitted on.")
        return block.matrix[:, block.features.get_indexer(names)]
    if block.matrix.shape[1] != n_features:
        raise InputError(
            f"{label} has {block.matrix.shape[1]} features, "
            f"but {owner} is expecting {n_features} features as input."
        )
    return block.matrix


def _is_matched_by_name(first: pd.Index | None, other: pd.Index | None) -> bool:
    if first is None or other is None or first.equals(other):
        return False
    from_zero = [own.equals(pd.RangeIndex(len(own))) for own in (first, other)]
    if not any(from_zero):
        return True
    if not all(from_zero) and isinstance(first, pd.RangeIndex) and isinstance(other, pd.RangeIndex):
        raise InputError(
            f"The rows are numbered {first[0]} to {first[-1]} in one table and {other[0]} to {other[-1]} in "
            "another, which may or may not name samples. Index both by sample id, or give arrays."
        )
    # Row numbers name samples only when the other index is a reordering of them.
    return len(first) == len(other) and bool(first.isin(other).all())
