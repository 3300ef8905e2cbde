"""One score of a pattern for each sample, from the blocks that the sample has."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sparsomics.patterns.merging import Pattern

# No block counts for nothing, and none for everything.
_LOADING_RANGE = 0.3, 0.95
_ITERATIONS = 20


def pattern_scores(pattern: Pattern, scores: Mapping[str, pd.DataFrame], samples: pd.Index) -> pd.DataFrame:
    """Columns `score` and `n_blocks`. A sample with none of the pattern's blocks stands at the mean, 0.

    The blocks' scores are taken as noisy measures of one factor, and the score is that factor's expectation.
    """
    by_block = pd.DataFrame({block: _in_block(pattern, block, scores[block]) for block in pattern.sources})
    by_block = by_block.reindex(samples)
    loadings, has = _loadings(by_block.corr().fillna(0).to_numpy()), by_block.notna().to_numpy()
    weights = loadings / (1 - loadings**2)
    score = by_block.fillna(0).to_numpy() @ weights / (1 + has @ (weights * loadings))
    measured = score[has.any(axis=1)]
    score = np.where(has.any(axis=1), (score - measured.mean()) / measured.std(ddof=1), 0)
    return pd.DataFrame({"score": score, "n_blocks": has.sum(axis=1)}, samples)


def _in_block(pattern: Pattern, block: str, scores: pd.DataFrame) -> pd.Series:
    members = [member for member in pattern.scoring if block in member.finding.blocks]
    signs = {member.finding.key: np.sign(member.similarity) for member in members}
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
