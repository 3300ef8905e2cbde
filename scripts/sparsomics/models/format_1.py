"""Models that release 0.1.0 saved."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

# Samples with training ids whose scores follow the training scores this closely were only processed again.
_SAME_SAMPLES_CORRELATION = 0.9
_FEWEST_TO_CORRELATE = 5
_SCORE_PRECISION = 1e-5


@dataclass(frozen=True)
class TrainingScores:
    """Format 1 held each training sample's first score in each block, by a digest of its id."""

    by_block: list[dict[str, float]]

    def recognise(self, block: int, samples: Sequence[str], first_scores: np.ndarray) -> np.ndarray:
        """An id alone may recur in an unrelated cohort, so the sample's score must agree too."""
        digests = (hashlib.sha256(sample.encode()).hexdigest()[:12] for sample in samples)
        before = np.array([self.by_block[block].get(digest, np.nan) for digest in digests])
        namesakes = ~np.isnan(before + first_scores)
        pairs = np.array([before, first_scores])[:, namesakes]
        can_correlate = namesakes.sum() >= _FEWEST_TO_CORRELATE and np.ptp(pairs, axis=1).all()
        if can_correlate and np.corrcoef(pairs)[0, 1] >= _SAME_SAMPLES_CORRELATION:
            return namesakes
        return np.isclose(first_scores, before, rtol=_SCORE_PRECISION, atol=0)


def upgrade(record: dict[str, Any]) -> TrainingScores:
    """Bring the content of a file to today's format, in place. Returns what that has no place for."""
    record["study"] = None
    for block in record["blocks"]:
        block["preprocessing"]["filter_reason"] = block["preprocessing"].pop("fate")
        block["repeated"] = [name for name in block["features"] if f"{name} (2)" in block["features"]]
    return TrainingScores([block.pop("training_scores") for block in record["blocks"]])
