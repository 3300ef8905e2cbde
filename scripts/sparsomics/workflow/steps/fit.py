"""Tune one analysis, then make its reported fit."""

from pathlib import Path
from typing import Any

from sparsomics.analysis.fit import tune_and_fit
from sparsomics.fitting.store import save
from sparsomics.workflow.steps.studies import log_reuse, open_study


def run(settings: dict[str, Any], cohort: Path, store: Path, output: Path) -> None:
    if (study := open_study(settings, cohort, store).study) is None:
        return save(None, output)
    save(tune_and_fit(study), output)
    log_reuse(study.store)
