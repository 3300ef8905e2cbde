"""Which sets of GMT files gather at the top of a component's ranking of all the features."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sparsomics.io.gene_sets import Sets
from sparsomics.results.analysis import Tables
from sparsomics.results.schema import stacked

_LISTED_P = 0.05


def enrich(
    tables: Mapping[str, pd.DataFrame],
    features: Mapping[str, pd.DataFrame],
    sets: Sets,
    min_size: int = 1,
) -> Tables:
    """The tables `enrichment` and `enrichment_background` of one analysis.

    `features` has each block's annotation, indexed by all of its features. The background is those that the
    fit could select. Features that share a name, such as the probes of a gene, count once, with their mean
    correlation. Benjamini and Hochberg's adjustment runs over the sets of one block and component.
    """
    ranked, left_out = tables["features"], tables["left_out"]
    members = frozenset().union(*sets.values())
    results, backgrounds = [], []
    for block, annotation in features.items():
        unused = left_out.loc[(left_out["block"] == block) & (left_out["axis"] == "feature"), "name"]
        names = _names(annotation.drop(unused), members)
        background = frozenset(names)
        tested = {key: inside for key, given in sets.items() if len(inside := given & background) >= min_size}
        backgrounds.append((block, names.name, len(background), len(background & members), len(tested)))
        for component, rows in ranked[ranked["block"] == block].groupby("component") if tested else []:
            by_name = rows.groupby(names[rows["feature"]].to_numpy())
            feature_p = by_name["p_value"].min() * by_name.size()
            found = _test(
                by_name["correlation"].mean(), feature_p.to_numpy(), by_name["associated"].any(), tested
            )
            results.append(found.assign(block=block, component=component))
    return {
        "enrichment": stacked("enrichment", results),
        "enrichment_background": pd.DataFrame(
            backgrounds, columns=["block", "matched_by", "n_background", "n_in_any_set", "n_sets"]
        ),
    }


def _names(annotation: pd.DataFrame, members: frozenset[str]) -> pd.Series:
    """The ids, or the annotation column, that the sets know best. A blank cell keeps its feature's id."""
    ids = annotation.index.to_series(name="feature")
    columns = [ids, *(cells.where(cells.notna() & (cells != ""), ids) for _, cells in annotation.items())]
    return max(columns, key=lambda column: len(members.intersection(column)))


def _test(
    correlation: pd.Series, feature_p: np.ndarray, is_associated: pd.Series, sets: Sets
) -> pd.DataFrame:
    """Van der Waerden's rank test, twice: that a set's correlations lean one way, and that they are large.

    Members that vary together rank together by chance, so a set also needs Simes's test of `own_p`.
    Lists the sets that are significant alone or have an associated feature. All count in the adjustment.
    """
    from scipy import sparse, stats  # a second to import, and most runs have no sets

    places = [correlation.index.get_indexer(list(names)) for names in sets.values()]
    n_in_set, n_background = np.array([len(members) for members in places]), len(correlation)
    members = sparse.csr_array(
        (np.ones(n_in_set.sum()), np.concatenate(places), np.cumsum([0, *n_in_set])),
        (len(sets), n_background),
    )
    scores = stats.norm.ppf(stats.rankdata([correlation, correlation.abs()], axis=1) / (n_background + 1))
    spread = np.sqrt(n_in_set * (n_background - n_in_set) / max(n_background - 1, 1))
    lean, size = (members @ stats.zscore(scores, axis=1).T).T / np.where(spread > 0, spread, np.inf)
    one_way, both_ways = np.nan_to_num([2 * stats.norm.sf(np.abs(lean)), stats.norm.sf(size)], nan=1)
    simes = [
        np.min(np.sort(feature_p[in_set]) * len(in_set) / np.arange(1, len(in_set) + 1)) for in_set in places
    ]
    p_values = np.maximum(2 * np.minimum(one_way, both_ways), simes).clip(max=1)
    strongest_first = correlation[is_associated].abs().sort_values(ascending=False, kind="stable").index
    n_overlap = members @ is_associated.to_numpy(np.int64)
    table = pd.DataFrame(list(sets), columns=["file", "set"]).assign(
        direction=np.select([both_ways < one_way, lean > 0], ["both", "up"], "down"),
        n_overlap=n_overlap.astype(np.int64),
        n_in_set=n_in_set,
        n_background=n_background,
        fold_enrichment=n_overlap / n_in_set / (is_associated.mean() or np.nan),
        p_value=p_values,
        fdr=stats.false_discovery_control(p_values),
        features=[", ".join(filter(names.__contains__, strongest_first)) for names in sets.values()],
    )
    return table[(n_overlap > 0) | (p_values <= _LISTED_P)].sort_values(["p_value", "set"], kind="stable")
