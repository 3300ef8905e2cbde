"""From a specification and named blocks to the study. The estimators and the workflow both come this way."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import compress
from typing import Any

import numpy as np

from sparsomics import defaults
from sparsomics.cohort.prepared import PreparedBlock, all_samples
from sparsomics.config.spec import AnalysisSpec, preprocessing_of
from sparsomics.design.samples import make_design
from sparsomics.errors import InputError
from sparsomics.fitting.linking import linked
from sparsomics.fitting.repeats import with_repeats_joined
from sparsomics.fitting.store import Store
from sparsomics.fitting.structure import structure_of
from sparsomics.fitting.study import Study
from sparsomics.outcomes.kinds import is_known, read_outcome
from sparsomics.solvers.method import Method, all_linked
from sparsomics.solvers.operators.block import Preprocessing, Source, within_range
from sparsomics.solvers.penalties.registry import SPARSITIES

# Given samples, their "subject", "covariates", "study" and "outcome", as `prepared.load_design` returns them.
DesignColumns = Callable[[Sequence[Any]], Mapping[str, Any]]
_EVEN_DEPTH = 1e-3  # as after rarefying


@dataclass(frozen=True)
class Matched:
    """The data of one analysis: its samples, and where each block and the design have them."""

    blocks: Sequence[PreparedBlock]
    samples: list[Any]
    rows: np.ndarray  # (blocks, samples); −1 where a sample lacks the block
    design: Mapping[str, Any]
    splitter: Any = None  # of scikit-learn's kind, over `samples`


def match(
    spec: AnalysisSpec,
    blocks: Sequence[PreparedBlock],
    design_of: DesignColumns,
    undescribed: Collection[Any] = (),
) -> Matched:
    """The samples that have any block or every block, as the specification says, and any outcome.

    One that lacks a block is left out too if it is `undescribed`: the design has nothing on it.
    """
    names, rows = all_samples(blocks)
    used = np.asarray((rows >= 0).all(axis=0))
    if spec.samples == "all" and not used.all():
        used |= (rows >= 0).any(axis=0) & np.array([name not in undescribed for name in names])
    samples, rows = list(compress(names, used)), rows[:, used]
    design = design_of(samples)
    if spec.model != "outcome" or (known := is_known(design)).all():
        return Matched(blocks, samples, rows, design)
    if known.sum() < defaults.MIN_SAMPLES <= len(samples):
        raise InputError(
            f"The outcome {spec.design['outcome']!r} is known for {known.sum()} of the samples. Fill it in."
        )
    samples = list(compress(samples, known))
    return Matched(blocks, samples, rows[:, known], design_of(samples))


def build_study(
    spec: AnalysisSpec, data: Matched, store: Store | None = None, *, will_split: bool = True
) -> Study:
    """Without `will_split`, classes need not be large enough for folds, and repeats do no harm."""
    subjects, covariates, studies = (data.design[role] for role in ("subject", "covariates", "study"))
    design = make_design(len(data.samples), subjects, covariates, studies, present=data.rows >= 0)
    if spec.robust and design.studies is not None:
        raise InputError("robust cannot be combined with studies. Give the study as a covariate instead.")
    sources = [
        _source(block, rows, spec.preprocess[block.name], design.studies)
        for block, rows in zip(data.blocks, data.rows, strict=True)
    ]
    if will_split:
        design = with_repeats_joined(design, sources)
    study = Study(
        sources,
        replace(design, splitter=data.splitter),
        _method(spec, data.blocks),
        [(spec.grid or {}).get(name) for name in spec.blocks],
        spec.components,
        spec.validation,
        spec.seed,
        store or Store(),
        panel_size=spec.panel_size,
        stops_early=spec.stops_early,
        chooses_search=spec.search == "auto"
        and spec.can_flatten
        and spec.n_starts != 1
        and len(data.samples) <= defaults.LARGE_COHORT,
        log_depths=_log_depths(data),
    )
    if spec.n_starts != 1:
        study = replace(study, method=replace(study.method, reordering=_by_content(sources)))
    outcome = None
    if spec.model == "outcome":
        outcome = read_outcome(spec.design, data.design)
        outcome.check(study.design.units if will_split else None)
        for block, source in zip(data.blocks, sources, strict=True):
            outcome.refuse_copy(block.name, block.features, source)
    if spec.model in ("joint", "outcome"):
        study = linked(study, spec.blocks, spec.links, spec.weighting, outcome)
    return replace(study, sources=within_range(study.sources))


def _source(
    block: PreparedBlock, rows: np.ndarray, settings: Mapping[str, Any], studies: np.ndarray | None
) -> Source:
    settings = preprocessing_of(settings, block.below_detection)
    if block.standardised:
        settings = {**settings, "top_variance": None}
    if studies is not None:
        settings = {**settings, "center": True}
    offsets = None if block.row_offsets is None else block.row_offsets[rows]
    is_whole = np.array_equal(rows, np.arange(len(block.samples)))
    return Source(
        block.values, Preprocessing(**settings, idf=block.idf), None if is_whole else rows, offsets, studies
    )


def _by_content(sources: Sequence[Source]) -> tuple[int, ...]:
    """The widest block first. The order of the updates can decide an optimum, so names must not set it."""
    widths = [source.n_features for source in sources]

    def rank(b: int) -> tuple[int, float]:
        matrix = sources[b].matrix
        values = matrix if isinstance(matrix, np.ndarray) else matrix.data
        return -widths[b], np.sum(values, where=np.isfinite(values)) if widths.count(widths[b]) > 1 else 0

    return tuple(sorted(range(len(sources)), key=rank))


def _log_depths(data: Matched) -> np.ndarray | None:
    """With the depths themselves, which raw counts follow, and which let the effect on log-counts bend."""
    terms = []
    for block, rows in zip(data.blocks, data.rows, strict=True):
        if block.depth is not None:
            logs = np.log1p(block.depth[rows])
            centred = (logs - logs[rows >= 0].mean()) * (rows >= 0)
            terms += [centred, np.exp(centred)] if centred.std() > _EVEN_DEPTH else []
    return np.column_stack(terms) if terms else None


def _method(spec: AnalysisSpec, blocks: Sequence[PreparedBlock]) -> Method:
    namesakes = {each.name: getattr(spec, each.name) for each in fields(Method) if hasattr(spec, each.name)}
    penalty = SPARSITIES[spec.penalty](spec.shrink, spec.nonnegative)
    links = all_linked(len(spec.blocks))
    namesakes |= {"links": links, "penalty": penalty, "structure": structure_of(spec, blocks)}
    return Method(**namesakes)
