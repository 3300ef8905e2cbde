"""Shards, memory and time for each job, from the shape of its data.

The figures are generous on purpose: a job that a scheduler kills costs more than unused memory.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import ceil, sqrt
from pathlib import Path
from typing import Any, NamedTuple

_START_MB = 1000
_START_MINUTES = 10
_SECONDS_PER_FIT = 2e-4
_SECONDS_PER_FIT_AND_VALUE = 5e-10
_TIME_MARGIN = 5
# A second shard turns one job into four. Their start-up pays from about this much work.
_WORTH_SPLITTING_SECONDS = 5
_MOST_SHARDS = 300
_COMPRESSED = (".gz", ".bz2", ".xz", ".zip", ".zst", ".xlsx", ".parquet", ".h5", ".h5ad", ".h5mu")


class Size(NamedTuple):
    """What a job asks a scheduler for."""

    mem_mb: int
    minutes: int

    def at_attempt(self, attempt: int) -> "Size":
        """Each retry doubles both."""
        return Size(*(amount * 2 ** (attempt - 1) for amount in self))


def _size(data_bytes: float, seconds: float) -> Size:
    return Size(_START_MB + ceil(data_bytes / 1e6), _START_MINUTES + ceil(_TIME_MARGIN * seconds / 60))


def _values(blocks: Iterable[Mapping[str, Any]]) -> int:
    return sum(block["n_stored"] for block in blocks)


def seconds(fits: int, blocks: Sequence[Mapping[str, Any]]) -> float:
    """The rough cost on one core of `fits` fits of blocks as the manifest describes them."""
    return fits * (_SECONDS_PER_FIT + _SECONDS_PER_FIT_AND_VALUE * _values(blocks))


def shards(work_seconds: float) -> int:
    """Shards grow in number and in length alike: 8 for a minute, 60 for an hour, 294 for a day."""
    return min(round(sqrt(work_seconds)), _MOST_SHARDS) if work_seconds > _WORTH_SPLITTING_SECONDS else 1


def for_reading(files: Iterable[Path]) -> Size:
    """Preparing the cohort, whose shape is known only from the size of its files."""
    text_bytes = sum(file.stat().st_size * (5 if file.suffix.lower() in _COMPRESSED else 1) for file in files)
    return _size(8 * text_bytes, text_bytes / 1e7)


def for_fitting(blocks: Sequence[Mapping[str, Any]], work_seconds: float) -> Size:
    """The mapped float64 values, a float32 copy, and a batch's vectors of features and samples."""
    vectors = sum(block["n_features"] + block["n_samples"] for block in blocks)
    return _size(20 * _values(blocks) + 2000 * vectors, work_seconds)


def for_writing(blocks: Sequence[Mapping[str, Any]], analyses: int) -> Size:
    """Collecting the results or drawing the report, which may hold every block."""
    return _size(1e9 + 24 * _values(blocks), 10 * analyses + _values(blocks) / 1e7)
