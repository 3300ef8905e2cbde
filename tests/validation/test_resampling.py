from collections import Counter

import numpy as np
import pytest

from sparsomics.design import splits
from sparsomics.design.permutation import permutation_scheme
from sparsomics.design.samples import make_design

SUBJECTS = np.repeat(np.arange(30), np.resize([1, 2, 3], 30))


def test_folds_hold_out_every_subject_whole_and_once_a_repeat():
    design = make_design(60, SUBJECTS)
    masks = splits.folds(design, np.ones(60, bool), 5, 2, [0])
    assert ((~masks).reshape(2, 5, 60).sum(axis=1) == 1).all()
    assert not np.array_equal(masks[:5], masks[5:])
    for training in masks:
        assert not set(SUBJECTS[training]) & set(SUBJECTS[~training])


def test_inner_folds_stay_inside_their_rows():
    rows = SUBJECTS < 20
    assert not splits.folds(make_design(60, SUBJECTS), rows, 5, 2, [0])[:, ~rows].any()


def test_folds_keep_batches_in_proportion():
    batch = np.repeat(list("abcd"), 10)
    for training in splits.folds(make_design(40, covariates={"batch": batch}), np.ones(40, bool), 5, 1, [0]):
        assert set(Counter(batch[training]).values()) == {8}


@pytest.mark.parametrize("n_rows", [60, 57])
def test_the_halves_of_a_pair_share_no_subject_and_do_not_depend_on_their_batch(n_rows):
    subjects = SUBJECTS[:n_rows]
    design = make_design(n_rows, subjects)
    masks = splits.halves(design, range(6), seed=3)
    for first, second in masks.reshape(6, 2, -1):
        assert not set(subjects[first]) & set(subjects[second])
        assert len(set(subjects[first])) == len(set(subjects[second])) == design.n_units // 2
    assert np.array_equal(splits.halves(design, range(4, 6), seed=3), masks[8:])


def test_subjects_change_places_whole():
    exchange = permutation_scheme(make_design(60, SUBJECTS))
    assert np.array_equal(exchange.order(0, 0, 1), np.arange(60))
    for index in range(1, 20):
        order = exchange.order(0, index, 1)
        assert sorted(order) == list(range(60))
        assert len(set(zip(SUBJECTS, SUBJECTS[order], strict=True))) == 30
        assert (SUBJECTS[order] != SUBJECTS).mean() > 0.5


@pytest.mark.parametrize("subjects", [None, SUBJECTS])
@pytest.mark.parametrize("names", [["batch"], ["age"], ["batch", "age"], ["tiny batches"]])
def test_every_rearrangement_leaves_the_covariates_as_they_are(subjects, names):
    columns = {
        "batch": (SUBJECTS % 2).astype(str),
        "age": np.random.default_rng(0).normal(50, 10, 60),
        "tiny batches": (np.arange(60) // 4).astype(str),
    }
    design = make_design(60, subjects, {name: columns[name] for name in names})
    exchange, reflected = permutation_scheme(design), np.column_stack([np.ones(60), design.covariates])
    for normal in exchange.reflections:
        reflected -= 2 * np.outer(normal, normal @ reflected)
    for index in range(1, 10):
        order = exchange.order(0, index, 1)
        assert not np.array_equal(order, np.arange(60))
        np.testing.assert_allclose(reflected[order], reflected, atol=1e-8)
