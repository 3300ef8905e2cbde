"""Products of a block's stored values (features × samples) with a batch of vectors: most of a run's time."""

from typing import Any

import numpy as np
from scipy import sparse

from sparsomics.solvers.compiled import kernel
from sparsomics.solvers.operators.sparse_products import LANES, lane_products

# For so few vectors BLAS spends longer on packing the matrix than on the product.
_FEW_SCORES = 16
_FEW_WEIGHTS = 4


def against_samples(vectors: np.ndarray, values: Any) -> np.ndarray:
    """(vectors, features) from (vectors, samples)."""
    if _suits_lanes(vectors, values):
        return lane_products(vectors, values, transposed=True)
    is_few = 1 < len(vectors) <= min(_FEW_SCORES, values.shape[1] / 10)
    if is_few and values.dtype == np.float32 and not sparse.issparse(values):
        products = np.empty((len(vectors), len(values)), values.dtype)
        _unpacked_products(values, vectors, products)
        return products
    return np.ascontiguousarray(vectors @ values.T)


def against_features(weights: np.ndarray, values: Any) -> np.ndarray:
    """(vectors, samples) from (vectors, features)."""
    if _suits_lanes(weights, values):
        if len(used := np.flatnonzero(weights.any(axis=0))) < weights.shape[1] / 10:
            weights, values = weights[:, used], values[used]
        return lane_products(weights, values, transposed=False)
    if 1 < len(weights) <= _FEW_WEIGHTS and not sparse.issparse(values):
        return (weights[:, None] @ values)[:, 0]
    return np.ascontiguousarray(weights @ values)


def _suits_lanes(vectors: np.ndarray, values: Any) -> bool:
    return sparse.issparse(values) and values.format == "csr" and 1 < len(vectors) <= LANES


@kernel
def _unpacked_products(values: np.ndarray, vectors: np.ndarray, out: np.ndarray) -> None:
    """Four features by two vectors at a time, which fit in the registers. Odd ones out are repeated."""
    last_feature, last_vector = len(values) - 1, len(vectors) - 1
    for f0 in range(0, len(values), 4):
        f1, f2, f3 = min(f0 + 1, last_feature), min(f0 + 2, last_feature), min(f0 + 3, last_feature)
        a, b, c, d = values[f0], values[f1], values[f2], values[f3]
        for v0 in range(0, len(vectors), 2):
            v1 = min(v0 + 1, last_vector)
            x, y = vectors[v0], vectors[v1]
            ax = bx = cx = dx = ay = by = cy = dy = values.dtype.type(0)
            for i in range(len(x)):
                ax += a[i] * x[i]
                bx += b[i] * x[i]
                cx += c[i] * x[i]
                dx += d[i] * x[i]
                ay += a[i] * y[i]
                by += b[i] * y[i]
                cy += c[i] * y[i]
                dy += d[i] * y[i]
            out[v0, f0], out[v0, f1], out[v0, f2], out[v0, f3] = ax, bx, cx, dx
            out[v1, f0], out[v1, f1], out[v1, f2], out[v1, f3] = ay, by, cy, dy
