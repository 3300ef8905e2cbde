"""Open an analysis of the prepared cohort, for the steps that fit it."""

import json
import logging
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sparsomics import defaults
from sparsomics.cohort.prepared import load_block, load_design, load_manifest
from sparsomics.config.spec import AnalysisSpec
from sparsomics.fitting.build import Matched, build_study, match
from sparsomics.fitting.store import Store
from sparsomics.fitting.study import Study
from sparsomics.workflow.fingerprints import data_digests

# These never change a finished fit, or are part of its own key.
_OUTSIDE_SCOPE = ("id", "main_id", "variant", "grid", "components", "validation", "rotation")


class Opened(NamedTuple):
    spec: AnalysisSpec
    data: Matched
    study: Study | None  # None if the samples are too few to fit


def open_study(settings: dict[str, Any], cohort: Path, store: Path | None = None) -> Opened:
    spec = AnalysisSpec.from_json(settings)
    data = match(spec, [load_block(cohort, name) for name in spec.blocks], partial(load_design, cohort))
    if len(data.samples) < defaults.MIN_SAMPLES:
        return Opened(spec, data, None)
    return Opened(spec, data, build_study(spec, data, Store(store, _scope(settings, cohort))))


def log_reuse(store: Store, what: str = "grid points") -> None:
    logging.getLogger(__name__).info("%s: %d fitted, %d reused", what, store.fitted, store.reused)


def _scope(settings: dict[str, Any], cohort: Path) -> str:
    data = data_digests(load_manifest(cohort), settings)
    return json.dumps(
        [data, {key: value for key, value in settings.items() if key not in _OUTSIDE_SCOPE}], sort_keys=True
    )
