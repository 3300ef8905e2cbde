"""Scores for the samples that a fit left out because they lack another of its blocks."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.models.saved import Model
from sparsomics.replication.scoring import apply_model
from sparsomics.replication.second_cohort import SecondCohort


def projected_scores(
    model: Model, blocks: Mapping[str, PreparedBlock], sheet: pd.DataFrame, fitted: pd.Series
) -> pd.DataFrame:
    """As scores.tsv, for the samples that are not among the `fitted` ones."""
    # This is the model's own cohort: it has no training samples to find, and nobody to keep from it.
    projection = apply_model(replace(model, training=None, personal={}), SecondCohort(blocks, sheet))
    names = [block.name for block in model.measured]
    index = pd.MultiIndex.from_product(
        [names, np.arange(1, model.n_components + 1), projection.samples],
        names=["block", "component", "sample"],
    )
    scores = model.deflate(projection.direct).swapaxes(0, 1)[: len(names)]
    table = pd.Series(scores.ravel(), index, name="score").dropna().reset_index()
    return table.loc[~table["sample"].isin(fitted), ["block", "sample", "component", "score"]]
