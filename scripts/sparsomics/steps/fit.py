"""Tune one analysis, then make its reported fit."""

from pathlib import Path
from typing import Any

from sparsomics.steps.studies import log_reuse, open_study
from sparsomics.validation.fitting import fit_study
from sparsomics.validation.store import save
from sparsomics.validation.tuning import tune


def run(settings: dict[str, Any], cohort: Path, store: Path, output: Path) -> None:
    if (study := open_study(settings, cohort, store).study) is None:
        return save(None, output)
    tuning = tune(study)
    log_reuse(study.store)
    save((tuning, fit_study(study, tuning.values)), output)
