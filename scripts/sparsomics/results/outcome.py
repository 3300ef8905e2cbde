"""What an outcome adds to the tables of an analysis."""

import numpy as np

from sparsomics.model_selection.prediction import Predictions
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.results.predictions import performance_table, prediction_table
from sparsomics.validation.nested import FOLD_OVERLAP


def add_outcome_tables(analysis: Analysis, tables: Tables) -> None:
    study, predictor = analysis.study, analysis.model.predictor
    outcome = study.outcome
    assert outcome is not None and predictor is not None
    fitted = predictor.predict(analysis.fit.scores, study.design.covariates)
    n_predictions = 1 + study.n_measured * (study.n_measured > 1)
    values, baseline = np.full((n_predictions, *fitted.shape), np.nan), np.zeros(study.n_samples)
    for fold in analysis.evidence.folds or []:
        assert fold.predictions is not None
        values[:, fold.held_out] = fold.predictions.values[:, fold.held_out]
        if fold.predictions.baseline is not None:
            baseline[fold.held_out] = fold.predictions.baseline[fold.held_out]
    held_out = Predictions(values, None if predictor.baseline is None else baseline)
    held_out = held_out.anchored(outcome.values, study.design.within)
    tables["performance"] = performance_table(
        outcome, held_out, analysis.blocks, study.design.units, FOLD_OVERLAP
    )
    observed = outcome.decide(outcome.response())
    tables["predictions"] = prediction_table(outcome, analysis.samples, observed, held_out.values[0])
    tables["predictions"].insert(3, "fitted", outcome.decide(fitted))
    tables["components"]["predicts"] = analysis.components <= len(predictor.slopes)
    tables["blocks"]["opinion_weight"] = np.repeat(predictor.weights, study.n_components)
    tables["summary"] = tables["summary"].assign(
        outcome=outcome.name,
        outcome_kind=outcome.kind,
        outcome_dimensions=outcome.n_directions,
    )
