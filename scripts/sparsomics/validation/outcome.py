"""A class or a number that the blocks are fitted against."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sparsomics import defaults
from sparsomics.errors import InputError


@dataclass(frozen=True)
class Outcome:
    name: str
    values: np.ndarray  # (samples,) numbers, or indices into `classes`
    classes: list[str] | None

    @classmethod
    def of(cls, name: str, column: Sequence[Any] | np.ndarray) -> Self:
        """An array of floats is a number. Anything else is classes, in sorted order."""
        if isinstance(column, np.ndarray) and column.dtype.kind == "f":
            return cls(name, column.astype(np.float64), None)
        classes, codes = np.unique(np.asarray(column), return_inverse=True)
        return cls(name, codes, [str(own) for own in classes])

    @property
    def matrix(self) -> np.ndarray:
        """(samples, columns): the number, or an indicator of each class."""
        return self.values[:, None] if self.classes is None else np.eye(len(self.classes))[self.values]

    @property
    def n_directions(self) -> int:
        """The rank of the centred matrix, and so the most components that can each be new."""
        return 1 if self.classes is None else len(self.classes) - 1

    def check(self, units: np.ndarray | None = None) -> None:
        """Refuse an outcome that cannot be fitted or, given each row's subject, split into folds."""
        if len(np.unique(self.values)) < 2:
            kind = "value" if self.classes is None else "class"
            raise InputError(
                f"The outcome {self.name!r} has only one {kind} in these samples. Choose another."
            )
        if self.classes is None or units is None:
            return
        sizes = [len(np.unique(units[self.values == code])) for code in range(len(self.classes))]
        small = [
            f"{name!r} has {size}"
            for name, size in zip(self.classes, sizes, strict=True)
            if size < defaults.MIN_CLASS_UNITS
        ]
        if small:
            unit = "samples" if len(np.unique(units)) == len(units) else "subjects"
            raise InputError(
                f"A class of {self.name!r} is too small to split into folds, which takes "
                f"{defaults.MIN_CLASS_UNITS} {unit} with every block: {', '.join(small[:5])}. "
                "Merge it with another class, or leave those samples' outcome blank."
            )


def is_known(column: Sequence[Any] | np.ndarray) -> np.ndarray:
    """Which samples have an outcome: None and NaN are missing."""
    return np.array([value is not None and value == value for value in column], bool)
