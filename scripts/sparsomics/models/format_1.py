"""Models that release 0.1.0 saved."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

# Samples with training ids whose scores follow the training scores this closely were only processed again.
_SAME_SAMPLES_CORRELATION = 0.9
_FEWEST_TO_CORRELATE = 5
_SCORE_PRECISION = 1e-5
_LEAST_WEIGHT = 1e-3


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
    record["event"] = None
    record["predictor"] = record["predictor"] and _signature(record)
    return TrainingScores([block.pop("training_scores") for block in record["blocks"]])


def _signature(record: dict[str, Any]) -> dict[str, Any]:
    """Format 1 predicted from the components' scores, under equal priors. Both are linear in the features."""
    old = {name: np.array(part, np.float64) for name, part in record["predictor"].items()}
    deflation_matrix, panels = np.array(record["mixing"], np.float64), []
    for b, block in enumerate(record["blocks"][:-1]):
        width = len(block["features"])
        direct = np.array(block["weights"], np.float64).reshape(len(deflation_matrix), width)
        coefficients = old["slopes"][:, b].T @ deflation_matrix[: len(old["slopes"]), b, :, b] @ direct
        scale = {"centre": np.zeros(width), "spread": np.ones(width), "limit": None}
        panels.append({"features": range(width), "coefficients": coefficients, **scale})
    combinations = np.array(sorted(product([True, False], repeat=len(panels)), key=sum, reverse=True)[:-1])
    weights = np.zeros(combinations.shape)
    for row, present in zip(weights, combinations, strict=True):
        # The blocks that are present take over the weight of absent ones, as far as they agree with them.
        curvature = old["curvature"][present]
        extra = np.linalg.solve(curvature[:, present], curvature[:, ~present] @ old["weights"][~present])
        row[present] = np.maximum(old["weights"][present] + extra, _LEAST_WEIGHT)
    weighing = {"combinations": combinations, "weights": weights, "intercepts": weights @ old["intercepts"]}
    baseline = old["baseline"]
    if record["classes"] is not None:
        n_terms = 1 + len(record["blocks"][0]["preprocessing"]["slopes"])
        baseline = np.zeros((n_terms, len(record["classes"])))
    return {"panels": panels, "weighing": weighing, "baseline": baseline}
