"""Join the shards of one analysis into its tables and its model."""

from pathlib import Path
from typing import Any

from sparsomics.analysis.summary import summarise
from sparsomics.fitting.store import load, save
from sparsomics.results.tables import unfitted
from sparsomics.workflow.steps.studies import open_study


def run(settings: dict[str, Any], cohort: Path, fit: Path, parts: list[Path], output: Path) -> None:
    spec, data, study = open_study(settings, cohort)
    if study is None:
        return save((unfitted(len(data.samples)), None), output)
    finished = {name: part for path in parts for name, part in load(path).items()}
    save(summarise(spec, data, study, load(fit), finished), output)
