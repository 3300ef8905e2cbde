"""Weights and scores with their names, and scikit-learn's `set_output` for several blocks."""

from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sparsomics.errors import InputError

_CONTAINERS = ("default", "pandas", "polars")


class LabelledOutput(ClassNamePrefixFeaturesOutMixin, TransformerMixin, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    # Set by the fit.
    _features: dict[str, pd.Index | None]
    _samples: pd.Index
    _weights: list[np.ndarray]  # for each block (components, features)
    _scores: np.ndarray  # (components, blocks, samples)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # scikit-learn's own wrapper knows one matrix, and takes its row names from a data frame alone.
        super().__init_subclass__(**kwargs | {"auto_wrap_output_keys": None})

    def get_weights(self, block: str | None = None) -> pd.DataFrame:
        """The weights, with a row for each feature and a column for each component.

        Parameters
        ----------
        block : str, optional
            A block's name, which for `SparsePLS` is "x" or "y". By default, several blocks are stacked.
        """
        check_is_fitted(self)
        frames = {
            name: _by_component(weights.T, features)
            for (name, features), weights in zip(self._features.items(), self._weights, strict=False)
        }
        return _chosen(frames, block, axis=0)

    def get_scores(self, block: str | None = None) -> pd.DataFrame:
        """The scores of the fitted samples, with a row for each sample and a column for each component.

        Parameters
        ----------
        block : str, optional
            A block's name, which for `SparsePLS` is "x" or "y". By default, several stand side by side.
        """
        check_is_fitted(self)
        frames = {
            name: _by_component(self._scores[:, b].T, self._samples) for b, name in enumerate(self._features)
        }
        return _chosen(frames, block, axis=1)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` and `fit_transform` return for each block.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            None leaves the choice as it is.
        """
        if transform not in (None, *_CONTAINERS):
            raise InputError(f"transform is {transform!r}. Choose one of {', '.join(_CONTAINERS)}.")
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this
        return self

    def _output(self, scores: np.ndarray, samples: pd.Index | None, *, needs_names: bool = False) -> Any:
        chosen = getattr(self, "_sklearn_output_config", {"transform": get_config()["transform_output"]})
        if chosen["transform"] == "polars":
            polars = import_module("polars")  # only those who ask for it need to have it
            return polars.from_numpy(scores, self.get_feature_names_out().tolist(), orient="row")
        if chosen["transform"] == "pandas" or needs_names:
            return pd.DataFrame(scores, samples, self.get_feature_names_out())
        return scores


def _by_component(values: np.ndarray, index: pd.Index | None) -> pd.DataFrame:
    return pd.DataFrame(values, index, pd.RangeIndex(1, values.shape[1] + 1, name="component"), copy=True)


def _chosen(frames: dict[str, pd.DataFrame], block: str | None, axis: int) -> pd.DataFrame:
    if block is None:
        return pd.concat(frames, axis=axis, names=["block"]) if len(frames) > 1 else frames.popitem()[1]
    if str(block) not in frames:
        raise InputError(f"The model has no block {block!r}. Choose one of: {', '.join(frames)}.")
    return frames[str(block)]
