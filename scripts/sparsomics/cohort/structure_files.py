"""A block's `feature_groups` and `graph`, from files or from its annotation."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sparsomics.cohort import structure
from sparsomics.cohort.structure import FeatureStructure, Namings
from sparsomics.config.structure import is_gmt
from sparsomics.io.file import File
from sparsomics.io.gene_sets import read_gmt
from sparsomics.io.options import BlockOptions, TableOptions
from sparsomics.io.problems import ReadError, concerning, find_column
from sparsomics.io.sources import expand

_WEIGHT = re.compile(r"(?i)(\w+[_ .])?(weight|score|sign|confidence)")
_IDS = re.compile(r"(?i)entrez|ncbi|ids?$")


def read_structure(
    options: BlockOptions, features: Sequence[str], annotation: Mapping[str, Sequence[str]]
) -> FeatureStructure:
    def column(name: str, key: str) -> Sequence[str]:
        return list(annotation.values())[find_column(list(annotation), name, key)]

    if not (options.feature_groups or options.graph):
        return FeatureStructure()
    namings = [features, *(cells for heading, cells in annotation.items() if _holds_names(heading, cells))]
    fields: dict[str, np.ndarray] = {}
    if is_gmt(groups := options.feature_groups):
        fields |= groups_of_file(str(groups), namings)
    elif groups:
        fields |= structure.groups_of_labels(column(groups, "feature_groups"))
    if isinstance(graph := options.graph, str):
        fields |= graph_of_file(graph, namings)
    elif graph:
        fields |= structure.graph_of_genome(*(column(name, "graph") for name in graph))
    return FeatureStructure(**fields)


def _holds_names(heading: str, cells: Sequence[str]) -> bool:
    """Lengths, positions and chromosomes would match the numbers of Entrez genes by chance."""
    return bool(_IDS.search(heading)) or 2 * sum(map(str.isdigit, cells)) <= sum(map(bool, cells))


def groups_of_file(path: str | Path, namings: Namings) -> dict[str, np.ndarray]:
    sets = read_gmt([path])
    uses = Counter(name for _, name in sets)
    named = {
        name if uses[name] == 1 else f"{name} ({file})": members for (file, name), members in sets.items()
    }
    return structure.groups_of_sets(named, namings)


def graph_of_file(path: str | Path, namings: Namings) -> dict[str, np.ndarray]:
    with concerning(path):
        if len(files := expand(path)) > 1:
            raise ReadError(f"`graph` names {len(files)} files. Give one table of edges.")
        headings, cells = File(files[0], TableOptions(path)).table.read_columns()
        headings = [heading.strip() for heading in headings]
        columns = [[cell.strip() for cell in column] for column in cells]
        # With no header, the first line is an edge.
        if any(set(headings[:2]).intersection(names) for names in namings):
            columns = [[heading, *column] for heading, column in zip(headings, columns, strict=True)]
        return graph_of_table(headings, columns, namings)


def graph_of_table(
    headings: Sequence[Any], columns: Sequence[Sequence[Any]], namings: Namings
) -> dict[str, np.ndarray]:
    """The first two columns name the ends. A column named as a weight, or a third and last, weighs them."""
    if len(columns) < 2:
        raise ReadError("`graph` has one column. A table of edges has two, each with a feature's name.")
    named = [at for at, heading in enumerate(headings) if at > 1 and _WEIGHT.fullmatch(str(heading))]
    weights = np.ones(len(columns[0]))
    if named or len(columns) == 3:
        try:
            weights = np.array(columns[named[-1] if named else 2], float)
        except (TypeError, ValueError) as error:
            # A third column of words says what kind each edge is.
            if named or any(re.match(r"-?\d", str(cell)) for cell in columns[2]):
                raise ReadError(f"`graph` has a weight that is not a number ({error}). Correct it.") from None
    return structure.graph_of_names(columns[0], columns[1], weights, namings)
