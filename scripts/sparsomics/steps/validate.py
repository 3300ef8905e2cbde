"""Run one shard of an analysis's resampling."""

from pathlib import Path
from typing import Any

from sparsomics.steps.studies import log_reuse, open_study
from sparsomics.validation.evidence import gather
from sparsomics.validation.store import load, save


def run(
    settings: dict[str, Any], cohort: Path, store: Path, fit: Path, shard: int, shards: int, output: Path
) -> None:
    if (study := open_study(settings, cohort, store).study) is None:
        return save({}, output)
    _, reported = load(fit)
    save(gather(study, reported, shard, shards), output)
    log_reuse(study.store, "grid points of the outer folds")
