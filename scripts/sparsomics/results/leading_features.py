"""The leading selected features as they are in the data: the tables behind the circle, network and heatmap.

All come from the samples that chose those features, so they describe the fit and do not test it.
"""

from itertools import combinations

import numpy as np
import pandas as pd

from sparsomics.results.analysis import Analysis, Tables
from sparsomics.solvers.alignment import centred_unit_rows

# Features of each block and component, by weight.
MOST_CORRELATED = 50
MOST_LINKED = 10
MOST_VALUES = 20
# Totals, so that many blocks or components do not multiply them.
_LINKED_IN_A_COMPONENT = 40
_VALUES_IN_ALL = 120
MOST_SAMPLES = 200


def pattern_tables(analysis: Analysis) -> Tables:
    n_blocks, n_components = len(analysis.blocks), len(analysis.components)
    n_linked = int(np.clip(_LINKED_IN_A_COMPONENT // n_blocks, 1, MOST_LINKED))
    n_valued = int(np.clip(_VALUES_IN_ALL // (n_blocks * n_components), 1, MOST_VALUES))
    rows = _spread_samples(analysis.fit.scores[0, 0])
    correlations, values, linked = [], [], []
    for b, block in enumerate(analysis.blocks):
        leading = [analysis.heaviest(b, k, MOST_CORRELATED) for k in range(n_components)]
        columns = np.unique(np.concatenate(leading))
        names, data = analysis.features[b][columns], analysis.preprocessed(b, columns)
        directions = centred_unit_rows(data.T)
        by_component = centred_unit_rows(analysis.fit.scores[:, b]) @ directions.T
        correlations.append(_long(block, names, "component", analysis.components, correlation=by_component))

        places = [np.searchsorted(columns, chosen) for chosen in leading]
        linked.append([(names[chosen[:n_linked]], directions[chosen[:n_linked]]) for chosen in places])
        shown = np.unique(np.concatenate([chosen[:n_valued] for chosen in places]))
        standard = directions[shown][:, rows].T * np.sqrt(len(data) - 1)
        samples = np.array(analysis.samples, object)[rows]
        values.append(_long(block, names[shown], "sample", samples, value=standard.round(4)))

    tables = {
        "feature_correlations": pd.concat(correlations, ignore_index=True),
        "feature_values": pd.concat(values, ignore_index=True),
    }
    if n_blocks > 1:
        links = [
            _links(k + 1, analysis.blocks[a], *linked[a][k], analysis.blocks[b], *linked[b][k])
            for k in range(n_components)
            for a, b in combinations(range(n_blocks), 2)
        ]
        tables["feature_links"] = pd.concat(links, ignore_index=True)
    return tables


def _spread_samples(score: np.ndarray) -> np.ndarray:
    """All samples or, of a large cohort, some at even steps along a score."""
    steps = np.linspace(0, len(score) - 1, min(len(score), MOST_SAMPLES)).round().astype(int)
    return np.sort(np.argsort(score.round(9), kind="stable")[steps])


def _long(block: str, features: np.ndarray, key: str, keys: np.ndarray, **matrix: np.ndarray) -> pd.DataFrame:
    """From a (keys, features) matrix, named as its column will be."""
    cells = {"block": block, "feature": np.tile(features, len(keys)), key: np.repeat(keys, len(features))}
    return pd.DataFrame(cells | {name: values.ravel() for name, values in matrix.items()})


def _links(
    component: int,
    block: str,
    features: np.ndarray,
    directions: np.ndarray,
    other_block: str,
    others: np.ndarray,
    other_directions: np.ndarray,
) -> pd.DataFrame:
    table = _long(block, features, "other_feature", others, correlation=other_directions @ directions.T)
    table.insert(0, "component", component)
    table.insert(3, "other_block", other_block)
    return table
