"""A finished analysis, with the names that its tables need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from sparsomics.fitting.dense import Dense, dense_components
from sparsomics.fitting.final import FinalFit
from sparsomics.fitting.study import Study
from sparsomics.model_selection.tuning import Tuning
from sparsomics.models.saved import Model
from sparsomics.validation.evidence import Evidence

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Analysis:
    blocks: Sequence[str]
    samples: Sequence[str]
    features: Sequence[np.ndarray]  # the names in each block
    study: Study
    tuning: Tuning
    fit: FinalFit
    evidence: Evidence

    @property
    def components(self) -> np.ndarray:
        return np.arange(1, self.study.n_components + 1)

    @cached_property
    def dense(self) -> Dense:
        """The ordinary principal components of a sparse PCA's block."""
        return dense_components(self.study)

    @cached_property
    def model(self) -> Model:
        return Model.of(self.study, self.fit, self.blocks, self.features, self.samples)

    def heaviest(self, block: int, component: int, most: int) -> np.ndarray:
        """The selected features with the largest weights. Those equal up to rounding keep their order."""
        weights = self.fit.weights[block][component]
        return np.argsort(-np.abs(weights).round(9), kind="stable")[: min(most, np.count_nonzero(weights))]

    def preprocessed(self, block: int, columns: np.ndarray) -> np.ndarray:
        """Some features (samples, columns) as the reported fit saw them."""
        source = self.study.sources[block]
        return self.fit.standardisers[block].apply(
            source.matrix, columns, self.study.design.covariates, source.offsets, source.rows, source.studies
        )
