"""From an analysis's settings and the prepared cohort to the study that the fitting steps share."""

import json
import logging
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from sparsomics import defaults
from sparsomics.cohort.prepared import PreparedBlock, load_block, load_design, load_manifest, shared_samples
from sparsomics.design.samples import make_design
from sparsomics.errors import InputError
from sparsomics.fitting.linking import linked
from sparsomics.fitting.store import Store
from sparsomics.fitting.study import Resampling, Study
from sparsomics.outcomes.outcome import Outcome, is_known
from sparsomics.solvers.method import Method, all_linked
from sparsomics.solvers.operators.block import Preprocessing, Source
from sparsomics.solvers.penalties import Penalty
from sparsomics.workflow.fingerprints import data_digests

_METHOD = ("deflation", "n_starts", "tol", "max_iter", "cca_ridge", "constraint", "ridge", "robust", "solver")
# These never change a finished fit, or are part of its own key.
_OUTSIDE_SCOPE = ("id", "main_id", "variant", "grid", "components", "validation")


@dataclass(frozen=True)
class Opened:
    blocks: list[PreparedBlock]
    samples: list[str]  # those that all the blocks have, and any outcome
    study: Study | None  # None if they are too few to fit


def open_study(settings: dict[str, Any], cohort: Path, store: Path | None = None) -> Opened:
    names = settings["blocks"]
    blocks = [load_block(cohort, name) for name in names]
    samples, rows = shared_samples(blocks)
    outcome = None
    if settings.get("model") == "outcome" and len(samples) >= defaults.MIN_SAMPLES:
        outcome, known = _outcome(settings["design"]["outcome"], load_design(cohort, samples)["outcome"])
        samples, rows = list(compress(samples, known)), [own[known] for own in rows]
    if len(samples) < defaults.MIN_SAMPLES:
        return Opened(blocks, samples, None)
    sources = []
    for block, own in zip(blocks, rows, strict=True):
        preprocessing = settings["preprocess"][block.name] | (
            {"top_variance": None} if block.standardised else {}
        )
        offsets = None if block.row_offsets is None else block.row_offsets[own]
        chosen = None if len(own) == len(block.samples) else own
        sources.append(Source(block.values, Preprocessing(**preprocessing, idf=block.idf), chosen, offsets))
    design = load_design(cohort, samples)
    penalty = Penalty(settings["penalty"], settings["shrink"], settings.get("nonnegative", False))
    study = Study(
        sources,
        make_design(len(samples), design["subject"], design["covariates"]),
        Method(all_linked(len(names)), penalty, **{key: settings[key] for key in _METHOD if key in settings}),
        [(settings["grid"] or {}).get(name) for name in names],
        settings["components"],
        Resampling(**settings["validation"]),
        settings["seed"],
        Store(store, _scope(settings, cohort)),
    )
    if outcome is not None:
        outcome.check(study.design.units)
        for block, source in zip(blocks, sources, strict=True):
            outcome.refuse_copy(block.name, block.features, source)
    if "links" in settings:
        study = linked(study, names, settings["links"], settings["weighting"], outcome)
    return Opened(blocks, samples, study)


def _outcome(name: str, column: Any) -> tuple[Outcome, np.ndarray]:
    """The outcome of the samples that have one, and which those are."""
    if (known := is_known(column)).sum() < defaults.MIN_SAMPLES:
        raise InputError(
            f"The outcome {name!r} is known for {known.sum()} samples that have every block. Fill it in."
        )
    return Outcome.of(name, np.array(list(compress(column, known)))), known


def log_reuse(store: Store, what: str = "grid points") -> None:
    logging.getLogger(__name__).info("%s: %d fitted, %d reused", what, store.fitted, store.reused)


def _scope(settings: dict[str, Any], cohort: Path) -> str:
    data = data_digests(load_manifest(cohort), settings)
    return json.dumps(
        [data, {key: own for key, own in settings.items() if key not in _OUTSIDE_SCOPE}], sort_keys=True
    )
