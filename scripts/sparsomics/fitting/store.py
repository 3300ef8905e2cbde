"""Finished fits on disk, keyed by everything that they depend on, so that a changed grid reuses them."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sparsomics.files import atomic

Result = TypeVar("Result")


@dataclass
class Store:
    """`scope` names the data, design, preprocessing, method and seed. Without a folder nothing is kept."""

    folder: Path | None = None
    scope: str = ""
    reused: int = 0
    fitted: int = 0

    def each(
        self, key: tuple, points: np.ndarray, compute: Callable[[np.ndarray], Iterable[Result]]
    ) -> list[Result]:
        """A result for each row of `points`. `compute` gets only the rows that are not in the store."""
        if self.folder is None:
            return list(compute(points))
        common = _digest(self.scope, *key)
        paths = [self.folder / common[:2] / _digest(common, point) for point in points]
        missing = [index for index, path in enumerate(paths) if not path.exists()]
        computed = dict(zip(missing, compute(points[missing]) if missing else [], strict=True))
        for index, result in computed.items():
            save(result, paths[index])
        self.reused += len(points) - len(missing)
        self.fitted += len(missing)
        return [computed[index] if index in computed else load(path) for index, path in enumerate(paths)]

    def one(self, key: tuple, values: np.ndarray, compute: Callable[[], Result]) -> Result:
        """A result that is no grid point, and so is not counted."""
        return Store(self.folder, self.scope).each(key, values.reshape(1, -1), lambda _: [compute()])[0]


def save(work: Any, path: Path) -> None:
    """Keep work in progress, which only this version of the code reads. Results have open formats."""
    with atomic(path) as temporary:
        temporary.write_bytes(pickle.dumps(work, pickle.HIGHEST_PROTOCOL))


def load(path: Path) -> Any:
    return pickle.loads(path.read_bytes())


def _digest(*parts: str | int | Sequence | np.ndarray) -> str:
    digest = hashlib.blake2b(digest_size=16)
    for part in parts:
        array = np.asarray(part)
        digest.update(f"{array.dtype}{array.shape}".encode() + array.tobytes())
    return digest.hexdigest()
