"""See every analysis at once: adjust the p-values, give the verdicts, and write the results."""

import platform
from pathlib import Path
from typing import Any

import pandas as pd

from sparsomics import __version__
from sparsomics.analysis.summary import conclude
from sparsomics.cohort import frames
from sparsomics.cohort.prepared import PreparedBlock, load_block, load_manifest
from sparsomics.config.spec import AnalysisSpec
from sparsomics.errors import InputError
from sparsomics.fitting.store import load
from sparsomics.models.saved import MODEL_FILE, Model
from sparsomics.patterns.catalogue import find_patterns
from sparsomics.patterns.hazards import pattern_hazards
from sparsomics.patterns.imputation import imputation_tables, impute
from sparsomics.results.analysis import Tables
from sparsomics.results.folder import write_results
from sparsomics.results.h5mu import write_h5mu
from sparsomics.results.hazards import without_time
from sparsomics.workflow.fingerprints import versions

_PACKAGES = ("numpy", "scipy", "numba", "pandas", "anndata", "mudata", "snakemake")


def run(settings: dict[str, Any], cohort: Path, summaries: list[Path], results: Path) -> None:
    wanted = settings["analyses"]
    loaded = {name: load(path) for name, path in zip(wanted, summaries, strict=True)}
    analyses: dict[str, Tables] = {name: tables for name, (tables, _) in loaded.items()}
    sheet, quality = frames.load_sheet(cohort), frames.load_quality(cohort)
    features = {name: frames.load_features(cohort, name) for name in settings["blocks"]}
    subject = load_manifest(cohort)["samples"]["subject"]  # the reader may have found it unasked
    settings = settings | {"design": settings["design"] | {"subject": subject}}
    conclude(
        {name: AnalysisSpec.from_json(record) for name, record in wanted.items()},
        analyses,
        sheet,
        quality.pivot(index="sample", columns="block", values="total"),
        sheet[subject] if subject else None,
        pd.concat({name: table["label"] for name, table in features.items()}),
    )

    if paths := settings["report"]["gene_sets"]:
        _enrich(settings, paths, features, analyses)

    models = {name: fit.as_read(settings["blocks"], subject) for name, (_, fit) in loaded.items() if fit}
    for name, model in models.items():
        model.save(results / name / MODEL_FILE)
    if settings.get("replication"):
        _replicate(settings, models, analyses)

    main = {name: tables for name, tables in analyses.items() if wanted[name]["variant"] is None}
    blocks = {name: load_block(cohort, name) for name in features}
    for name, tables in main.items():
        if name in models and models[name].outcome is None:
            _score_the_rest(models[name], blocks, sheet, tables)
    alpha = next(iter(wanted.values()))["validation"]["alpha"]
    variables = without_time(sheet, settings["design"])
    across = {"patterns": find_patterns(main, variables, blocks=blocks, subject=subject, alpha=alpha)}
    if settings["design"].get("event"):
        across["patterns"]["hazards"] = pattern_hazards(across["patterns"], sheet, settings["design"], alpha)
    if names := settings.get("impute_blocks"):
        subjects = sheet[subject] if subject else None
        across["imputed"] = imputation_tables(
            {name: impute(list(blocks.values()), name, subjects, settings["seed"]) for name in names}
        )

    write_h5mu(
        results / "cohort.h5mu", list(blocks.values()), features, sheet, main, across["patterns"]["scores"]
    )
    cohort_tables = {
        "samples": sheet.rename(columns={"sample": "sample (sheet)"}).reset_index(),
        "quality": quality,
        "dropped": frames.load_dropped(cohort),
    }
    record = {"versions": _versions(), "settings": settings, "inputs": load_manifest(cohort)}
    write_results(results, record, {"cohort": cohort_tables, **analyses, **across})


def _score_the_rest(
    model: Model, blocks: dict[str, PreparedBlock], sheet: pd.DataFrame, tables: Tables
) -> None:
    if (tables["left_out"]["axis"] == "sample").any():
        from sparsomics.replication.left_out import projected_scores  # loads the readers

        tables["projected_scores"] = projected_scores(model, blocks, sheet, tables["scores"]["sample"])


def _enrich(
    settings: dict[str, Any], paths: list[str], features: dict[str, pd.DataFrame], analyses: dict[str, Tables]
) -> None:
    from sparsomics.io.gene_sets import read_gmt  # loads the readers too
    from sparsomics.results.enrichment import enrich

    sets = read_gmt(paths)
    for name, tables in analyses.items():
        if len(tables["components"]):
            known = {block: features[block] for block in settings["analyses"][name]["blocks"]}
            tables |= enrich(tables, known, sets, settings["report"]["min_set_size"])


def _replicate(settings: dict[str, Any], models: dict[str, Model], analyses: dict[str, Tables]) -> None:
    from sparsomics.replication.second_cohort import read_second_cohort
    from sparsomics.replication.tables import name_in_a_run, replicate_all  # both load the readers

    section, alpha = settings["replication"], next(iter(settings["analyses"].values()))["validation"]["alpha"]
    try:
        cohort = read_second_cohort(
            list(models.values()), section["blocks"], section.get("samples"), section.get("subject")
        )
        found = replicate_all(models, cohort, alpha)
    except InputError as error:
        raise InputError(f"replication: {error}") from error
    for name, tables in found.items():
        analyses[name] |= {name_in_a_run(key): table for key, table in tables.items()}


def _versions() -> dict[str, str]:
    return {"sparsomics": __version__, "python": platform.python_version(), **versions(_PACKAGES)}
