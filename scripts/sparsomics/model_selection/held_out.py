"""What one outer fold predicts of an outcome: by the signature, its other sizes and its baselines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sparsomics.fitting.study import Study
from sparsomics.model_selection.baselines import clinical_models, elastic_net
from sparsomics.model_selection.prediction import learn_signatures
from sparsomics.outcomes.predictor import Predictions


class FoldPredictions(NamedTuple):
    """Of every sample. Only those that the fold holds out are to be scored."""

    by_blocks: Predictions  # all together and then, if there are several, each alone
    by_size: Predictions  # see Signatures.rungs
    sizes: list[int]  # the features that each of those uses
    by_model: Predictions  # the signature and then its baselines
    models: dict[str, int]  # their names, and the features of the blocks that they use


def predict_fold(
    study: Study, values: np.ndarray, weights: Sequence[sparse.csr_array], training: np.ndarray, label: int
) -> FoldPredictions:
    """For the fit of the `training` rows with the penalties `values`, and `weights` for each component."""
    kept = np.any([component.toarray()[0] for component in weights], axis=0)
    signatures, covariates = learn_signatures(study, values, kept, training, label), study.design.covariates
    predictor, opinions = signatures.predictor(), signatures.opinions(signatures.chosen.panels)
    by_size = [
        signatures.target.added(rung.blend.linear(signatures.opinions(rung.panels)))
        for rung in signatures.rungs
    ]
    added = {"signature": predictor.weighing.linear(opinions)} | clinical_models(
        signatures, study.design, opinions
    )
    models = {name: 0 if name == "clinical" else signatures.chosen.n_features for name in added}
    added["elastic_net"], models["elastic_net"] = elastic_net(signatures)
    return FoldPredictions(
        predictor.predict(opinions, covariates),
        predictor.completed(by_size, covariates),
        [rung.n_features for rung in signatures.rungs],
        predictor.completed(list(added.values()), covariates),
        models,
    )
