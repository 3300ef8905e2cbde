"""Several studies in one cohort: each is standardised on its own, and left out whole."""

import numpy as np

from sparsomics import defaults
from sparsomics.design.splits import Folds
from sparsomics.errors import InputError

# Nested folds cost the square of their number, so more studies than this are left out a few at a time.
_MOST_FOLDS = 10


def study_codes(labels: np.ndarray) -> np.ndarray:
    """Number the studies in the order of their names."""
    names, codes, sizes = np.unique(np.asarray(labels, str), return_inverse=True, return_counts=True)
    if sizes.min() < defaults.MIN_SAMPLES:
        raise InputError(
            f"The study {str(names[sizes.argmin()])!r} has only {sizes.min()} of these samples, and it takes "
            f"{defaults.MIN_SAMPLES} to standardise within it. Merge it with another, or leave it out."
        )
    return codes


def leave_one_out(studies: np.ndarray, units: np.ndarray) -> Folds:
    """A subject that is in several studies never trains a fit that is tested on it."""
    held_out = studies % _MOST_FOLDS == np.arange(min(studies.max() + 1, _MOST_FOLDS))[:, None]
    return Folds(np.array([~np.isin(units, units[rows]) for rows in held_out]), held_out)


def refuse_confounded(studies: np.ndarray, names: list[str], outcome: str, values: np.ndarray) -> None:
    """Standardising a study whose samples all have one outcome would erase that outcome from its features."""
    alike = [name for code, name in enumerate(names) if len(np.unique(values[studies == code], axis=0)) < 2]
    if alike:
        raise InputError(
            f"The study is confounded with the outcome: all samples of {', '.join(map(repr, alike[:5]))} "
            f"have the same {outcome!r}, so its effect there cannot be told from the study's own. "
            "Use only studies in which the outcome varies, or choose another outcome."
        )
