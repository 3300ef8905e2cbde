"""Run one shard of an analysis's resampling."""

from pathlib import Path
from typing import Any

from sparsomics.fitting.store import load, save
from sparsomics.validation.evidence import run_tasks
from sparsomics.workflow.steps.studies import log_reuse, open_study


def run(
    settings: dict[str, Any], cohort: Path, store: Path, fit: Path, shard: int, shards: int, output: Path
) -> None:
    if (study := open_study(settings, cohort, store).study) is None:
        return save({}, output)
    save(run_tasks(study, load(fit).final, shard, shards), output)
    log_reuse(study.store, "grid points of the outer folds")
