"""Join the shards of one analysis into its tables and its model."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.cohort.prepared import shared_samples
from sparsomics.fitting.store import load, save
from sparsomics.results.analysis import Analysis
from sparsomics.results.rotated import rotated_tables
from sparsomics.results.tables import tabulate, unfitted
from sparsomics.validation.evidence import summarise_validation
from sparsomics.workflow.steps.studies import open_study


def run(settings: dict[str, Any], cohort: Path, fit: Path, parts: list[Path], output: Path) -> None:
    opened = open_study(settings, cohort)
    if (study := opened.study) is None:
        return save((unfitted(len(opened.samples)), None), output)
    tuning, reported = load(fit)
    evidence = summarise_validation(
        study, reported, {name: part for path in parts for name, part in load(path).items()}
    )
    features = [np.array(block.features, object) for block in opened.blocks]
    analysis = Analysis(settings["blocks"], opened.samples, features, study, tuning, reported, evidence)
    tables = tabulate(analysis) | rotated_tables(analysis, settings.get("rotation"))
    shared, in_all = set(opened.samples), set(shared_samples(opened.blocks)[0])
    unmatched = [
        (block.name, "sample", name, "no outcome" if name in in_all else "not in every block")
        for block in opened.blocks
        for name in block.samples
        if name not in shared
    ]
    if unmatched:
        left_out = tables["left_out"]
        tables["left_out"] = pd.concat(
            [pd.DataFrame(unmatched, columns=left_out.columns), left_out], ignore_index=True
        )
    save((tables, analysis.model), output)
