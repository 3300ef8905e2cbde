from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn import model_selection as ms

from sparsomics.design.permutation import permutation_scheme
from sparsomics.design.samples import make_design
from sparsomics.errors import InputError

SUBJECTS = np.repeat(np.arange(30), np.resize([1, 2, 3], 30))


def test_folds_hold_out_every_subject_whole_and_once_a_repeat():
    design = make_design(60, SUBJECTS)
    masks = design.folds(np.ones(60, bool), 5, 2, [0]).training
    assert ((~masks).reshape(2, 5, 60).sum(axis=1) == 1).all()
    assert not np.array_equal(masks[:5], masks[5:])
    for training in masks:
        assert not set(SUBJECTS[training]) & set(SUBJECTS[~training])


def test_inner_folds_stay_inside_their_rows():
    rows = SUBJECTS < 20
    assert not np.array(make_design(60, SUBJECTS).folds(rows, 5, 2, [0]))[..., ~rows].any()


def folds_by(splitter, subjects=None, rows=None):
    design = replace(make_design(60, subjects), splitter=splitter)
    return design.folds(np.ones(60, bool) if rows is None else rows, 5, 2, [0])


@pytest.mark.parametrize(
    "splitter", [ms.TimeSeriesSplit(3), ms.ShuffleSplit(4, train_size=0.5, test_size=0.2, random_state=0)]
)
def test_a_splitter_gives_its_own_folds(splitter):
    folds = folds_by(splitter)
    for training, held_out, (train, test) in zip(*folds, splitter.split(SUBJECTS), strict=True):
        assert set(np.flatnonzero(training)) == set(train) and set(np.flatnonzero(held_out)) == set(test)


@pytest.mark.parametrize("splitter", [ms.RepeatedKFold(n_splits=3, n_repeats=2), ms.GroupKFold(6)])
def test_a_splitter_never_parts_a_subject(splitter):
    folds = folds_by(splitter, SUBJECTS)
    assert len(folds.training) == 6 and (folds.held_out.sum(axis=0) == folds.repeat.max() + 1).all()
    assert not any(set(SUBJECTS[training]) & set(SUBJECTS[~training]) for training in folds.training)


def test_inner_folds_are_the_splitters_other_folds():
    outer = folds_by(ms.KFold(4))
    assert np.array_equal(folds_by(ms.KFold(4), rows=outer.training[0]).held_out, outer.held_out[1:])


def test_fixed_folds_that_part_a_subject_are_refused():
    with pytest.raises(InputError, match="one subject in different folds"):
        folds_by(ms.PredefinedSplit(np.arange(60) % 3), SUBJECTS)


def test_folds_keep_batches_in_proportion():
    batch = np.repeat(list("abcd"), 10)
    for training in make_design(40, covariates={"batch": batch}).folds(np.ones(40, bool), 5, 1, [0]).training:
        assert set(Counter(batch[training]).values()) == {8}


@pytest.mark.parametrize("n_rows", [60, 57])
def test_the_halves_of_a_pair_share_no_subject_and_do_not_depend_on_their_batch(n_rows):
    subjects = SUBJECTS[:n_rows]
    design = make_design(n_rows, subjects)
    masks = design.halves(range(6), seed=3)
    for first, second in masks.reshape(6, 2, -1):
        assert not set(subjects[first]) & set(subjects[second])
        assert len(set(subjects[first])) == len(set(subjects[second])) == design.n_units // 2
    assert np.array_equal(design.halves(range(4, 6), seed=3), masks[8:])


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
