"""Which kind of outcome a column holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sparsomics.outcomes.classes import Classes
from sparsomics.outcomes.numeric import Numeric
from sparsomics.outcomes.protocol import Outcome


def outcome_of(name: str, column: Sequence[Any] | np.ndarray) -> Outcome:
    """An array of floats is a number. Anything else is classes, in sorted order."""
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        return Numeric(name, column.astype(np.float64))
    classes, codes = np.unique(np.asarray(column), return_inverse=True)
    return Classes(name, codes, [str(label) for label in classes])


def blank_outcome(name: str, classes: list[str] | None) -> Outcome:
    """The outcome of a saved model, without any sample."""
    return Numeric(name, np.empty(0)) if classes is None else Classes(name, np.empty(0, np.int64), classes)


def is_known(column: Sequence[Any] | np.ndarray) -> np.ndarray:
    """Which samples have an outcome: None and NaN are missing."""
    return np.array([value is not None and value == value for value in column], bool)
