"""The structured penalties of an analysis, from its settings and what is known of its blocks' features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.config.spec import AnalysisSpec
from sparsomics.config.structure import refuse_unmet_bound
from sparsomics.solvers.penalties.graph import Genome, Network, Smoothness
from sparsomics.solvers.penalties.groups import Groups
from sparsomics.solvers.penalties.panel import SharedFeatures
from sparsomics.solvers.penalties.registry import STRUCTURES
from sparsomics.solvers.penalties.structure import Structure


def structure_of(spec: AnalysisSpec, blocks: Sequence[PreparedBlock]) -> tuple[Structure, ...]:
    penalties: list[Structure] = []
    if spec.shared_features:
        strengths = np.full((spec.components, 1), float(spec.components))
        penalties.append(SharedFeatures(blocks=tuple(range(len(blocks))), candidates=list(strengths)))
    for name, kind in STRUCTURES.items():
        for b, block in enumerate(blocks):
            if grid := spec.strengths.get(name, {}).get(block.name):
                candidates = [np.array(values, np.float64) for values in grid]
                penalties.append(kind(blocks=(b,), candidates=candidates, **_known(kind, block)))
    for block in blocks:
        bounds = [
            bound for values in spec.strengths.get("max_weight", {}).get(block.name, []) for bound in values
        ]
        width = min(len(block.features), spec.preprocess[block.name]["top_variance"] or len(block.features))
        refuse_unmet_bound(bounds, width, f"the block {block.name!r} has")
    return tuple(penalties)


def _known(kind: type[Structure], block: PreparedBlock) -> dict[str, Any]:
    """What a kind of penalty needs to know of the block's features."""
    known, width = block.structure, len(block.features)
    if kind is Groups:
        ones, shape = np.ones(known.memberships.shape[1], np.float32), (len(known.group_names), width)
        members = sparse.csr_array((ones, tuple(known.memberships.astype(np.int32))), shape)
        return {"members": members, "names": tuple(known.group_names.tolist())}
    if kind is Smoothness and known.edges.size:
        ends = tuple(known.edges.astype(np.int32))
        upper = sparse.csr_array((known.edge_weights.astype(np.float32), ends), (width, width))
        return {"graph": Network(upper + upper.T)}
    if kind is Smoothness:
        return {"graph": Genome(known.chromosome, known.position)}
    return {}
