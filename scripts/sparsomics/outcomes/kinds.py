"""Which kind of outcome some columns hold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sparsomics.outcomes.classes import Classes
from sparsomics.outcomes.numeric import Numeric
from sparsomics.outcomes.protocol import Outcome
from sparsomics.outcomes.survival import Survival

KINDS = {kind.kind: kind for kind in (Classes, Numeric, Survival)}


def read_outcome(names: Mapping[str, Any], columns: Mapping[str, Any]) -> Outcome:
    """From a design's names and columns by role. Beside an "event", the "outcome" is the time to it."""
    if names.get("event"):
        return Survival.read(names["outcome"], columns["outcome"], names["event"], columns["event"])
    return outcome_of(names["outcome"], columns["outcome"])


def outcome_of(name: str, column: Sequence[Any] | np.ndarray) -> Outcome:
    """An array of floats is a number. Anything else is classes, in sorted order."""
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        return Numeric(name, column.astype(np.float64))
    classes, codes = np.unique(np.asarray(column), return_inverse=True)
    return Classes(name, codes, [str(label) for label in classes])


def blank_outcome(name: str, classes: list[str] | None, event: str | None, n_samples: int = 0) -> Outcome:
    """The outcome of a saved model, unknown for every sample."""
    if event is not None:
        return Survival(name, np.full((n_samples, 2), np.nan), event)
    return (
        Classes(name, np.full(n_samples, -1), classes)
        if classes
        else Numeric(name, np.full(n_samples, np.nan))
    )


def is_known(columns: Mapping[str, Any]) -> np.ndarray:
    """Which samples have an outcome, from a design's columns by role. None and NaN are missing."""
    given = [columns[role] for role in ("outcome", "event") if columns.get(role) is not None]
    known = [[value is not None and value == value for value in column] for column in given]
    return np.asarray(np.all(known, axis=0))
