"""The k × k arithmetic of a rotation step, compiled because NumPy's call overhead would outweigh it.

A step E moves the transform T to T(I + E), which is then returned to the constraint. E has a zero diagonal,
and is skew-symmetric for an orthogonal rotation.
"""

import numpy as np

from sparsomics.solvers.compiled import compiled

CURVATURE_FLOOR = 1e-9
# Below 1, so that every block stays positive definite.
STRONGEST_COUPLING = 0.9


@compiled()
def project_gradient(
    moments: np.ndarray, transform: np.ndarray, inverse: np.ndarray, oblique: bool
) -> tuple[np.ndarray, float]:
    """The gradient in E, flattened, and the Frobenius norm of the projected gradient in T.

    `moments[i, j]` is the criterion's gradient in component i, times component j.
    """
    k = len(transform)
    gradient = transform.T @ transform if oblique else np.empty((k, k))
    for i in range(k):
        for j in range(k):
            if oblique and i != j:
                gradient[i, j] = gradient[i, j] * moments[j, j] - moments[i, j]
            else:
                gradient[i, j] = (moments[j, i] - moments[i, j]) / 2
    projected = (inverse.T @ gradient if oblique else gradient).ravel()
    return gradient.ravel(), float(np.sqrt(projected @ projected))


@compiled()
def inverse_curvature(
    products: np.ndarray, transform: np.ndarray, oblique: bool, coupled: bool
) -> np.ndarray:
    """Invert a positive definite stand-in for the Hessian in E, made of a 2 × 2 block for Eᵢⱼ and Eⱼᵢ.

    `products[i, j]` is the criterion's weights in component i, times the squares of component j. The blocks
    are the Hessian's leading terms with those weights held fixed; unless `coupled`, they are diagonal.
    Returns 2 × k × k: the factors on an entry, and on its opposite.
    """
    k = len(transform)
    correlation = transform.T @ transform
    diagonal = np.empty((k, k))
    largest = 0.0
    for i in range(k):
        for j in range(k):
            if oblique:
                entry = products[i, j] + products[j, j] * (1 - correlation[i, j] ** 2)
            else:
                entry = (products[i, j] + products[j, i] - products[i, i] - products[j, j]) / 2
            diagonal[i, j] = abs(entry)
            largest = max(largest, abs(entry))
    floor = CURVATURE_FLOOR * largest if largest > 0 else 1.0

    inverse = np.empty((2, k, k))
    for i in range(k):
        for j in range(k):
            curvature, opposite = max(diagonal[i, j], floor), max(diagonal[j, i], floor)
            limit = STRONGEST_COUPLING * np.sqrt(curvature * opposite) if coupled else 0.0
            coupling = min(max(products[i, i] + products[j, j], -limit), limit)
            determinant = curvature * opposite - coupling**2
            inverse[0, i, j], inverse[1, i, j] = opposite / determinant, -coupling / determinant
    return inverse


@compiled(fastmath=True)
def _precondition(vector: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    k = inverse.shape[1]
    result = np.empty(k * k)
    for i in range(k):
        for j in range(k):
            result[i * k + j] = inverse[0, i, j] * vector[i * k + j] + inverse[1, i, j] * vector[j * k + i]
    return result


@compiled(fastmath=True)
def quasi_newton_step(
    gradient: np.ndarray, preconditioner: np.ndarray, steps: np.ndarray, changes: np.ndarray, count: int
) -> np.ndarray:
    """The L-BFGS step, from the last of `count` steps and changes of gradient, held in two ring buffers."""
    memory, size = steps.shape
    step = -gradient
    shares, products = np.empty(memory), np.empty(memory)
    oldest = max(0, count - memory)
    for age in range(count - 1, oldest - 1, -1):
        slot = age % memory
        products[slot] = steps[slot] @ changes[slot]
        shares[slot] = steps[slot] @ step / products[slot]
        for index in range(size):
            step[index] -= shares[slot] * changes[slot, index]
    scale = 1.0
    if count:
        slot = (count - 1) % memory
        scale = products[slot] / (changes[slot] @ _precondition(changes[slot], preconditioner))
    step = scale * _precondition(step, preconditioner)
    for age in range(oldest, count):
        slot = age % memory
        share = shares[slot] - changes[slot] @ step / products[slot]
        for index in range(size):
            step[index] += share * steps[slot, index]
    return step


@compiled(fastmath=True)
def step_length(step: np.ndarray, k: int) -> float:
    """The length of E's longest column: about the largest angle, in radians, by which an axis turns."""
    longest = 0.0
    for j in range(k):
        total = 0.0
        for i in range(k):
            total += step[i * k + j] ** 2
        longest = max(longest, total)
    return np.sqrt(longest)


@compiled()
def retract(transform: np.ndarray, step: np.ndarray, oblique: bool) -> tuple[np.ndarray, np.ndarray]:
    """The transform after a step, with its inverse: columns of unit length, or the Cayley rotation."""
    k = len(transform)
    mixing = (step if oblique else step * -0.5).reshape(k, k).copy()
    for i in range(k):
        mixing[i, i] += 1
    if not oblique:
        moved = 2 * (transform @ np.ascontiguousarray(np.linalg.inv(mixing))) - transform
        return moved, np.ascontiguousarray(moved.T)
    moved = transform @ mixing
    for j in range(k):
        total = 0.0
        for i in range(k):
            total += moved[i, j] ** 2
        length = np.sqrt(total)
        for i in range(k):
            moved[i, j] /= length
    return moved, np.ascontiguousarray(np.linalg.inv(moved))
