"""Sparse PLS against the time to an event."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.errors import InputError
from sparsomics.models.cross_validated import CrossValidated
from sparsomics.models.inputs import Inputs
from sparsomics.models.joint import JointSparsePLS
from sparsomics.outcomes.survival import Survival


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePLSSurvival(JointSparsePLS):
    """`JointSparsePLS` against a censored time, for one block or many.

    `y` is a table with a time and an event column, or scikit-survival's structured array. Events may be coded
    as 0 and 1, as booleans, or in words such as "Dead" and "Alive". `predict` gives the log of each sample's
    hazard ratio to the median training sample, so a higher value means an earlier event.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(120, 20))
    >>> y = pd.DataFrame({"months": rng.exponential(np.exp(-2 * X[:, 0])), "died": rng.random(120) < 0.7})
    >>> SparsePLSSurvival(1, keep=3).fit(X[:80], y[:80]).score(X[80:], y[80:].to_numpy()) > 0.7
    True
    """

    def read_blocks(self, X: Any, y: Any = None) -> Inputs:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        table = time_and_event(y)
        return super().read_blocks(X, table.iloc[:, 0])._replace(event=table.iloc[:, 1])

    def score(self, X: Any, y: Any, covariates: Any = None, studies: Any = None) -> float:
        """Harrell's concordance of the predictions."""
        table = time_and_event(y)
        (time, times), (event, events) = ((name, self._observed(X, table[name])) for name in table)
        outcome = Survival.read(str(time), times, str(event), events.tolist())
        risks = self.predict(X, covariates, studies)[:, None]
        return float(next(outcome.metrics(risks, risks, np.ones((1, len(risks))))).values[0])

    def _read_outcome(self, column: pd.Series) -> np.ndarray:
        return column.to_numpy()


@dataclass(eq=False, repr=False, kw_only=True)
class SparsePLSSurvivalCV(CrossValidated, SparsePLSSurvival):
    """`SparsePLSSurvival` with its sparsity and its signature's size chosen by cross-validation.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(120, 20))
    >>> y = pd.DataFrame({"months": rng.exponential(np.exp(-2 * X[:, 0])), "died": rng.random(120) < 0.7})
    >>> SparsePLSSurvivalCV(1).fit(X[:80], y[:80]).score(X[80:], y[80:].to_numpy()) > 0.7
    True
    """


def time_and_event(y: Any) -> pd.DataFrame:
    """The two columns in that order. The time is the one with numbers other than 0 and 1, or with more."""
    table = pd.DataFrame(y)
    if table.shape[1] != 2:
        raise InputError(f"y must have two columns, a time and an event, and it has {table.shape[1]}.")
    numbers = (pd.to_numeric(column, errors="coerce").astype(float) for _, column in table.items())
    first, second = (column[~column.isin([0, 1])].nunique() for column in numbers)
    ordered = table.iloc[:, :: 1 if first >= second else -1]
    return (
        ordered.set_axis(["time", "event"], axis=1) if isinstance(table.columns, pd.RangeIndex) else ordered
    )
