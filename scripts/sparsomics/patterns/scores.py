"""One score of a pattern for each sample, from the blocks that the sample has."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from sparsomics import defaults
from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.patterns.imputation import Imputer
from sparsomics.patterns.merging import Pattern

# No block counts for nothing, and none for everything.
_LOADING_RANGE = 0.3, 0.95
_ITERATIONS = 20


def pattern_scores(
    patterns: list[Pattern],
    scores: Mapping[str, pd.DataFrame],
    samples: pd.Index,
    blocks: Sequence[PreparedBlock],
) -> list[pd.DataFrame]:
    """For each pattern, by sample: `score`, `measured_score` and the `n_blocks` behind that one.

    Where a sample lacks a block of a pattern, `score` has that block's part predicted from `blocks`.
    """
    measured = [
        pd.DataFrame({block: _in_block(pattern, block, scores[block]) for block in pattern.sources}).reindex(
            samples
        )
        for pattern in patterns
    ]
    completed = [table.copy() for table in measured]
    for block in blocks:
        held = [
            k for k, one in enumerate(patterns) if one.leader.kind != "outcome" and block.name in one.sources
        ]
        parts = pd.DataFrame({k: measured[k][block.name] for k in held})
        for k, predicted in _predicted(parts, [other for other in blocks if other is not block]).items():
            completed[k][block.name] = completed[k][block.name].fillna(predicted)
    tables = []
    for parts, filled in zip(measured, completed, strict=True):
        loadings = _loadings(parts.corr().fillna(0).to_numpy())
        columns = {
            "score": _combined(filled, loadings).fillna(0),
            "measured_score": _combined(parts, loadings),
            "n_blocks": parts.count(axis=1),
        }
        tables.append(pd.DataFrame(columns))
    return tables


def _predicted(parts: pd.DataFrame, others: Sequence[PreparedBlock]) -> pd.DataFrame:
    """One block's scores (samples × patterns) for the samples that lack it."""
    if not others or not parts.isna().any(axis=None):
        return pd.DataFrame()
    target = PreparedBlock("scores", parts.index.tolist(), parts.columns.tolist(), parts.to_numpy())
    imputer = Imputer(target, others, defaults.SEED)
    return imputer.values() if len(imputer.known) >= defaults.MIN_UNITS else pd.DataFrame()


def _combined(parts: pd.DataFrame, loadings: np.ndarray) -> pd.Series:
    """The expectation of one factor of which the blocks' scores are noisy measures, standardised."""
    weights, has = loadings / (1 - loadings**2), parts.notna()
    score = (
        (parts.fillna(0) @ weights / (1 + has @ (weights * loadings))).where(has.any(axis=1)).astype(float)
    )
    return (score - score.mean()) / score.std()


def _in_block(pattern: Pattern, block: str, scores: pd.DataFrame) -> pd.Series:
    signs = {member.finding.key: np.sign(member.similarity) for member in pattern.scoring_in(block)}
    mean = (scores[list(signs)] * list(signs.values())).mean(axis=1)
    return mean / mean.std()


def _loadings(correlations: np.ndarray) -> np.ndarray:
    """Of one factor, by principal axes."""
    reduced, loadings = correlations.copy(), np.full(len(correlations), 0.7)
    for _ in range(_ITERATIONS):
        np.fill_diagonal(reduced, loadings**2)
        values, vectors = np.linalg.eigh(reduced)
        loadings = np.clip(np.sqrt(values[-1]) * np.abs(vectors[:, -1]), *_LOADING_RANGE)
    return loadings
