from itertools import permutations

import numpy as np
import pytest
from scipy.linalg import subspace_angles

from sparsomics.solvers.alignment import leading_signs, match, match_similarity, subspace_agreement


def test_match_undoes_order_sign_and_scale():
    reference = np.random.default_rng(0).normal(size=(4, 30))
    other = reference[[2, 0, 3, 1]] * np.array([-2, 1, 0.1, -5])[:, None]
    order, signs = match(reference, other)
    assert order.tolist() == [1, 3, 0, 2]
    assert signs.tolist() == [1, -1, -1, 1]


@pytest.mark.parametrize("columns", [4, 5])
def test_assignment_is_the_best_of_all_permutations(columns):
    for similarity in np.random.default_rng(columns).uniform(-1, 1, (30, 4, columns)):
        order, signs = match_similarity(similarity)
        best = max(np.abs(similarity[range(4), chosen]).sum() for chosen in permutations(range(columns), 4))
        assert len(set(order)) == 4
        assert (similarity[range(4), order] * signs).sum() == pytest.approx(best)


def test_an_empty_component_takes_the_place_that_is_left():
    order, signs = match(np.eye(3), np.array([[0, 0, 0], [0, 0, -1], [1, 0, 0]]))
    assert order.tolist() == [2, 0, 1]
    assert signs.tolist() == [1, 1, -1]


def test_rounding_cannot_flip_a_sign():
    weights = np.array([[0.1, -0.9, 0.5], [-0.5, 0.5 + 1e-12, 0], [-0.5, 0.6, 0], [0, 0, 0]])
    assert leading_signs(weights).tolist() == [-1, -1, 1, 1]


def test_subspace_agreement_is_the_mean_squared_principal_cosine():
    a, b = np.random.default_rng(1).normal(size=(2, 3, 8))
    assert subspace_agreement(a, b) == pytest.approx(np.mean(np.cos(subspace_angles(a.T, b.T)) ** 2))
    assert subspace_agreement(a, a[[0, 1, 1]]) == pytest.approx(2 / 3)
    assert subspace_agreement(a, 0 * a) == 0
