"""`l1` with a ridge term: the elastic-net component of Zou, Hastie and Tibshirani (2006).

On unit weights a ridge term is a constant. Here the weights are the direction of the β that maximises
2‖Sβ‖ − βᵀSβ − ridge·‖β‖² − 2λ‖β‖₁, found by accelerated proximal steps over a whole batch of fits.
"""

import numpy as np

from sparsomics.solvers.alignment import unit_rows
from sparsomics.solvers.alternating.sweep import CONVERGED, EMPTY, ITERATION_LIMIT
from sparsomics.solvers.method import Method
from sparsomics.solvers.operators.resamples import Resamples, rows_of


def solve_elastic_net(
    resamples: Resamples,
    method: Method,
    resample: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    tolerance: float,
    max_sweeps: int,
) -> tuple[np.ndarray, ...]:
    """The weights, scores, objectives, statuses and sweeps. The arguments are those of `engine.solve`."""
    block, ridge, levels = resamples.blocks[0], float(method.ridge or 0), np.nan_to_num(values)
    tolerance = max(tolerance, 100 * float(np.finfo(block.dtype).eps))

    def against(scores: np.ndarray, fits: np.ndarray) -> np.ndarray:
        targets = scores * rows_of(resamples.row_weights, resample[fits])
        return block.transposed_times(targets, resample[fits]).astype(np.float64)

    def times_covariance(vectors: np.ndarray, fits: np.ndarray) -> np.ndarray:
        return against(block.times(vectors, resample[fits]), fits)

    fits = np.arange(len(starts))
    axis = unit_rows(against(starts[:, 0], fits))
    beta, image = np.zeros((2, *axis.shape))  # `image` is Sβ
    status, sweeps = np.full(len(fits), ITERATION_LIMIT), np.zeros(len(fits), np.int64)
    ahead, ahead_image, run = beta.copy(), image.copy(), np.zeros((len(fits), 1))
    pull = times_covariance(axis, fits)
    curvature = np.vecdot(pull, axis)[:, None] + ridge + np.finfo(float).tiny
    for sweep in range(1, max_sweeps + 1):
        moved = ahead + (pull - ahead_image - ridge * ahead) / curvature
        size = method.penalty.magnitudes(moved) - levels[fits] / curvature
        new = np.maximum(size, 0) * np.sign(moved)
        new_image = times_covariance(new, fits)
        step, last = new - ahead, new - beta[fits]
        # The step length follows the curvature that the steps meet, far below that of the whole block.
        met = np.vecdot(unit_rows(step), new_image - ahead_image) / np.maximum(
            np.linalg.norm(step, axis=1), 1e-300
        )
        change = np.abs(step).max(axis=1) / np.maximum(np.linalg.norm(new, axis=1), 1e-300)
        overshot = (met + ridge > curvature[:, 0]) & (change > 10 * tolerance)
        curvature *= np.where(overshot, 2, 0.95)[:, None]
        new[overshot], new_image[overshot], last[overshot] = beta[fits[overshot]], image[fits[overshot]], 0
        run = np.where((overshot | (np.vecdot(step, last) < 0))[:, None], 0, run + 1)
        momentum = run / (run + 3)
        ahead, ahead_image = new + momentum * last, new_image + momentum * (new_image - image[fits])
        beta[fits], image[fits], sweeps[fits] = new, new_image, sweep

        is_empty = ~overshot & ~new.any(axis=1)
        status[fits[change <= tolerance]], status[fits[is_empty]] = CONVERGED, EMPTY
        going = status[fits] == ITERATION_LIMIT
        if not going.any():
            break
        fits, ahead, ahead_image, run, curvature, pull = (
            array[going] for array in (fits, ahead, ahead_image, run, curvature, pull)
        )
        begun = ahead.any(axis=1)
        pull[begun] = times_covariance(unit_rows(ahead_image), fits)[begun]

    costs = np.vecdot(beta, image + ridge * beta) + 2 * levels[:, 0] * np.abs(beta).sum(axis=1)
    objective = 2 * np.linalg.norm(image, axis=1) - costs
    # A deflated block that is used up leaves only rounding error.
    floor = (
        64 * np.finfo(block.dtype).eps * rows_of(block.operand.longest, resample)
    ) ** 2 / resamples.n_samples
    empty = (objective <= 0) | (np.vecdot(beta, image) <= floor * np.vecdot(beta, beta))
    status[empty], objective[empty], beta[empty] = EMPTY, 0, 0
    weights = unit_rows(beta).astype(block.dtype) + 0.0
    return weights, block.times(weights, resample)[:, None], objective, status, sweeps
