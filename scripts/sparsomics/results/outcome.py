"""What an outcome adds to the tables of an analysis."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np
import pandas as pd

from sparsomics.design.samples import level_means
from sparsomics.fitting.study import Study
from sparsomics.model_selection.novelty import FOLD_OVERLAP
from sparsomics.model_selection.prediction import panel_sizes
from sparsomics.models.signature import signature_table
from sparsomics.outcomes.performance import Bootstrap
from sparsomics.outcomes.predictor import Predictions
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.results.baselines import baseline_table, omics_add, word_comparison
from sparsomics.results.predictions import performance_table, prediction_table
from sparsomics.validation.nested import OuterFold


def add_outcome_tables(analysis: Analysis, tables: Tables) -> None:
    study, model = analysis.study, analysis.model
    outcome, predictor = study.outcome, model.predictor
    assert outcome is not None and predictor is not None
    bootstrap = Bootstrap(outcome, study.design.units, FOLD_OVERLAP)
    fitted, folds = _fitted(analysis), _median_repeat(study, bootstrap, analysis.evidence.folds or [])
    held_out = compared = fitted._replace(values=np.full_like(fitted.values, np.nan))
    if folds:
        held_out, compared = _pooled(study, folds, "by_blocks"), _pooled(study, folds, "by_model")
    tables["performance"] = performance_table(bootstrap, held_out, analysis.blocks)
    tables["predictions"] = predictions = prediction_table(outcome, analysis.samples, held_out)
    place = list(predictions).index("predicted") + 1
    predictions.insert(place, "fitted", outcome.decide(fitted.values[0], fitted.baseline))

    tables["signature"] = signature_table(model)
    tables["panel_sizes"] = _panel_size_table(study, bootstrap, folds)
    sizes = pd.DataFrame([fold.predictions.models for fold in folds if fold.predictions]).median()
    baselines = baseline_table(bootstrap, _against_constant(study, compared), sizes.to_dict())
    tables["baselines"] = baselines
    tables["blocks"]["opinion_weight"] = np.repeat(predictor.weighing.weights[0], study.n_components)
    used = tables["signature"].query("not standby")
    tables["summary"] = tables["summary"].assign(
        outcome=outcome.name,
        outcome_kind=outcome.kind,
        outcome_dimensions=outcome.n_directions,
        signature_size=len(used.drop_duplicates(["block", "feature"])),
        omics_add=omics_add(baselines, outcome.comparison),
        comparison=word_comparison(baselines, outcome.comparison),
    )


def _fitted(analysis: Analysis) -> Predictions:
    study, predictor, opinions = analysis.study, analysis.model.predictor, []
    assert predictor is not None
    for b, panel in enumerate(predictor.panels):
        opinion = panel.opinion(analysis.preprocessed(b, analysis.model.columns[b][panel.features]).T)
        opinions.append(np.where(study.present[b][:, None], opinion, np.nan))
    return predictor.predict(np.array(opinions), study.design.covariates)


def _median_repeat(study: Study, bootstrap: Bootstrap, folds: Sequence[OuterFold]) -> list[OuterFold]:
    """The folds of the repeat in which the signature did neither well nor badly. Every table uses them."""

    def merit(repeat: list[OuterFold]) -> float:
        metrics = bootstrap.measure(_pooled(study, repeat, "by_blocks"))
        return next(
            (each.values[0] for each in metrics if each.name == bootstrap.outcome.comparison), -np.inf
        )

    repeats = [list(group) for _, group in groupby(folds, attrgetter("repeat"))]
    return sorted(repeats, key=merit)[(len(repeats) - 1) // 2] if repeats else []


def _pooled(study: Study, folds: Sequence[OuterFold], part: str) -> Predictions:
    """One `part` of the predictions, for each sample from the fold that held it out."""
    assert study.outcome is not None
    parts = [getattr(fold.predictions, part) for fold in folds]
    pooled = Predictions(np.full_like(parts[0].values, np.nan), parts[0].baseline.copy())
    for fold, (values, baseline) in zip(folds, parts, strict=True):
        pooled.values[:, fold.held_out] = values[:, fold.held_out]
        pooled.baseline[fold.held_out] = baseline[fold.held_out]
    return pooled.anchored(study.outcome, study.design.within)


def _against_constant(study: Study, predictions: Predictions) -> Predictions:
    """A number's covariates are a model to compare here, so its R² is measured from the mean instead."""
    outcome, design = study.outcome, study.design
    if outcome is None or not outcome.is_additive or design.covariates is None:
        return predictions
    levels = np.zeros(study.n_samples, np.int64) if design.within is None else design.within
    return predictions._replace(baseline=level_means(outcome.values, levels)[:, None])


def _panel_size_table(study: Study, bootstrap: Bootstrap, folds: Sequence[OuterFold]) -> pd.DataFrame:
    rows = []
    if folds:
        predictions = _pooled(study, folds, "by_size")
        counts = np.median([fold.predictions.sizes for fold in folds if fold.predictions], axis=0)
        for rung, (size, values) in enumerate(
            zip([*panel_sizes(study), np.nan], predictions.values, strict=True)
        ):
            # Once the blocks have no more features to give, the panels are the same.
            if not rung or not np.array_equal(values, predictions.values[rung - 1], equal_nan=True):
                overall = (
                    metric for metric in bootstrap.measure(predictions, rung) if metric.of_class is None
                )
                rows += [(size, counts[rung], metric.name, *bootstrap.estimate(metric)) for metric in overall]
    return pd.DataFrame(rows, columns=["panel_size", "n_features", "metric", "value", "low", "high"])
