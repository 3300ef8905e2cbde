"""Tune one analysis, then make its reported fit."""

from pathlib import Path
from typing import Any

from sparsomics.fitting.dispatch import fit_study
from sparsomics.fitting.store import save
from sparsomics.model_selection.tuning import tune
from sparsomics.workflow.steps.studies import log_reuse, open_study


def run(settings: dict[str, Any], cohort: Path, store: Path, output: Path) -> None:
    if (study := open_study(settings, cohort, store).study) is None:
        return save(None, output)
    tuning = tune(study)
    log_reuse(study.store)
    save((tuning, fit_study(study, tuning.values)), output)
