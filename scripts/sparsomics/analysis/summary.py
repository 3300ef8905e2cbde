"""The last stages: the tables of each analysis, then what needs all analyses or the sample sheet."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import compress

import numpy as np
import pandas as pd

from sparsomics.analysis.fit import Fitted
from sparsomics.cohort.prepared import all_samples
from sparsomics.config.spec import AnalysisSpec
from sparsomics.fitting.build import Matched
from sparsomics.fitting.study import Study
from sparsomics.models.saved import Model
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.results.associations import associate
from sparsomics.results.confounders import add_batch
from sparsomics.results.design import design_tables
from sparsomics.results.hazards import hazard_table, without_time
from sparsomics.results.rotated import rotated_tables
from sparsomics.results.schema import conform_all
from sparsomics.results.structure import structure_tables
from sparsomics.results.tables import tabulate
from sparsomics.results.verdicts import give_verdicts
from sparsomics.validation.evidence import Parts, summarise_validation
from sparsomics.wording import TOTAL_OF


def summarise(
    spec: AnalysisSpec, data: Matched, study: Study, fitted: Fitted, parts: Parts
) -> tuple[Tables, Model]:
    """One analysis's tables, still without verdicts, and its model."""
    study = study.settled(fitted.final.flattened)
    evidence = summarise_validation(study, fitted.final, parts)
    features = [np.fromiter(block.features, object) for block in data.blocks]
    analysis = Analysis(spec.blocks, data.samples, features, study, fitted.tuning, fitted.final, evidence)
    tables = tabulate(analysis) | design_tables(analysis) | rotated_tables(analysis, spec.rotation)
    tables |= structure_tables(analysis, [block.structure for block in data.blocks])
    if unmatched := _unmatched(spec, data):
        left_out = tables["left_out"]
        tables["left_out"] = pd.concat(
            [pd.DataFrame(unmatched, columns=left_out.columns), left_out], ignore_index=True
        )
    return tables, analysis.model


def conclude(
    specs: Mapping[str, AnalysisSpec],
    analyses: Mapping[str, Tables],
    sheet: pd.DataFrame,
    totals: pd.DataFrame,
    subjects: pd.Series | None,
    labels: pd.Series,
) -> None:
    """Add the verdicts, the associations and the features' labels, in place.

    `sheet`, `totals` (a column a block) and `subjects` are indexed by sample; `labels` by block and feature.
    """
    # The pairs, the joint model and an outcome answer different questions, so each is a family of tests.
    families = defaultdict(list)
    for name, spec in specs.items():
        add_batch(
            analyses[name], sheet, [column for role in spec.design.values() for column in np.ravel(role)]
        )
        families[spec.variant, spec.model, spec.validation.alpha].append(analyses[name])
    for (*_, alpha), family in families.items():
        give_verdicts(family, alpha)
    for name, tables in analyses.items():
        spec = specs[name]
        variables = sheet.join(totals[list(spec.blocks)].add_prefix(TOTAL_OF), rsuffix=" (block)")
        tables["associations"] = associate(tables["scores"], without_time(variables, spec.design), subjects)
        if spec.design.get("event") and spec.model != "outcome":
            holding = tables["components"].query("status == 'holds'")["component"]
            scores, by = tables["scores"][tables["scores"]["component"].isin(holding)], ["component", "block"]
            tables["hazards"] = hazard_table(scores, by, sheet, spec.design, subjects, spec.validation.alpha)
        for table in (
            tables[key] for key in ("weights", "features", "rotation_loadings", "signature") if key in tables
        ):
            table["label"] = labels.reindex(pd.MultiIndex.from_frame(table[["block", "feature"]])).to_numpy()
        tables.update(conform_all(tables))


def _unmatched(spec: AnalysisSpec, data: Matched) -> list[tuple[str, str, str, str]]:
    names, rows = all_samples(data.blocks)
    has_enough = (rows >= 0).sum(axis=0) >= (1 if spec.samples == "all" else len(rows))
    used, eligible = set(data.samples), set(compress(names, has_enough)) if spec.model == "outcome" else ()
    return [
        (block.name, "sample", name, "no outcome" if name in eligible else "not in every block")
        for block in data.blocks
        for name in block.samples
        if name not in used
    ]
