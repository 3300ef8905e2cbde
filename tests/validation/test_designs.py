"""Cohorts on which a plain permutation test, or plain splits, would give the wrong verdict."""

import numpy as np
import pandas as pd
import pytest

from sparsomics import SparsePLS, validate
from sparsomics.design.samples import make_design
from sparsomics.errors import InputError
from sparsomics.validation import influence

QUICK = {"permutations": 39, "stability_pairs": 6}


def noise(rng, n_samples):
    return rng.normal(size=(n_samples, 40)), rng.normal(size=(n_samples, 30))


def with_factor(blocks, factor):
    return [block + 2 * factor[:, None] * (np.arange(block.shape[1]) < 5) for block in blocks]


def analyse(blocks, **options):
    return validate(SparsePLS(1, keep=(5, 5), n_starts=1), *blocks, **QUICK | options)


def first(tables):
    return tables["components"].iloc[0]


def test_a_shared_noise_level_is_no_shared_signal():
    rows = []
    for rng in map(np.random.default_rng, range(10)):
        sizes = np.repeat([3, 1], [5, 45])[:, None]
        rows.append(first(analyse([block * sizes for block in noise(rng, 50)])))
    assert sum(row.permutation_p_value <= 0.05 for row in rows) <= 1
    assert sum(row.significant for row in rows) <= 1


def test_subjects_that_all_differ_in_size_show_their_signal():
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(20), np.arange(1, 21))
    tables = analyse(with_factor(noise(rng, len(subjects)), rng.normal(size=20)[subjects]), groups=subjects)
    assert first(tables).significant
    assert "permutations" not in tables


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("is_within", [True, False])
def test_a_paired_design_finds_only_what_varies_within_pairs(declared, is_within):
    rng, pairs = np.random.default_rng(0), np.repeat(np.arange(30), 2)
    factor = rng.normal(size=60) if is_within else rng.normal(size=30)[pairs]
    blocks = [own + 3 * level[pairs] for own, level in zip(noise(rng, 60), noise(rng, 30), strict=True)]
    groups = pairs if declared else None
    tables = analyse(with_factor(blocks, factor), groups=groups, covariates=pairs.astype(str))
    weights = tables["weights"]
    assert first(tables).significant == is_within
    assert (weights["selection_frequency"][weights["feature"] < 5].sum() > 9) == is_within


def test_two_samples_are_no_finding_alone_and_are_named_where_they_lead_a_component():
    blocks = noise(np.random.default_rng(0), 60)
    for block in blocks:
        block[:2] += 8
    assert not first(analyse(blocks)).significant
    weak = 0.4 * np.random.default_rng(1).normal(size=60)
    blocks = [block[:, ::-1] for block in with_factor(blocks, weak)]
    assert first(analyse(blocks)).verdict == "shared signal, but it rests on a few samples"


def test_what_could_not_be_tested_is_not_called_absent():
    rng = np.random.default_rng(0)
    blocks = with_factor(noise(rng, 60), rng.normal(size=60))
    assert analyse(blocks, permutations=9)["summary"]["verdict"][0].startswith("undecided")
    emptied = validate(SparsePLS(1, l1=(9, 9)), *blocks, **QUICK)
    assert emptied["summary"]["verdict"][0].startswith("empty")
    assert first(emptied).p_value == 1


@pytest.mark.parametrize(
    "options",
    [{"outer_folds": 1}, {"stability_pairs": 0}, {"alpha": 5}, {"sheet": pd.DataFrame(index=["a"])}],
)
def test_impossible_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        analyse(noise(np.random.default_rng(0), 20), **options)


def test_covariates_of_whole_subjects_cost_subjects():
    subjects = np.repeat(np.arange(20), 3)
    assert make_design(60, subjects, {"site": (subjects // 2).astype(str)}).n_independent == 11
    assert make_design(60, subjects, {"visit": np.tile(list("abc"), 20)}).n_independent == 20


def test_leaving_subjects_out_equals_brute_force():
    rng = np.random.default_rng(0)
    (a, b), units = rng.normal(size=(2, 3, 24)), rng.permutation(np.arange(24) % 7)
    expected = [
        np.vecdot(a[:, kept], b[:, kept])
        / np.linalg.norm(a[:, kept], axis=1)
        / np.linalg.norm(b[:, kept], axis=1)
        for kept in units != np.arange(7)[:, None]
    ]
    np.testing.assert_allclose(influence.without_each(a, b, units), np.transpose(expected))
