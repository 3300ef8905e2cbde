"""Join the shards of one analysis, or do its resampling if it has none. Save its tables and its model."""

from pathlib import Path
from typing import Any

from sparsomics.analysis.summary import summarise
from sparsomics.fitting.store import load, save
from sparsomics.results.tables import unfitted
from sparsomics.validation.evidence import run_tasks
from sparsomics.workflow.steps.studies import open_study


def run(
    settings: dict[str, Any],
    cohort: Path,
    fit: Path,
    parts: list[Path],
    output: Path,
    store: Path | None = None,
) -> None:
    spec, data, study = open_study(settings, cohort, store)
    if study is None:
        return save((unfitted(len(data.samples)), None), output)
    fitted = load(fit)
    shards = map(load, parts) if parts else [run_tasks(study, fitted.final, 0, 1)]
    finished = {name: part for shard in shards for name, part in shard.items()}
    save(summarise(spec, data, study, fitted, finished), output)
