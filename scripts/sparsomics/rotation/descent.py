"""One gradient-projection solver for orthogonal and oblique rotation.

The pattern is L = A T⁻ᵀ, where T is orthogonal or has columns of unit length. Steps are taken relative to
the current T, so they depend on the current pattern and not on how well A is conditioned. The projected
gradient is scaled by the criterion's curvature and by L-BFGS.
"""

from dataclasses import dataclass

import numpy as np

from sparsomics.rotation import kernels as kernels
from sparsomics.rotation.criteria import Criterion, Oblimin

MEMORY = 5
# No axis turns further in one step, which keeps a start within its own basin.
LONGEST_STEP = 0.5
# After a shorter step than this, the curvature has hardly changed and is used again.
CURVATURE_STEP = 0.1
# After a longer step than this, earlier gradients belong to other axes and would mislead L-BFGS.
FORGETTING_STEP = 0.2
# The full curvature model holds near an optimum. Used from the first step, it throws starts across basins.
UNCOUPLED_STEPS = 5
SUFFICIENT_DECREASE = 1e-4
# Close to an optimum the criterion changes by less than its rounding error, while the gradient still falls.
ROUNDING = 1e-13
HALVINGS = 30
# A step this short, times the inflation, is lost in the rounding of T⁻¹.
RESOLUTION = 1e-15
# The inflation at which the factor correlations are singular to about twelve digits.
SINGULAR = 1e6


@dataclass(frozen=True)
class Descent:
    """Where one start ended. The other arrays have an entry for the start and for each iteration."""

    transform: np.ndarray
    # The root mean variance inflation factor of the components, ‖T‖ ‖T⁻¹‖ / k: 1 if T is orthogonal.
    inflation: np.ndarray
    criterion: np.ndarray
    gradient_norm: np.ndarray
    step: np.ndarray
    stop: str  # "converged", "max_iter", "stalled" (no step helps) or "singular" (axes have merged)


def descend(
    loadings: np.ndarray, start: np.ndarray, criterion: Criterion, *, oblique: bool, tol: float, max_iter: int
) -> Descent:
    """Minimise `criterion` over rotations of `loadings` (features × k), from the transform `start` (k × k).

    It has converged when the Frobenius norm of the projected gradient is below `tol`, or when what is left
    of it is rounding error.
    """
    rows = np.ascontiguousarray(loadings.T)
    k = len(rows)
    pattern, squares = np.empty_like(rows), np.empty_like(rows)

    def evaluate(inverse: np.ndarray) -> tuple[float, np.ndarray]:
        np.matmul(inverse, rows, out=pattern)
        return criterion(np.square(pattern, out=squares))

    transform, inverse = np.ascontiguousarray(start), np.linalg.inv(start)
    value, weights = evaluate(inverse)
    steps, changes, remembered = np.empty((MEMORY, k * k)), np.empty((MEMORY, k * k)), 0
    step, gradient, length = np.zeros(k * k), np.zeros(k * k), 0.0
    path = []
    stop = "max_iter"

    for iteration in range(max_iter + 1):
        if iteration <= UNCOUPLED_STEPS or length > CURVATURE_STEP:
            coupled = oblique and iteration >= UNCOUPLED_STEPS
            preconditioner = kernels.inverse_curvature(weights @ squares.T, transform, oblique, coupled)
        weights *= pattern
        previous = gradient
        gradient, gradient_norm = kernels.project_gradient(weights @ pattern.T, transform, inverse, oblique)
        inflation = (np.vdot(inverse, inverse) / k) ** 0.5 if oblique else 1.0
        path.append((inflation, value, gradient_norm, length))
        if inflation > SINGULAR:
            stop = "singular"
            break
        if gradient_norm < tol:
            stop = "converged"
            break
        if iteration == max_iter:
            break

        change = gradient - previous
        if step @ change <= 0 or length > FORGETTING_STEP:
            remembered = 0
        else:
            steps[remembered % MEMORY], changes[remembered % MEMORY] = step, change
            remembered += 1
        step = kernels.quasi_newton_step(gradient, preconditioner, steps, changes, remembered)
        proposed = kernels.step_length(step, k)
        if proposed < RESOLUTION * inflation:
            stop = "converged"
            break
        length = min(proposed, LONGEST_STEP)
        step *= length / proposed

        for _ in range(HALVINGS):
            moved, inverse = kernels.retract(transform, step, oblique)
            new_value, weights = evaluate(inverse)
            if new_value <= value + SUFFICIENT_DECREASE * (gradient @ step) + ROUNDING * abs(value):
                break
            step /= 2
            length /= 2
        else:
            stop = "stalled"
            break
        transform, value = moved, new_value

    inflations, values, gradient_norms, lengths = np.array(path).T
    return Descent(transform, inflations, values, gradient_norms, lengths, stop)


def whitened_start(loadings: np.ndarray, *, oblique: bool) -> np.ndarray:
    """The transform that whitens the loadings and then turns them to their quartimax position.

    Its pattern depends on the loadings' column space alone, and is exact if each feature has one loading.
    An orthogonal rotation cannot undo unequal scales, so it takes the nearest orthogonal transform.
    """
    basis, singular, axes = np.linalg.svd(loadings, full_matrices=False)
    turn = descend(basis, np.eye(len(axes)), Oblimin(), oblique=False, tol=1e-8, max_iter=100).transform
    if not oblique:
        return axes.T @ turn
    start = axes.T * singular @ turn
    return start / np.linalg.norm(start, axis=0)


def random_start(n_components: int, seed: int, index: int) -> np.ndarray:
    """A uniformly random orthogonal matrix, which depends on its index and not on the number of starts."""
    normal = np.random.default_rng([seed, index]).standard_normal((n_components, n_components))
    orthogonal, triangle = np.linalg.qr(normal)
    return orthogonal * np.sign(np.diag(triangle))
