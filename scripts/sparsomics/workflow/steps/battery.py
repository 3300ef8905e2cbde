"""Run the recovery battery at one size, and save its inputs, tables and figures."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsomics import __version__
from sparsomics.battery import figures as plots
from sparsomics.battery.cases import cases
from sparsomics.battery.scoring import estimates, score


def run(settings: dict[str, Any], output: Path) -> None:
    """`settings` gives features, components, starts and seed. All is saved beside `output`, their record."""
    folder = output.parent
    tables = _run_cases(settings, folder / "cases")
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.tsv", sep="\t", index=False, float_format="%.10g")
    figures = {
        "outcomes": plots.outcomes_figure(tables["recovery"], tables["conditioning"]),
        "dense_control": plots.dense_control_figure(tables["recovery"], tables["simplicity"]),
        "ladder": plots.ladder_figure(tables["traces"], tables["conditioning"]),
        "sampling": plots.sampling_figure(tables["recovery"], tables["conditioning"]),
    }
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png", dpi=120)
    versions = {"sparsomics": __version__, "numpy": np.__version__}
    output.write_text(json.dumps(settings | {"versions": versions}, indent=1))


def _run_cases(settings: dict[str, Any], folder: Path) -> dict[str, pd.DataFrame]:
    parts = defaultdict(list)
    seed = settings["seed"]
    # A tiny case loads the compiled kernels, which would otherwise count towards the first runs' times.
    list(estimates(next(cases(8, 2, oblique=True, seed=seed)), oblique=True, n_starts=2, seed=seed))
    for oblique in False, True:
        for case in cases(settings["features"], settings["components"], oblique=oblique, seed=seed):
            home = folder / case.name / ("oblique" if oblique else "orthogonal")
            home.mkdir(parents=True, exist_ok=True)
            matrices = {
                "true_pattern": case.pattern,
                "true_correlation": case.correlation,
                "loadings": case.loadings,
            }
            for method, estimate in estimates(case, oblique=oblique, n_starts=settings["starts"], seed=seed):
                key = {"case": case.name, "method": method, "oblique": oblique}
                for name, rows in score(case, estimate).items():
                    parts[name].append(rows.assign(**key)[[*key, *rows]])
                if estimate.rotation is not None:
                    matrices[f"transform {method}"] = estimate.rotation.transform
                elif estimate.optimisation:
                    matrices[f"pattern {method}"] = estimate.pattern
            for name, matrix in matrices.items():
                np.savetxt(home / f"{name.replace(' ', '_')}.tsv", matrix, fmt="%.17g", delimiter="\t")
    return {name: pd.concat(rows, ignore_index=True) for name, rows in parts.items()}
