"""An estimator's data, in the form in which the workflow holds a prepared cohort."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.cohort.gaps import gaps_are_low_values
from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.cohort.quality import Moments
from sparsomics.config.spec import AnalysisSpec
from sparsomics.design.codes import codes_groups
from sparsomics.errors import InputError
from sparsomics.fitting.build import Matched, match
from sparsomics.fitting.study import Study
from sparsomics.models.inputs import Inputs, Labelled
from sparsomics.models.rows import Rows

# The covariate that `studies` become.
STUDY = "study"


def match_inputs(
    spec: AnalysisSpec,
    given: Inputs,
    groups: Any,
    covariates: Any,
    studies: Any,
    read_outcome: Callable[[pd.Series], np.ndarray],
    splitter: Any,
) -> Matched:
    """`read_outcome` turns y into floats for a number, and into anything else for classes."""
    rows = Rows(given.blocks.values(), given.listed)

    def design_of(samples: Sequence[Any]) -> dict[str, Any]:
        rows.check_overlap(len(samples))
        if len(samples) < 2:
            raise InputError("A covariance needs at least 2 samples, and there is 1 sample.")
        y, columns = given.outcome, rows.covariates(covariates, samples)
        if studies is not None:
            if STUDY in columns:
                raise InputError(f"A covariate is named {STUDY!r}. Rename it, or give it only as `studies`.")
            columns[STUDY] = rows.column(studies, samples, "studies").astype(str).to_numpy(str)
        return {
            "outcome": None if y is None else read_outcome(rows.column(y, samples, "y")),
            "event": None if given.event is None else rows.column(given.event, samples, "y").tolist(),
            "subject": None if groups is None else rows.column(groups, samples, "groups").to_numpy(),
            "covariates": {name: _typed(name, values) for name, values in columns.items()},
            "study": None if studies is None else STUDY,
        }

    blocks = [
        _judged(prepared(name, block, keys), spec.preprocess[name]["top_variance"])
        for (name, block), keys in zip(given.blocks.items(), rows.keys, strict=True)
    ]
    undescribed = set().union(
        *map(rows.without_value, (given.outcome, given.event, groups, covariates, studies))
    )
    data = match(spec, blocks, design_of, undescribed)
    if splitter is None:
        return data
    return replace(data, splitter=_InGivenOrder(splitter, rows.in_listed_order(data.samples)))


def warn_of_design(study: Study, data: Matched) -> None:
    """Say what the data changed in the design that was asked for. A run's tables say the same."""
    names = [block.name for block in data.blocks]
    if dropped := [f"{names[b]} and {names[c]}" for b, c in study.design.dropped_links]:
        warnings.warn(f"Too few samples have both blocks to link {'; '.join(dropped)}.", stacklevel=4)
    if pairs := sorted({(first, second) for first, second, _ in study.design.repeats.tolist()}):
        shown = "; ".join(
            f"{data.samples[first]!r} and {data.samples[second]!r}" for first, second in pairs[:5]
        )
        warnings.warn(
            f"{len(pairs)} pairs of rows seem to be one sample entered twice, and are kept together as one "
            f"subject: {shown}.",
            stacklevel=4,
        )


def prepared(name: str, block: Labelled, keys: pd.Index) -> PreparedBlock:
    is_numbering = keys.equals(pd.RangeIndex(len(keys)))
    features = range(block.matrix.shape[1]) if block.features is None else block.features.tolist()
    samples = range(len(keys)) if is_numbering else keys.tolist()
    return PreparedBlock(
        name, samples, features, block.matrix, below_detection=gaps_are_low_values(block.matrix)
    )


def _judged(block: PreparedBlock, top_variance: int | None) -> PreparedBlock:
    """As in the workflow, a block whose features are standardised escapes the variance filter."""
    if top_variance is None or top_variance >= len(block.features):
        return block
    return replace(block, standardised=Moments.of(block.values, None).standardised)


def _typed(name: str, values: np.ndarray) -> np.ndarray:
    """Integers are read as a sample sheet's are. Floats are always quantities."""
    if values.dtype.kind in "iu" and codes_groups(name, values, is_covariate=True, is_outcome=False):
        return values.astype(str)
    return values


@dataclass(frozen=True)
class _InGivenOrder:
    """A study sorts its samples by name, while a splitter's folds may depend on the user's order."""

    splitter: Any
    order: np.ndarray

    def split(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Iterator[tuple[Any, Any]]:
        order = self.order if len(X) == len(self.order) else np.arange(len(X))  # else they are subjects
        for training, held_out in self.splitter.split(X, y[order], groups[order]):
            yield order[training], order[held_out]
