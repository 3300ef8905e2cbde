"""A covariance matrix as input: checked, then stood in for by the fewest samples that have it."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sparsomics.errors import InputError
from sparsomics.models.inputs import Labelled, in_fitted_order, labelled
from sparsomics.solvers.operators.explicit import samples_with_covariance

_ASYMMETRY = 1e-5


def samples_like(S: Any, mean: Any = None) -> Labelled:
    """Rows that are labelled in another order than the columns are matched by name."""
    matrix, rows, features = labelled(S, "S")
    matrix = np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, np.float64)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"A covariance matrix is square, and S is {matrix.shape}. Give samples to `fit`.")
    if rows is not None and features is not None and rows.is_unique and features.isin(rows).all():
        matrix = matrix[rows.get_indexer(features)]
    if not np.isfinite(matrix).all():
        raise InputError(
            "S has a missing or infinite value. Drop that feature, or give the samples to `fit`."
        )
    spread = np.sqrt(np.abs(matrix.diagonal()))
    if (np.abs(matrix - matrix.T) > _ASYMMETRY * np.outer(spread, spread)).any():
        raise InputError("A covariance matrix is symmetric, and S is not. Fill in both triangles.")
    samples = samples_with_covariance((matrix + matrix.T) / 2)
    if mean is not None:
        given = labelled(mean.to_frame().T if isinstance(mean, pd.Series) else np.atleast_2d(mean), "mean")
        samples += in_fitted_order(given, features, len(matrix), "mean", "the covariance")
    return Labelled(samples, None, features)
