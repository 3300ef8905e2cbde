"""The forms in which an estimator takes `feature_groups` and `graph`."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sparsomics.cohort import structure
from sparsomics.cohort.structure import FeatureStructure, Namings
from sparsomics.errors import InputError
from sparsomics.fitting.build import Matched

_CHROMOSOME = re.compile(r"(?i)chr(om(osome)?)?([_ .]name)?|seqnames")


class UnmatchedNamesWarning(UserWarning):
    """Some names in `feature_groups` or `graph` match no feature."""


def for_each_block(name: str, argument: Any, blocks: Sequence[str]) -> dict[str, Any]:
    """Several blocks take a tuple with an entry for each, or a mapping by their names."""
    if isinstance(argument, Mapping) and argument and argument.keys() <= set(blocks):
        return {block: argument.get(block) for block in blocks}
    if argument is None or len(blocks) == 1:
        return dict.fromkeys(blocks, argument)
    if isinstance(argument, list | tuple) and len(argument) == len(blocks):
        return dict(zip(blocks, argument, strict=True))
    raise InputError(
        f"{name} needs an entry for each of the blocks {', '.join(blocks)}: a tuple such as (..., None), "
        "or a mapping by their names."
    )


def with_structure(data: Matched, feature_groups: Any, graph: Any) -> Matched:
    names = [block.name for block in data.blocks]
    groups, graphs = (
        for_each_block("feature_groups", feature_groups, names),
        for_each_block("graph", graph, names),
    )
    blocks = [
        replace(block, structure=_feature_structure(groups[block.name], graphs[block.name], block.features))
        for block in data.blocks
    ]
    return replace(data, blocks=blocks)


def _feature_structure(groups: Any, graph: Any, features: Sequence[Any]) -> FeatureStructure:
    """Features go by their names or, if those are not numbers, by their positions from 0."""
    if groups is None and graph is None:
        return FeatureStructure()
    is_numbered = any(isinstance(feature, int) for feature in features[:1])
    namings = [features] if is_numbered else [features, range(len(features))]
    known = FeatureStructure(
        **({} if groups is None else _groups(groups, namings)),
        **({} if graph is None else _graph(graph, namings)),
    )
    for note in known.notes():
        warnings.warn(note, UnmatchedNamesWarning, stacklevel=2)
    return known


def _groups(given: Any, namings: Namings) -> dict[str, np.ndarray]:
    if isinstance(given, str | PathLike):
        from sparsomics.cohort.structure_files import groups_of_file  # loads the readers

        return groups_of_file(fspath(given), namings)
    if isinstance(given, Mapping | pd.Series):
        sets: dict[Any, list[Any]] = {}
        for key, value in given.items():
            if pd.api.types.is_list_like(value):
                sets[key] = list(value)
            elif not pd.isna(value) and value != "":
                sets.setdefault(value, []).append(key)
        return structure.groups_of_sets(sets, namings)
    if (labels := np.asarray(given, object)).shape != (len(namings[0]),):
        raise InputError(
            f"feature_groups has the shape {labels.shape}, for {len(namings[0]):,} features. Give a label "
            "for each feature, or a mapping of each group's name to its features."
        )
    return structure.groups_of_labels(labels.tolist())


def _graph(given: Any, namings: Namings) -> dict[str, np.ndarray]:
    from sparsomics.cohort.structure_files import graph_of_file, graph_of_table  # loads the readers

    if isinstance(given, str | PathLike):
        return graph_of_file(fspath(given), namings)
    width = len(namings[0])
    shape = () if isinstance(given, pd.DataFrame) else np.shape(given)
    if sparse.issparse(given) or shape == (width, width) or shape[1:] > (3,):
        if shape != (width, width):
            raise InputError(f"graph is a matrix of shape {shape}, for {width:,} features. Make them agree.")
        cells = sparse.coo_array(given, dtype=np.float64)
        return structure.graph_of_pairs(np.array(cells.coords), cells.data)
    table = pd.DataFrame(given)
    if isinstance(given, pd.DataFrame) and table.shape[1] > 2 and set(table.index) == set(table.columns):
        cells = sparse.coo_array(table.to_numpy(np.float64))
        ends = table.index[cells.row].tolist(), table.columns[cells.col].tolist()
        return structure.graph_of_names(*ends, cells.data, namings)
    if table.shape[1] >= 2 and _CHROMOSOME.fullmatch(str(table.columns[0])):
        names = max(namings, key=lambda names: table.index.isin(names).sum())
        if not (table.index.is_unique and table.index.isin(names).any()):
            raise InputError(f"graph must be indexed by feature, such as {names[0]!r}, with a row for each.")
        return structure.graph_of_genome(*table.iloc[:, :2].reindex(names).to_numpy(object).T.tolist())
    return graph_of_table(table.columns.tolist(), [column.tolist() for _, column in table.items()], namings)
