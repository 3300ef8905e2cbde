"""Groups of features so alike that resamples pick now one and now another."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from sparsomics.solvers.alignment import centred_unit_rows

MIN_CORRELATION = 0.8
MIN_FREQUENCY = 0.1
MOST_FEATURES = 200


class Group(NamedTuple):
    members: np.ndarray  # the most often selected first
    frequency: float  # how often at least one member was selected


def group_candidates(frequency: np.ndarray) -> np.ndarray:
    """The features that are worth grouping, the most often selected first."""
    returning = np.flatnonzero(frequency >= MIN_FREQUENCY)
    return returning[np.argsort(-frequency[returning], kind="stable")[:MOST_FEATURES]]


def find_groups(candidates: np.ndarray, values: np.ndarray, selected: sparse.csr_array) -> list[Group]:
    """Each ungrouped candidate in turn gathers those that correlate with it.

    `values` is (samples, candidates), and `selected` is (fits, features).
    """
    directions = centred_unit_rows(values.T)
    alike = np.abs(directions @ directions.T) >= MIN_CORRELATION
    chosen, free, groups = selected[:, candidates].toarray(), np.ones(len(candidates), bool), []
    for leader in range(len(candidates)):
        members = alike[leader] & free
        if free[leader] and members.sum() > 1:
            groups.append(Group(candidates[members], float(chosen[:, members].any(axis=1).mean())))
            free &= ~members
    return groups
