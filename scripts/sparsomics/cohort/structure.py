"""What is known of a block's features beforehand: their groups, and a graph or their places in the genome.

Names are matched to the features here, once. Every fitting job loads this module, so it needs only NumPy.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from sparsomics.defaults import MISSING_CELLS
from sparsomics.io.problems import ReadError, some

# Ways to name the features, such as their ids and a column of gene symbols. Each has a name for every one.
Namings = Sequence[Sequence[Any]]
_nothing = partial(np.empty, 0, int)


@dataclass(frozen=True)
class FeatureStructure:
    """Plain arrays, which are empty where a block has no such structure."""

    group_names: np.ndarray = field(default_factory=_nothing)
    memberships: np.ndarray = field(default_factory=_nothing)  # (2, memberships): a group and a feature
    edges: np.ndarray = field(default_factory=_nothing)  # (2, edges): two features, each pair once
    edge_weights: np.ndarray = field(default_factory=_nothing)
    chromosome_names: np.ndarray = field(default_factory=_nothing)
    chromosome: np.ndarray = field(default_factory=_nothing)  # (features,) an index into the names, or −1
    position: np.ndarray = field(default_factory=_nothing)
    # The names that match no feature.
    unmatched_in_groups: np.ndarray = field(default_factory=_nothing)
    unmatched_in_graph: np.ndarray = field(default_factory=_nothing)

    def coverage(self) -> dict[str, tuple[int, list[str]]]:
        """For `feature_groups` and `graph`, if given: the features covered, and the unmatched names."""
        in_graph = np.union1d(self.edges, np.flatnonzero(self.chromosome >= 0))
        found = {
            "feature_groups": (len(np.unique(self.memberships[1:])), self.unmatched_in_groups.tolist()),
            "graph": (len(in_graph), self.unmatched_in_graph.tolist()),
        }
        return {source: counts for source, counts in found.items() if counts[0]}

    def notes(self) -> list[str]:
        return [
            f"{len(names):,} of the names in `{source}` match no feature and are left out: {some(names)}."
            for source, (_, names) in self.coverage().items()
            if names
        ]


def groups_of_sets(sets: Mapping[Any, Collection[Any]], namings: Namings) -> dict[str, np.ndarray]:
    """Fields of a FeatureStructure. A set with no feature is left out."""
    named, unmatched = _match(
        {name for members in sets.values() for name in members}, namings, "feature_groups"
    )
    matched = {
        str(group): {at for name in members for at in named.get(name, ())} for group, members in sets.items()
    }
    found = {group: sorted(members) for group, members in sorted(matched.items()) if members}
    group = np.repeat(np.arange(len(found)), [len(members) for members in found.values()])
    return {
        "group_names": np.array(list(found)),
        "memberships": np.array([group, np.concatenate(list(found.values()))]),
        "unmatched_in_groups": unmatched,
    }


def groups_of_labels(labels: Sequence[Any]) -> dict[str, np.ndarray]:
    """From a label for each feature. A missing one leaves the feature in no group."""
    sets: dict[str, list[int]] = {}
    for feature, label in enumerate(map(_label, labels)):
        if label:
            sets.setdefault(label, []).append(feature)
    if not sets:
        raise ReadError("`feature_groups` has no label for any feature. Check its values.")
    return groups_of_sets(sets, [range(len(labels))])


def graph_of_names(
    first: Sequence[Any], second: Sequence[Any], weights: np.ndarray, namings: Namings
) -> dict[str, np.ndarray]:
    """Fields of a FeatureStructure. An edge between two names joins every feature of each."""
    named, unmatched = _match({*first, *second}, namings, "graph")
    number = {name: at for at, name in enumerate(named)}
    ends = np.array([[number.get(name, -1) for name in names] for names in (first, second)])
    known = (ends >= 0).all(axis=0)
    ends, weights = ends[:, known], weights[known]
    sizes, features = np.array([len(at) for at in named.values()]), np.concatenate(list(named.values()))
    starts, copies = np.cumsum(sizes) - sizes, sizes[ends].prod(axis=0)
    edge = np.repeat(np.arange(len(copies)), copies)
    within = np.divmod(np.arange(len(edge)) - (np.cumsum(copies) - copies)[edge], sizes[ends[1, edge]])
    pairs = features[starts[ends[:, edge]] + within]
    return graph_of_pairs(pairs, weights[edge]) | {"unmatched_in_graph": unmatched}


def graph_of_pairs(pairs: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """From (2, edges) features. Edges have no direction, and one that is listed again counts once."""
    if not np.isfinite(weights).all():
        raise ReadError("`graph` has an edge whose weight is missing or infinite. Give each a number.")
    is_edge = (pairs[0] != pairs[1]) & (weights != 0)
    if not is_edge.any():
        raise ReadError("`graph` has no edge between two of the block's features. Check its names.")
    pairs, weights = np.sort(pairs[:, is_edge].astype(np.int64), axis=0), weights[is_edge]
    _, first, edge = np.unique(
        pairs[0] * (pairs.max() + 1) + pairs[1], return_index=True, return_inverse=True
    )
    means = np.bincount(edge, weights / np.abs(weights).max()) / np.bincount(edge)
    return {"edges": pairs[:, first], "edge_weights": means}


def graph_of_genome(chromosomes: Sequence[Any], positions: Sequence[Any]) -> dict[str, np.ndarray]:
    """Fields of a FeatureStructure. A feature that lacks either has no neighbours."""
    labels, places = list(map(_label, chromosomes)), np.array(list(map(_position, positions)))
    labels = [label if np.isfinite(place) else "" for label, place in zip(labels, places, strict=True)]
    names = sorted(set(labels) - {""}, key=_natural_order)
    if len(names) == np.count_nonzero(labels):
        raise ReadError(
            "`graph` puts no two features on one chromosome. Give the chromosome first, then the position."
        )
    number = {name: at for at, name in enumerate(names)}
    chromosome = np.array([number.get(label, -1) for label in labels])
    return {"chromosome_names": np.array(names), "chromosome": chromosome, "position": np.nan_to_num(places)}


def _match(wanted: set[Any], namings: Namings, source: str) -> tuple[dict[Any, list[int]], np.ndarray]:
    """The features of each name, under the naming that knows most of them, and the names that have none."""
    wanted = wanted - {""}
    named: dict[Any, list[int]] = {}
    for feature, name in enumerate(max(namings, key=lambda names: len(wanted.intersection(names)))):
        if name in wanted:
            named.setdefault(name, []).append(feature)
    unmatched = sorted(map(str, wanted - named.keys()))
    if not named:
        raise ReadError(
            f"No name in `{source}` matches a feature. It has {some(unmatched) or 'no names'}, and the block "
            f"has {some(list(map(str, namings[0])))}. Use the same kind of name in both."
        )
    return named, np.array(unmatched, str)


def _label(value: Any) -> str:
    text = str(value).strip()
    return "" if text.lower() in MISSING_CELLS or value is None else re.sub(r"^(\d+)\.0$", r"\1", text)


def _position(value: Any) -> float:
    try:
        return float(_label(value) or "nan")
    except ValueError:
        raise ReadError(
            f"`graph` has the position {value!r}. Give the chromosome first, then the position as a number."
        ) from None


def _natural_order(name: str) -> list[Any]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", name))]
