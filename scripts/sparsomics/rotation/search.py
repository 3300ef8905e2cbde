"""Rotate loadings to simple structure. A rotated pattern is easier to read, but it is not sparse."""

import warnings
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from sparsomics import defaults
from sparsomics.errors import InputError
from sparsomics.rotation.criteria import Criterion, Geomin, Lp, Oblimin, Varimax
from sparsomics.rotation.descent import descend, random_start, whitened_start
from sparsomics.rotation.result import Rotation, RotationStart
from sparsomics.solvers.alignment import leading_signs
from sparsomics.solvers.families import OBJECTIVE_TIE, Families, group_starts, is_saturated

CRITERIA = ("varimax", "quartimin", "oblimin", "geomin", "lp")
DEFAULT_CRITERION = "quartimin"
OBLIMIN_GAMMA = 0.0
GEOMIN_DELTA = 0.01
LP_POWER = 1.0
# Relative to the mean squared length of a row, so that Lᵖ does not depend on the loadings' unit.
LP_SMOOTHING = 1e-4
TOLERANCE = 1e-7
# A row or direction this much smaller than the largest is rounding error.
NEGLIGIBLE = 1e-10


class RotationWarning(UserWarning):
    """The reported rotation did not converge, or its components are nearly collinear."""


def rotate(
    loadings: Any,
    criterion: str = DEFAULT_CRITERION,
    *,
    oblique: bool | None = None,
    normalize: bool = False,
    gamma: float | None = None,
    delta: float | None = None,
    power: float | None = None,
    n_starts: int | str = "auto",
    init: Any = None,
    tol: float = TOLERANCE,
    max_iter: int = defaults.MAX_ITERATIONS,
    random_state: int | np.random.Generator | None = defaults.SEED,
) -> Rotation:
    """Rotate `loadings` A (features × components) to the pattern A T⁻ᵀ that minimises `criterion`.

    The best converged start is reported. Its components are sorted by variance, each with its largest
    loading positive.

    Parameters
    ----------
    loadings : (features, components)
    criterion : {"varimax", "quartimin", "oblimin", "geomin", "lp"}
    oblique : bool, optional
        Whether components may correlate. By default they may, except under varimax.
    normalize : bool
        Kaiser normalisation: give every row unit length while rotating.
    gamma, delta, power : float, optional
        Of oblimin (0 by default), of geomin (0.01, which suits standardised features), and of lp (1).
    n_starts : int or "auto"
        The first start is the identity, the second is whitened, and the others are random. "auto" takes 20,
        and doubles that until the search is saturated, up to 100.
    init : array, optional
        A starting T, or a stack of them, in place of those starts.
    tol : float
        Bounds the norm of the projected gradient, for A scaled to a mean squared row length of 1.
    max_iter : int
    random_state : int or Generator

    Returns
    -------
    Rotation

    Examples
    --------
    >>> from sparsomics import rotate
    >>> mixed = [[0.8, 0.6], [0.4, 0.3], [-0.3, 0.4], [-0.3, 0.4]]
    >>> abs(rotate(mixed, "varimax").pattern).round(2).tolist()
    [[1.0, 0.0], [0.5, 0.0], [0.0, 0.5], [0.0, 0.5]]
    """
    matrix = _checked_loadings(loadings)
    oblique = criterion != "varimax" if oblique is None else bool(oblique)
    _check_search(criterion, oblique, n_starts, tol, max_iter)

    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    working = (
        matrix / np.where(lengths > NEGLIGIBLE * lengths.max(), lengths, np.inf) if normalize else matrix
    )
    unit = float(np.linalg.norm(working) / np.sqrt(len(working)))
    loss, degree = _scaled_criterion(criterion, unit, gamma=gamma, delta=delta, power=power)
    search = _Search(np.asfortranarray(working / unit), loss, oblique, tol, max_iter)

    seed = int(np.random.default_rng(random_state).integers(2**32))
    if init is None:
        starts = search.from_own_starts(0, defaults.STARTS if n_starts == "auto" else int(n_starts), seed)
    else:
        starts = [search.run("given", start) for start in _checked_starts(init, matrix.shape[1], oblique)]
    families, ranks = _rank(matrix, starts)
    if init is None and n_starts == "auto":
        while _worth_more_starts(starts, families, ranks):
            starts += search.from_own_starts(len(starts), min(2 * len(starts), defaults.MAX_STARTS), seed)
            families, ranks = _rank(matrix, starts)

    rotation = Rotation(
        criterion=criterion,
        oblique=oblique,
        loadings=matrix,
        feature_names=list(loadings.index) if hasattr(loadings, "columns") else None,
        transform=_in_standard_order(matrix, starts[families.best_start[0]].transform),
        starts=[replace(start, criterion=start.criterion * unit**degree) for start in starts],
        families=families,
        saturated=is_saturated(families, ranks),
    )
    for message in rotation.problems:
        warnings.warn(message, RotationWarning, stacklevel=2)
    return rotation


@dataclass(frozen=True)
class _Search:
    loadings: np.ndarray
    loss: Criterion
    oblique: bool
    tol: float
    max_iter: int

    def run(self, kind: str, start: np.ndarray) -> RotationStart:
        descent = descend(
            self.loadings, start, self.loss, oblique=self.oblique, tol=self.tol, max_iter=self.max_iter
        )
        return RotationStart(kind=kind, **vars(descent))

    def from_own_starts(self, first: int, stop: int, seed: int) -> list[RotationStart]:
        return [self.run(*self._start(index, seed)) for index in range(first, stop)]

    def _start(self, index: int, seed: int) -> tuple[str, np.ndarray]:
        if index == 0:
            return "identity", np.eye(self.loadings.shape[1])
        if index == 1:
            return "whitened", whitened_start(self.loadings, oblique=self.oblique)
        return "random", random_start(self.loadings.shape[1], seed, index)


def _rank(loadings: np.ndarray, starts: list[RotationStart]) -> tuple[Families, np.ndarray]:
    """The starts' families, and the objectives (larger is better) that they were ranked by."""
    objectives = -np.array([start.criterion[-1] for start in starts])
    # A criterion can fall without end as axes merge, so an unfinished start must not beat a finished one.
    for preferred in ({"converged"}, {"max_iter", "stalled"}):
        eligible = np.array([start.stop in preferred for start in starts])
        if eligible.any():
            objectives[~eligible] = np.nan
            break
    # Among equal optima the earliest start wins, and not the one that rounding favours.
    best = np.nanmax(objectives)
    objectives[np.isclose(objectives, best, rtol=OBJECTIVE_TIE, atol=NEGLIGIBLE)] = best
    # In an orthonormal basis of the loadings' span, the patterns keep their cosines and are only k × k.
    patterns = np.linalg.inv([start.transform for start in starts]) @ np.linalg.qr(loadings).R.T
    return group_starts(patterns, objectives), objectives


def _worth_more_starts(starts: list[RotationStart], families: Families, ranks: np.ndarray) -> bool:
    some_converged = any(start.stop == "converged" for start in starts)
    return some_converged and len(starts) < defaults.MAX_STARTS and not is_saturated(families, ranks)


def _in_standard_order(loadings: np.ndarray, transform: np.ndarray) -> np.ndarray:
    pattern = np.linalg.solve(transform, loadings.T)
    variance = np.sum(pattern.T * (loadings @ transform), axis=0)
    return (transform * leading_signs(pattern))[:, np.argsort(-variance, kind="stable")]


def _scaled_criterion(name: str, unit: float, **given: float | None) -> tuple[Criterion, float]:
    """The criterion for loadings divided by `unit`, and the power of `unit` that restores its value."""
    owners = {"gamma": "oblimin", "delta": "geomin", "power": "lp"}
    chosen = {key: value for key, value in given.items() if value is not None}
    for key, value in chosen.items():
        if owners[key] != name:
            raise InputError(f"{key} belongs to criterion {owners[key]!r}, not {name!r}. Leave it out.")
        if not np.isfinite(value):
            raise InputError(f"{key} is {value}. Give a finite number.")
    if name == "geomin":
        if (delta := chosen.get("delta", GEOMIN_DELTA)) <= 0:
            raise InputError(f"delta is {delta}. Give a positive number, such as {GEOMIN_DELTA}.")
        return Geomin(delta / unit**2), 2
    if name == "lp":
        if not 0 < (power := chosen.get("power", LP_POWER)) <= 1:
            raise InputError(f"power is {power}. Give a number above 0 and at most 1.")
        return Lp(power, LP_SMOOTHING), power
    return (Varimax() if name == "varimax" else Oblimin(chosen.get("gamma", OBLIMIN_GAMMA))), 4


def _checked_loadings(loadings: Any) -> np.ndarray:
    try:
        matrix = np.array(loadings, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"loadings must be dense numbers, with any names in the index: {error}") from error
    if matrix.ndim != 2 or not 0 < matrix.shape[1] <= matrix.shape[0]:
        raise InputError(
            f"loadings have shape {matrix.shape}. Give features in rows and components in columns, "
            "with no more components than features: for a fitted PCA, transpose components_."
        )
    if not np.isfinite(matrix).all():
        row = np.argmin(np.isfinite(matrix).all(axis=1))
        raise InputError(f"loadings have a missing or infinite value in row {row + 1}. Drop that feature.")
    if (rank := np.linalg.matrix_rank(matrix, rtol=NEGLIGIBLE)) < matrix.shape[1]:
        raise InputError(
            f"the {matrix.shape[1]} columns of loadings span only {rank} dimensions. "
            "Drop the components that are zero or that repeat others."
        )
    return matrix


def _check_search(criterion: str, oblique: bool, n_starts: int | str, tol: float, max_iter: int) -> None:
    if criterion not in CRITERIA:
        raise InputError(f"criterion is {criterion!r}. Choose one of {', '.join(CRITERIA)}.")
    if criterion == "varimax" and oblique:
        raise InputError("varimax is orthogonal only. For correlated components, choose quartimin.")
    if n_starts != "auto" and not (isinstance(n_starts, Integral) and int(n_starts) >= 1):
        raise InputError(f"n_starts is {n_starts!r}. Give 'auto' or a whole number from 1.")
    if not (tol > 0 and max_iter >= 1):
        raise InputError(f"tol is {tol} and max_iter is {max_iter}. Both must be positive.")


def _checked_starts(init: Any, k: int, oblique: bool) -> np.ndarray:
    """The given starts, moved to the nearest transforms that meet the constraint."""
    starts = np.array(init, dtype=np.float64, ndmin=3)
    if starts.shape[1:] != (k, k) or not starts.size or not np.isfinite(starts).all():
        raise InputError(f"init has shape {np.shape(init)}. Give finite {k} × {k} transforms.")
    if np.abs(starts.mT @ starts - np.eye(k)).max() < 1e-14:
        return starts
    left, singular, right = np.linalg.svd(starts)
    if np.any(singular[:, -1] <= NEGLIGIBLE * singular[:, 0]):
        raise InputError("init holds a singular transform. Give invertible ones.")
    return starts / np.linalg.norm(starts, axis=1, keepdims=True) if oblique else left @ right
