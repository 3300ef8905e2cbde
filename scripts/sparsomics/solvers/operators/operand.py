"""Kernels that apply a resampled block to chosen columns, without ever forming it.

For resample v the block is, from the inside out: the stored values with their gaps filled, times a factor for
each feature; less a low-rank map of the rows, I − leftᵀ·right (centring, covariates, earlier scores); with
its rows in the order of `row_map`; and with `extra` rows beneath, through which a covariance is deflated.
"""

from typing import NamedTuple

import numba
import numpy as np

from sparsomics.solvers.compiled import kernel


class Operand(NamedTuple):
    """A part that is absent has length zero. A part that all resamples share has length one."""

    dense: np.ndarray  # (features, samples)
    starts: np.ndarray  # compressed columns of a sparse block
    rows: np.ndarray
    values: np.ndarray
    gap_starts: np.ndarray  # compressed columns of the missing cells
    gap_rows: np.ndarray
    offsets: np.ndarray  # (samples,)
    factor: np.ndarray  # (resamples, features)
    fill: np.ndarray  # (resamples, features)
    left: np.ndarray  # (resamples, rank, samples)
    right: np.ndarray  # (resamples, rank, samples)
    row_map: np.ndarray  # (resamples, samples)
    extra: np.ndarray  # (resamples, extra rows, features)
    longest: np.ndarray  # (resamples,) a bound on the length of any column


@numba.njit(inline="always")  # a kernel may not return a view
def part(array: np.ndarray, resample: int) -> np.ndarray:
    return array[resample if len(array) > 1 else 0]


@kernel
def dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def _subtract_low_rank(left: np.ndarray, right: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    for i in range(left.shape[1]):
        out[i] = vector[i]
    for term in range(len(left)):
        amount = dot(right[term], vector)
        for i in range(left.shape[1]):
            out[i] -= amount * left[term, i]


@kernel
def push(operand: Operand, resample: int, stored: np.ndarray, score: np.ndarray, spare: np.ndarray) -> None:
    """Turn a combination of stored columns into the resample's score. `spare` is (2, samples)."""
    n_samples = spare.shape[1]
    for i in range(n_samples):
        spare[0, i] = stored[i]
    _subtract_low_rank(part(operand.left, resample), part(operand.right, resample), spare[0], score)
    if len(operand.row_map):
        for i in range(n_samples):
            spare[0, i] = score[i]
        for i in range(n_samples):
            score[i] = spare[0, operand.row_map[resample, i]]


@kernel
def pull(operand: Operand, resample: int, target: np.ndarray, stored: np.ndarray, spare: np.ndarray) -> None:
    """The transpose of `push`: the vector that the stored columns are to be multiplied with."""
    n_samples = spare.shape[1]
    if len(operand.row_map):
        for i in range(n_samples):
            spare[0, operand.row_map[resample, i]] = target[i]
        target = spare[0]
    _subtract_low_rank(part(operand.right, resample), part(operand.left, resample), target, spare[1])
    for i in range(n_samples):
        stored[i] = spare[1, i]


@kernel
def push_all(
    operand: Operand, resamples: np.ndarray, stored: np.ndarray, scores: np.ndarray, spare: np.ndarray
) -> None:
    for i in range(len(resamples)):
        push(operand, resamples[i], stored[i], scores[i], spare)


@kernel
def pull_all(
    operand: Operand, resamples: np.ndarray, targets: np.ndarray, stored: np.ndarray, spare: np.ndarray
) -> None:
    for i in range(len(resamples)):
        pull(operand, resamples[i], targets[i], stored[i], spare)


@kernel
def _gather(
    starts: np.ndarray, rows: np.ndarray, values: np.ndarray, column: int, vector: np.ndarray
) -> float:
    """A compressed column times a vector. Without values, its cells are ones."""
    cells = rows[starts[column] : starts[column + 1]]
    total = vector.dtype.type(0)
    if len(values):
        entries = values[starts[column] : starts[column + 1]]
        for i in range(len(cells)):
            total += entries[i] * vector[cells[i]]
    else:
        for i in range(len(cells)):
            total += vector[cells[i]]
    return total


@kernel
def column_products(
    operand: Operand,
    resample: int,
    columns: np.ndarray,
    stored: np.ndarray,
    target: np.ndarray,
    out: np.ndarray,
) -> None:
    """Multiply each chosen column with `target`, given also as `stored`, its image under `pull`."""
    count, n_samples = len(columns), len(stored)
    if len(operand.dense):
        # Four columns share each load of the vector. Repeating the last keeps equal columns exactly tied.
        for first in range(0, count, 4):
            second, third, fourth = (
                min(first + 1, count - 1),
                min(first + 2, count - 1),
                min(first + 3, count - 1),
            )
            a, b = operand.dense[columns[first]], operand.dense[columns[second]]
            c, d = operand.dense[columns[third]], operand.dense[columns[fourth]]
            sum_a = sum_b = sum_c = sum_d = stored.dtype.type(0)
            for i in range(n_samples):
                sum_a += a[i] * stored[i]
                sum_b += b[i] * stored[i]
                sum_c += c[i] * stored[i]
                sum_d += d[i] * stored[i]
            out[first], out[second], out[third], out[fourth] = sum_a, sum_b, sum_c, sum_d
    else:
        for k in range(count):
            out[k] = _gather(operand.starts, operand.rows, operand.values, columns[k], stored)
    if len(operand.gap_rows):
        fill = part(operand.fill, resample)
        for k in range(count):
            in_gaps = _gather(operand.gap_starts, operand.gap_rows, operand.values[:0], columns[k], stored)
            out[k] += fill[columns[k]] * in_gaps
    from_offsets = dot(operand.offsets, stored)
    factor, extra = part(operand.factor, resample), part(operand.extra, resample)
    for k in range(count):
        out[k] = (out[k] + from_offsets) * factor[columns[k]]
    for row in range(len(extra)):
        for k in range(count):
            out[k] += extra[row, columns[k]] * target[n_samples + row]


@kernel
def combine_columns(
    operand: Operand,
    resample: int,
    columns: np.ndarray,
    weights: np.ndarray,
    score: np.ndarray,
    stored: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Write the score of the chosen columns under their `weights`, which are overwritten."""
    count, n_samples = len(columns), len(stored)
    factor, extra = part(operand.factor, resample), part(operand.extra, resample)
    for row in range(len(extra)):
        score[n_samples + row] = 0
        for k in range(count):
            score[n_samples + row] += extra[row, columns[k]] * weights[k]
    total = 0.0
    for k in range(count):
        weights[k] *= factor[columns[k]]
        total += weights[k]
    for i in range(n_samples):
        stored[i] = 0
    for i in range(len(operand.offsets)):
        stored[i] = total * operand.offsets[i]
    if len(operand.dense):
        in_fours = count - count % 4
        for k in range(0, in_fours, 4):
            a, b = operand.dense[columns[k]], operand.dense[columns[k + 1]]
            c, d = operand.dense[columns[k + 2]], operand.dense[columns[k + 3]]
            on_a, on_b, on_c, on_d = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
            for i in range(n_samples):
                stored[i] += on_a * a[i] + on_b * b[i] + on_c * c[i] + on_d * d[i]
        for k in range(in_fours, count):
            a, on_a = operand.dense[columns[k]], weights[k]
            for i in range(n_samples):
                stored[i] += on_a * a[i]
    else:
        for k in range(count):
            span = slice(operand.starts[columns[k]], operand.starts[columns[k] + 1])
            cells, entries, weight = operand.rows[span], operand.values[span], weights[k]
            for i in range(len(cells)):
                stored[cells[i]] += weight * entries[i]
    if len(operand.gap_rows):
        for k in range(count):
            filled = weights[k] * part(operand.fill, resample)[columns[k]]
            for cell in operand.gap_rows[operand.gap_starts[columns[k]] : operand.gap_starts[columns[k] + 1]]:
                stored[cell] += filled
    push(operand, resample, stored, score, spare)


@kernel
def combine_all(
    operand: Operand,
    columns: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
    stored: np.ndarray,
    spare: np.ndarray,
) -> None:
    for resample in range(len(scores)):
        combine_columns(
            operand, resample, columns[resample], weights[resample], scores[resample], stored, spare
        )
