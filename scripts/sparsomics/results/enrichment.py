"""Over-representation of each component's stable features in the sets of GMT files."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sparsomics.io.gene_sets import Sets
from sparsomics.results.analysis import Tables

_COLUMNS = ["block", "component", "file", "set", "n_overlap", "n_stable", "n_in_set", "n_background"]
_STATISTICS = ["fold_enrichment", "p_value", "fdr", "features"]


def enrich(
    tables: Mapping[str, pd.DataFrame],
    features: Mapping[str, pd.DataFrame],
    sets: Sets,
    min_size: int = 1,
) -> Tables:
    """The tables `enrichment` and `enrichment_background` of one analysis.

    `features` has each block's annotation, indexed by all of its features. The background is those that the
    fit could select. Features that share a name, such as the probes of a gene, count once. The test is
    hypergeometric, with Benjamini and Hochberg's adjustment over the sets of one block and component.
    """
    weights, left_out = tables["weights"], tables["left_out"]
    members = frozenset().union(*sets.values())
    results, backgrounds = [], []
    for block, annotation in features.items():
        unused = left_out.loc[(left_out["block"] == block) & (left_out["axis"] == "feature"), "name"]
        names = _names(annotation.drop(unused), members)
        background = frozenset(names)
        tested = {key: inside for key, own in sets.items() if len(inside := own & background) >= min_size}
        backgrounds.append((block, names.name, len(background), len(background & members), len(tested)))
        stable = weights[(weights["block"] == block) & weights["stable"]]
        for component, own in stable.groupby("component") if tested else []:
            found = _test(frozenset(names[own["feature"]]), tested, len(background))
            results.append(found.assign(block=block, component=component))
    table = pd.concat(results, ignore_index=True) if results else pd.DataFrame()
    return {
        "enrichment": table.reindex(columns=_COLUMNS + _STATISTICS),
        "enrichment_background": pd.DataFrame(
            backgrounds, columns=["block", "matched_by", "n_background", "n_in_any_set", "n_sets"]
        ),
    }


def _names(annotation: pd.DataFrame, members: frozenset[str]) -> pd.Series:
    """The ids, or the annotation column, that the sets know best. A blank cell keeps its feature's id."""
    ids = annotation.index.to_series(name="feature")
    columns = [ids, *(own.where(own.notna() & (own != ""), ids) for _, own in annotation.items())]
    return max(columns, key=lambda own: len(members.intersection(own)))


def _test(stable: frozenset[str], sets: Sets, n_background: int) -> pd.DataFrame:
    """The sets that hold a stable feature, the most significant first. The others count in the adjustment."""
    from scipy import stats  # a second to import, and most runs have no sets

    overlaps = [stable & own for own in sets.values()]
    n_overlap, n_in_set = (np.array([len(own) for own in group]) for group in (overlaps, sets.values()))
    p_values, hit = np.ones(len(sets)), n_overlap > 0
    tails = stats.hypergeom.sf(n_overlap[hit] - 1, n_background, n_in_set[hit], len(stable))
    p_values[hit] = tails.clip(0, 1)
    table = pd.DataFrame(list(sets), columns=["file", "set"]).assign(
        n_overlap=n_overlap,
        n_stable=len(stable),
        n_in_set=n_in_set,
        n_background=n_background,
        fold_enrichment=n_overlap / len(stable) * n_background / n_in_set,
        p_value=p_values,
        fdr=stats.false_discovery_control(p_values),
        features=[", ".join(sorted(own)) for own in overlaps],
    )
    return table[hit].sort_values(["p_value", "set"], kind="stable")
