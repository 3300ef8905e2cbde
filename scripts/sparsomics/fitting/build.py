"""From a specification and named blocks to the study. The estimators and the workflow both come this way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import compress
from typing import Any

import numpy as np

from sparsomics import defaults
from sparsomics.cohort.prepared import PreparedBlock, shared_samples
from sparsomics.config.spec import AnalysisSpec
from sparsomics.design.samples import make_design
from sparsomics.errors import InputError
from sparsomics.fitting.linking import linked
from sparsomics.fitting.store import Store
from sparsomics.fitting.study import Study
from sparsomics.outcomes.kinds import is_known, outcome_of
from sparsomics.solvers.method import Method, all_linked
from sparsomics.solvers.operators.block import Preprocessing, Source, within_range
from sparsomics.solvers.penalties.registry import SPARSITIES

# Given samples, their "subject", "covariates" and "outcome", as `prepared.load_design` returns them.
DesignColumns = Callable[[Sequence[Any]], Mapping[str, Any]]


@dataclass(frozen=True)
class Matched:
    """The data of one analysis: its samples, and where each block and the design have them."""

    blocks: Sequence[PreparedBlock]
    samples: list[Any]
    rows: list[np.ndarray]  # for each block
    design: Mapping[str, Any]
    splitter: Any = None  # of scikit-learn's kind, over `samples`


def match(spec: AnalysisSpec, blocks: Sequence[PreparedBlock], design_of: DesignColumns) -> Matched:
    """The samples that have every block, and any outcome."""
    samples, rows = shared_samples(blocks)
    design = design_of(samples)
    if spec.model != "outcome" or (known := is_known(design["outcome"])).all():
        return Matched(blocks, samples, rows, design)
    if known.sum() < defaults.MIN_SAMPLES <= len(samples):
        raise InputError(
            f"The outcome {spec.design['outcome']!r} is known for {known.sum()} samples that have every "
            "block. Fill it in."
        )
    samples = list(compress(samples, known))
    return Matched(blocks, samples, [block_rows[known] for block_rows in rows], design_of(samples))


def build_study(
    spec: AnalysisSpec, data: Matched, store: Store | None = None, *, will_split: bool = True
) -> Study:
    """Without `will_split`, the outcome's classes need not be large enough for folds."""
    sources = [
        _source(block, rows, spec.preprocess[block.name])
        for block, rows in zip(data.blocks, data.rows, strict=True)
    ]
    design = make_design(len(data.samples), data.design["subject"], data.design["covariates"])
    study = Study(
        sources,
        replace(design, splitter=data.splitter),
        _method(spec),
        [(spec.grid or {}).get(name) for name in spec.blocks],
        spec.components,
        spec.validation,
        spec.seed,
        store or Store(),
    )
    outcome = None
    if spec.model == "outcome":
        outcome = outcome_of(spec.design["outcome"], data.design["outcome"])
        outcome.check(study.design.units if will_split else None)
        for block, source in zip(data.blocks, sources, strict=True):
            outcome.refuse_copy(block.name, block.features, source)
    if spec.model in ("joint", "outcome"):
        study = linked(study, spec.blocks, spec.links, spec.weighting, outcome)
    return replace(study, sources=within_range(study.sources))


def _source(block: PreparedBlock, rows: np.ndarray, settings: Mapping[str, Any]) -> Source:
    if block.standardised:
        settings = {**settings, "top_variance": None}
    offsets = None if block.row_offsets is None else block.row_offsets[rows]
    is_whole = np.array_equal(rows, np.arange(len(block.samples)))
    return Source(block.values, Preprocessing(**settings, idf=block.idf), None if is_whole else rows, offsets)


def _method(spec: AnalysisSpec) -> Method:
    namesakes = {each.name: getattr(spec, each.name) for each in fields(Method) if hasattr(spec, each.name)}
    penalty = SPARSITIES[spec.penalty](spec.shrink, spec.nonnegative)
    return Method(**namesakes | {"links": all_linked(len(spec.blocks)), "penalty": penalty})
