"""What it takes to know a model's training samples again. It is about persons, so it is not in the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

from sparsomics.errors import InputError
from sparsomics.files import atomic

# A profile is wide enough to tell samples apart, and narrower in a tall cohort to keep the file small.
_PROFILE_CELLS, _NARROWEST, _WIDEST = 2**21, 32, 128


class Profiles(NamedTuple):
    """Some features of one block."""

    features: np.ndarray
    values: np.ndarray  # (samples, features), NaN where missing


@dataclass(frozen=True)
class TrainingSamples:
    samples: np.ndarray
    subjects: np.ndarray  # of each sample; empty if the design named none
    profiles: Mapping[str, Profiles]  # by block

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"samples": self.samples, "subjects": self.subjects}
        for b, profiles in enumerate(self.profiles.values()):
            arrays |= {f"features {b}": profiles.features, f"values {b}": profiles.values}
        with atomic(path) as fresh:
            np.savez(fresh, blocks=list(self.profiles), **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path, allow_pickle=False) as arrays:
                profiles = {
                    name: Profiles(arrays[f"features {b}"], arrays[f"values {b}"])
                    for b, name in enumerate(arrays["blocks"].tolist())
                }
                return cls(arrays["samples"], arrays["subjects"], profiles)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
            raise InputError(f"{path} is damaged. Save the model again, or remove that file.") from error


def training_file(model_file: str | Path) -> Path:
    return Path(model_file).with_suffix(".private.npz")


def profile_columns(weights: np.ndarray, kept: np.ndarray, n_samples: int) -> np.ndarray:
    """The heaviest features, which any second cohort has, and an even spread of all that were `kept`."""
    width = int(np.clip(_PROFILE_CELLS // n_samples, _NARROWEST, _WIDEST))
    sizes, candidates = np.abs(weights).max(axis=0), np.flatnonzero(kept)
    heaviest = np.argsort(-sizes, kind="stable")[: min(width // 4, np.count_nonzero(sizes))]
    others = np.setdiff1d(candidates, heaviest)
    return np.union1d(heaviest, others[:: 1 + len(others) // (width - len(heaviest))])


def profile_values(
    matrix: Any, columns: Sequence[int] | np.ndarray, rows: np.ndarray, offsets: Any
) -> np.ndarray:
    """A row of −1 marks a sample that lacks the block. `offsets`, if any, has one for each of `rows`."""
    values = matrix[:, columns][rows]
    values = np.array(values.toarray() if sparse.issparse(values) else values, np.float64)
    if offsets is not None:
        values += offsets[:, None]
    values[rows < 0] = np.nan
    return values.astype(np.float32)
