"""Say which sample each row of each input is. Labels decide, and positions only where nothing can differ."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from sparsomics.errors import InputError
from sparsomics.models.inputs import Labelled


class Rows:
    """The samples of some blocks.

    `keys` names each block's rows uniquely: by label, or by position where labels are absent or repeat.
    `listed` has the samples in the order that the user sees: a MuData's own, or else the first block's.
    Unlabelled columns, such as an array of covariates, follow that order.
    """

    def __init__(self, blocks: Collection[Labelled], listed: pd.Index | None = None) -> None:
        indexes = [block.samples for block in blocks]
        # pandas' default numbering gives way to real names.
        labels = min((index for index in indexes if index is not None), key=_is_numbering, default=None)
        self._labels, self._has_labelled_block = labels, labels is not None
        self.are_named = labels is not None and labels.is_unique
        if not any(_names_other_rows(labels, index) for index in indexes):
            if len(sizes := {block.matrix.shape[0] for block in blocks}) > 1:
                raise InputError(
                    f"The blocks have inconsistent numbers of samples, {sorted(sizes)}. "
                    "Give their rows names."
                )
            self.keys: list[pd.Index] = [labels if self.are_named else pd.RangeIndex(*sizes)] * len(blocks)
        elif all(index is not None and index.is_unique for index in indexes):
            self.keys = indexes
        else:
            raise InputError(
                "To match samples by name, every block needs row names, and each name only once."
            )
        self.listed = listed if listed is not None and self.are_named else self.keys[0]

    @cached_property
    def every(self) -> pd.Index:
        """The listed samples, and then those that only other blocks have."""
        return reduce(lambda seen, keys: seen.union(keys, sort=False), self.keys, self.listed)

    def shared(self) -> pd.Index:
        """The listed samples that every block has."""
        samples = self.listed[np.all([self.listed.isin(keys) for keys in self.keys], axis=0)]
        self.check_overlap(len(samples))
        return samples

    def check_overlap(self, n_used: int) -> None:
        """Refuse blocks that have nothing in common, and say if samples are left out."""
        if not n_used:
            first = [keys[0] for keys in self.keys]
            raise InputError(f"The blocks share no sample: their rows begin {first}. Use the same names.")
        if n_used < max(sizes := [len(keys) for keys in self.keys]):
            warnings.warn(f"Using the {n_used} samples that all blocks have, of {sizes}.", stacklevel=4)

    def in_listed_order(self, samples: Sequence[Any]) -> np.ndarray:
        """The positions in `samples` that put them in the order of `every`."""
        positions = pd.Index(samples).get_indexer(self.every)
        return positions[positions >= 0]

    def labels(self, samples: Sequence[Any]) -> pd.Index:
        """What the user calls these samples, which are among the `keys`."""
        return pd.Index(samples) if self.are_named or self._labels is None else self._labels[list(samples)]

    def take(self, values: Any, samples: Sequence[Any], what: str) -> Any:
        """A vector or a table, with a row for each of `samples`."""
        if not isinstance(values, pd.Series | pd.DataFrame):
            values = _as_array(values)
        elif self._labels is None:
            self._labels = values.index
        elif _names_other_rows(self._labels, values.index) or (
            self.are_named and values.index.equals(self._labels)
        ):
            return self._by_name(values, samples, what)
        if len(values) != len(self.listed):
            raise InputError(
                f"{what} has {len(values)} values for {len(self.listed)} samples. Give one value for each."
            )
        if ((positions := self.listed.get_indexer(samples)) < 0).any():
            raise InputError(f"{what} lacks samples that a block has. Index it by sample, with all of them.")
        return getattr(values, "iloc", values)[positions]

    def column(self, values: Any, samples: Sequence[Any], what: str) -> pd.Series:
        """As `take`, for one column without gaps."""
        values = self.take(values, samples, what)
        if values.ndim != 1 and values.shape[1:] != (1,):
            raise InputError(f"{what} has the shape {values.shape}. Give one value for each of the samples.")
        column = pd.DataFrame(values).iloc[:, 0] if values.ndim > 1 else pd.Series(values)
        if column.isna().any():
            raise InputError(f"{what} has a missing value. Fill it in or drop the sample.")
        return column

    def without_value(self, values: Any) -> set[Any]:
        """The samples that an outcome, groups or covariates, as the user gave them, have no row for."""
        if values is None or not self.are_named:
            return set()
        if isinstance(values, Mapping):
            return set().union(*map(self.without_value, values.values()))
        is_named = isinstance(values, pd.Series | pd.DataFrame) and _names_other_rows(
            self._labels, values.index
        )
        return set(self.every.difference(values.index if is_named else self.listed, sort=False))

    def covariates(self, covariates: Any, samples: Sequence[Any]) -> dict[str, np.ndarray]:
        """Columns of numbers or of category labels, from a table, a mapping, a vector or a matrix."""
        if covariates is None:
            return {}
        if not isinstance(covariates, Mapping):
            table = pd.DataFrame(covariates).infer_objects()
            is_labelled = isinstance(covariates, pd.Series | pd.DataFrame)
            covariates = {
                name: column if is_labelled else column.to_numpy() for name, column in table.items()
            }
        columns = {}
        for name, values in covariates.items():
            column = self.column(values, samples, what := f"The covariate {name!r}")
            if column.dtype.kind in "mM":
                raise InputError(f"{what} holds dates. Give numbers for a trend, or text for batches.")
            is_number = column.dtype.kind in "fiu"
            columns[str(name)] = column.to_numpy() if is_number else column.astype(str).to_numpy(str)
        return columns

    def _by_name(self, values: pd.Series | pd.DataFrame, samples: Sequence[Any], what: str) -> Any:
        if not self._has_labelled_block:
            raise InputError(
                f"{what} has other row names than an earlier input, and the blocks have none. "
                "Name the blocks' rows too, or give arrays in their order."
            )
        names = self.labels(samples)
        if not values.index.is_unique:
            raise InputError(f"{what} names a sample twice. Give each sample one value.")
        if len(absent := names[~names.isin(values.index)]):
            raise InputError(f"{what} lacks the sample {absent[0]!r}. Give it a value.")
        return values.loc[names]


def _as_array(values: Any) -> Any:
    """NumPy would turn categories into numbers, and a NaN among labels into text."""
    if isinstance(values, list | tuple) and not any(isinstance(each, list | np.ndarray) for each in values):
        return pd.Index(values, tupleize_cols=False)
    return values if isinstance(values, pd.Index | ExtensionArray) else np.atleast_1d(values)


def _is_numbering(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))


def _names_other_rows(first: pd.Index | None, other: pd.Index | None) -> bool:
    """Whether the two must be matched by name."""
    if first is None or other is None or first.equals(other):
        return False
    from_zero = [_is_numbering(index) for index in (first, other)]
    if not any(from_zero):
        return True
    if not all(from_zero) and isinstance(first, pd.RangeIndex) and isinstance(other, pd.RangeIndex):
        spans = " in one table and ".join(sorted(f"{index[0]} to {index[-1]}" for index in (first, other)))
        raise InputError(
            f"The rows are numbered {spans} in another, which may or may not name samples. "
            "Index both by sample id, or give arrays."
        )
    # Row numbers name samples only when the other index is a reordering of them.
    return len(first) == len(other) and bool(first.isin(other).all())
