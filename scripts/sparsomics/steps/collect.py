"""See every analysis at once: adjust the p-values, give the verdicts, and write the results."""

import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from sparsomics import __version__
from sparsomics.cohort import frames
from sparsomics.cohort.prepared import load_block, load_manifest
from sparsomics.results.analysis import Tables
from sparsomics.results.associations import associate
from sparsomics.results.folder import write_results
from sparsomics.results.h5mu import write_h5mu
from sparsomics.results.verdicts import judge
from sparsomics.validation.store import load

_PACKAGES = ("numpy", "scipy", "numba", "pandas", "anndata", "mudata", "snakemake")


def run(settings: dict[str, Any], cohort: Path, summaries: list[Path], results: Path) -> None:
    wanted = settings["analyses"]
    analyses: dict[str, Tables] = {name: load(path) for name, path in zip(wanted, summaries, strict=True)}
    for variant in {own["variant"] for own in wanted.values()}:
        family = [name for name, own in wanted.items() if own["variant"] == variant]
        judge([analyses[name] for name in family], wanted[family[0]]["validation"]["alpha"])

    sheet, quality = frames.load_sheet(cohort), frames.load_quality(cohort)
    features = {name: frames.load_features(cohort, name) for name in settings["blocks"]}
    totals = quality.pivot(index="sample", columns="block", values="total")
    labels = pd.concat({name: own["label"] for name, own in features.items()})
    subject = load_manifest(cohort)["samples"]["subject"]  # the reader may have found it unasked
    settings = settings | {"design": settings["design"] | {"subject": subject}}
    for name, tables in analyses.items():
        variables = sheet.join(totals[wanted[name]["blocks"]].add_prefix("total of "), rsuffix=" (block)")
        tables["associations"] = associate(tables["scores"], variables, sheet[subject] if subject else None)
        for table in (tables[key] for key in ("weights", "rotation_loadings") if key in tables):
            table["label"] = labels.reindex(pd.MultiIndex.from_frame(table[["block", "feature"]])).to_numpy()

    main = {name: tables for name, tables in analyses.items() if wanted[name]["variant"] is None}
    write_h5mu(
        results / "cohort.h5mu", [load_block(cohort, name) for name in features], features, sheet, main
    )
    cohort_tables = {
        "samples": sheet.rename(columns={"sample": "sample (sheet)"}).reset_index(),
        "quality": quality,
        "dropped": frames.load_dropped(cohort),
    }
    record = {"versions": _versions(), "settings": settings, "inputs": load_manifest(cohort)}
    write_results(results, record, {"cohort": cohort_tables, **analyses})


def _versions() -> dict[str, str]:
    installed = {name: own.version for name in _PACKAGES for own in metadata.distributions(name=name)}
    return {"sparsomics": __version__, "python": platform.python_version(), **installed}
