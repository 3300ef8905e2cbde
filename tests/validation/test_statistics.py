import numpy as np
import pytest
from scipy import sparse

from sparsomics.validation.false_selections import expected_false, frequency_threshold, selector_size
from sparsomics.validation.interchangeable import find_groups
from sparsomics.validation.significance import holding, holm, permutation_test
from sparsomics.validation.stability import nogueira_index


def test_holm_by_hand():
    adjusted = holm(np.array([0.04, 0.01, np.nan, 0.03, 0.6]))
    np.testing.assert_allclose(adjusted, [0.09, 0.04, np.nan, 0.09, 0.6])


def test_nothing_holds_after_the_first_failure():
    assert holding(np.array([0.01, 0.2, 0.001]), 0.05).tolist() == [True, False, False]
    assert holding(np.array([0.01, np.nan, 0.001]), 0.05).tolist() == [True, False, False]


def test_the_maximum_over_a_grid_gives_every_rank_once():
    objectives = np.random.default_rng(0).gamma(2, size=(40, 6)) * np.arange(1, 7)
    p_values = [permutation_test(np.roll(objectives, shift, axis=0)).p_value for shift in range(40)]
    np.testing.assert_allclose(sorted(p_values), np.arange(1, 41) / 40)


def test_a_grid_that_empties_every_fit_is_not_significant():
    assert permutation_test(np.zeros((100, 3))).p_value == 1


def test_the_bound_matches_shah_and_samworths_table():
    assert expected_false(50, 1000, 0.6, 50) / 1000 == pytest.approx(2.61e-3, rel=0.01)


@pytest.mark.parametrize("width", [21, 200, 5000])
def test_the_selector_is_the_largest_that_keeps_the_bound(width):
    size = selector_size(width, 50)
    assert expected_false(size, width, 0.75, 50) <= 1 < expected_false(size + 1, width, 0.75, 50)
    threshold, bound = frequency_threshold(1.5 * size, width, 50, allowed=1)
    assert threshold > 0.75
    assert bound <= 1


def test_nogueiras_index_is_one_for_a_fixed_set_and_zero_for_random_ones():
    assert nogueira_index(np.ones(10), 100, 500) == 1
    selected = np.random.default_rng(0).random((100, 500)).argsort(axis=1) < 10
    assert nogueira_index(selected.mean(axis=0), 100, 500) == pytest.approx(0, abs=0.01)


def test_features_that_take_turns_form_a_group_that_always_returns():
    values = np.random.default_rng(0).normal(size=(50, 3))
    values[:, 2] = -values[:, 0] + 0.1 * values[:, 2]
    selected = sparse.csr_array(np.array([[1, 1, 0], [0, 1, 1], [1, 0, 0], [0, 0, 1]], bool))
    (group,) = find_groups(np.arange(3), values, selected)
    assert (group.members.tolist(), group.frequency) == ([0, 2], 1)
