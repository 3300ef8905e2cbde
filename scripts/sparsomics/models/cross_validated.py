"""What the `CV` estimators add to the plain ones."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils import check_scalar

from sparsomics import defaults
from sparsomics.config.spec import AnalysisSpec, Resampling
from sparsomics.errors import InputError
from sparsomics.fitting.study import Study
from sparsomics.model_selection.tuning import Tuning, tune
from sparsomics.models.inputs import Inputs
from sparsomics.models.sparsity import as_argument


@dataclass(eq=False, repr=False, kw_only=True)
class CrossValidated:
    """Makes an estimator choose its sparsity.

    Parameters
    ----------
    keep, l1, l1_bound : number, list, tuple or dict, optional
        Set at most one. A list is a grid, such as `keep=[10, 25, 50]`. Several blocks can each have their
        own, in a tuple or in a dict by name. With none of them, the counts are chosen without a grid.
    cv : int or scikit-learn splitter, default 5
        The folds. A subject's samples always stay together.
    n_repeats : int, default 2
        How often a number of folds is drawn.

    Attributes
    ----------
    best_params_ : dict
        The chosen sparsity, as the estimator without CV takes it.
    cv_results_ : DataFrame
        The held-out score of each grid point of each component.
    """

    cv: Any = defaults.FOLDS
    n_repeats: int = defaults.REPEATS

    _lists_are_grids: ClassVar[bool] = True

    def _options(self, given: Inputs) -> dict[str, Any]:
        options = super()._options(given)  # type: ignore[misc]
        folds, repeats = options.pop("cv"), options.pop("n_repeats")
        folds = check_scalar(folds, "cv", Integral, min_val=2) if isinstance(folds, Real) else defaults.FOLDS
        check_scalar(repeats, "n_repeats", Integral, min_val=1)
        return options | {"validation": Resampling(folds=folds, repeats=repeats)}

    def _splitter(self) -> Any:
        return None if self.cv is None or isinstance(self.cv, Real) else check_cv(self.cv)

    def _tune(self, spec: AnalysisSpec, study: Study) -> Tuning:
        tuning = tune(study, keeps_unpromising=False)
        if spec.is_tuned and not any(tuning.grid_results):
            raise InputError(
                f"{study.design.n_units} subjects are too few to choose the sparsity by cross-validation. "
                f"Give {type(self).__name__.removesuffix('CV')} a sparsity instead."
            )
        self.best_params_ = {spec.penalty: as_argument(spec.penalty, tuning.values[:, : study.n_measured])}
        strengths = study.method.strengths(tuning.values)
        for name in spec.strengths:
            chosen = np.full((len(strengths), study.n_measured), np.nan)
            for penalty, strength in zip(study.method.structure, strengths.T, strict=True):
                if penalty.name == name:
                    chosen[:, penalty.blocks] = strength[:, None]
            self.best_params_[name] = as_argument(name, chosen)
        if any(tuning.flattened):
            self.best_params_["search"] = [defaults.SEARCHES[flattened] for flattened in tuning.flattened]
        if spec.stops_early:
            self.best_params_["n_components"] = len(tuning.values)
        self.cv_results_ = pd.DataFrame(tuning.records(study.method, spec.blocks))
        return tuning
