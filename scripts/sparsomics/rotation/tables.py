"""A rotation as tidy tables, for the workflow's `spca.rotation` and for notebooks. Numbering is from 1."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sparsomics import defaults
from sparsomics.rotation.result import Rotation
from sparsomics.rotation.search import RotationWarning, rotate
from sparsomics.rotation.simplicity import simplicity
from sparsomics.solvers.alignment import unit_rows
from sparsomics.solvers.collapse import check_collapse
from sparsomics.solvers.families import saturation


def rotation_tables(
    loadings: np.ndarray,
    features: Sequence[str],
    setting: str | Mapping[str, Any],
    *,
    seed: int = defaults.SEED,
    scaled: bool = True,
    scores: np.ndarray | None = None,
    samples: Sequence[str] | None = None,
) -> dict[str, pd.DataFrame]:
    """Rotate a block's dense components as `setting` says. The keys are the names of the result files.

    `loadings` (features × components) are the principal axes times their scores' standard deviations.
    `setting` is a criterion's name, or arguments of `rotate`. `scaled` says that the features have unit
    variance; if not, δ and the hyperplane cut-offs are taken relative to the longest row of loadings.
    With the dense `scores` (samples × components, on any scale) and `samples`, these are rotated too.
    Components past the block's rank are left out.
    """
    options = {"criterion": setting} if isinstance(setting, str) else dict(setting)
    sound = np.equal(check_collapse(loadings.T, correlation=loadings.T @ loadings).labels, "none")
    unit = 1.0 if scaled else float(np.linalg.norm(loadings, axis=1).max())
    with warnings.catch_warnings(action="ignore", category=RotationWarning):  # they go in the summary
        rotation = rotate(loadings[:, sound] / unit, **options, random_state=seed)

    numbers = np.arange(1, len(rotation.transform) + 1)
    pattern, structure = rotation.pattern * unit, rotation.structure * unit
    tables = {
        "rotation_summary": pd.DataFrame(
            [_summary(rotation) | {"normalize": bool(options.get("normalize"))}]
        ),
        "rotation_components": pd.DataFrame(
            {
                "component": numbers,
                "variance_share": np.sum(pattern * structure, axis=0) / np.sum(pattern * structure),
                "collapse": rotation.collapse.labels,
            }
        ),
        "rotation_loadings": _long("feature", features, pattern=pattern, structure=structure),
        "rotation_correlations": _long("other", numbers, correlation=rotation.factor_correlation),
        "rotation_transform": _long("dense_component", np.flatnonzero(sound) + 1, weight=rotation.transform),
        "rotation_trace": pd.DataFrame(rotation.trace),
        "rotation_starts": starts_table(rotation),
        "rotation_families": families_table(rotation),
        "rotation_simplicity": pd.DataFrame(
            [
                {"solution": "unrotated"} | simplicity(rotation.loadings.T),
                {"solution": "rotated"} | rotation.simplicity,
            ]
        ),
    }
    if scores is not None and samples is not None:
        standard = unit_rows(scores.T[sound]).T * np.sqrt(len(scores) - 1)
        tables["rotation_scores"] = _long("sample", samples, score=standard @ rotation.transform)
    return tables


def starts_table(rotation: Rotation) -> pd.DataFrame:
    """A row a start, in the order tried. The last two columns are the saturation curve."""
    curve = saturation(rotation.families, rotation.families.objective[rotation.families.family])
    finals = pd.DataFrame(
        {
            "kind": start.kind,
            "stop": start.stop,
            "iterations": len(start.criterion) - 1,
            "criterion": start.criterion[-1],
            "gradient_norm": start.gradient_norm[-1],
        }
        for start in rotation.starts
    )
    finals.insert(0, "start", curve.starts)
    # A start that did not converge is no candidate for the best, unless none did.
    candidates = finals["criterion"].where(finals["stop"].eq("converged") | (not rotation.converged))
    return finals.assign(
        family=rotation.families.family + 1,
        best_criterion=np.fmin.accumulate(candidates.to_numpy()),
        families_found=curve.families_found,
    )


def families_table(rotation: Rotation) -> pd.DataFrame:
    """A row a family of like solutions, best first."""
    families = rotation.families
    founders = [rotation.starts[start] for start in families.best_start]
    return pd.DataFrame(
        {
            "family": np.arange(1, len(families) + 1),
            "starts": families.count,
            "frequency": families.frequency,
            "criterion": [start.criterion[-1] for start in founders],
            "stop": [start.stop for start in founders],
            "distance": families.distance,
        }
    )


def _summary(rotation: Rotation) -> dict[str, Any]:
    return {
        "criterion": rotation.criterion,
        "oblique": rotation.oblique,
        "criterion_value": rotation.criterion_value,
        "converged": rotation.converged,
        "starts": len(rotation.starts),
        "families": len(rotation.families),
        "saturated": rotation.saturated,
        "condition_number": rotation.collapse.condition_number,
        "max_correlation": rotation.collapse.max_correlation,
        "problems": " ".join(rotation.problems),
    }


def _long(key: str, names: Sequence[Any] | np.ndarray, **matrices: np.ndarray) -> pd.DataFrame:
    """Stack names × components matrices, a component at a time."""
    count = next(iter(matrices.values())).shape[1]
    columns = {key: list(names) * count, "component": np.repeat(np.arange(1, count + 1), len(names))}
    return pd.DataFrame(columns | {name: matrix.T.ravel() for name, matrix in matrices.items()})
