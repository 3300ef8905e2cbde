"""The first stage. It stands apart from the tables so that a fitting job never imports pandas."""

from typing import NamedTuple

from sparsomics.fitting.dispatch import fit_study
from sparsomics.fitting.final import FinalFit
from sparsomics.fitting.study import Study
from sparsomics.model_selection.tuning import Tuning, tune


class Fitted(NamedTuple):
    tuning: Tuning
    final: FinalFit


def tune_and_fit(study: Study) -> Fitted:
    """Choose the sparsity, and make the reported fit with it."""
    tuning = tune(study)
    return Fitted(tuning, fit_study(study.settled(tuning.flattened), tuning.values))
