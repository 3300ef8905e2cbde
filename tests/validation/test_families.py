import numpy as np
import pytest

from sparsomics.solvers.families import group_starts, is_saturated, saturation

FIRST, SECOND = np.eye(4)[:2], np.array([[1, 0, 0, 0], [0, 0.6, 0.8, 0]])


def test_families_follow_weights_and_not_objectives():
    solutions = np.array([SECOND, FIRST, -3 * FIRST[::-1] + 1e-3, SECOND[::-1], FIRST])
    objectives = np.array([1.0, 1.0, 2.0, 1.0, np.nan])
    families = group_starts(solutions, objectives)
    assert families.family.tolist() == [1, 0, 0, 1, 0]
    assert families.best_start.tolist() == [2, 0]
    assert families.frequency.tolist() == [0.6, 0.4]
    assert families.distance == pytest.approx([0, np.hypot(0.4, 0.8)], abs=1e-3)
    curve = saturation(families, objectives)
    assert curve.best_objective.tolist() == [1, 1, 2, 2, 2]
    assert curve.families_found.tolist() == [1, 2, 2, 2, 2]


def test_empty_and_duplicated_components_make_families_of_their_own():
    half = FIRST * [[1], [0]]
    solutions = np.array([FIRST, half, half[::-1], FIRST[[0, 0]], 0 * FIRST])
    assert group_starts(solutions, -np.arange(5)).family.tolist() == [0, 1, 1, 2, 3]
    assert len(group_starts(np.zeros((3, 1, 4)), np.zeros(3))) == 1


@pytest.mark.parametrize(
    ("found_best", "saturated"), [("010101", True), ("110000", False), ("000111", False), ("1", False)]
)
def test_saturation_needs_the_best_early_and_often(found_best, saturated):
    objectives = np.array([float(found) for found in found_best])
    solutions = np.array([FIRST if found else SECOND for found in objectives])
    assert is_saturated(group_starts(solutions, objectives), objectives) is saturated
