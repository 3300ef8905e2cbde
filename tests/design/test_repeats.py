"""Samples that were entered twice under new ids."""

import numpy as np
import pytest

from sparsomics import SparsePLSCV, validate
from sparsomics.design.repeats import repeated_pairs


@pytest.mark.parametrize("error", [0, 0.1, 0.3])
@pytest.mark.parametrize("n_samples", [40, 2500])
def test_copies_are_found_with_or_without_measurement_error(n_samples, error):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(n_samples, 100))
    values[-3:] = values[[4, 9, 9]] + error * rng.normal(size=(3, 100))
    values[rng.random(values.shape) < 0.005] = np.nan
    last = n_samples - 1
    assert repeated_pairs(values).tolist() == [[4, last - 2], [9, last - 1], [9, last], [last - 1, last]]


LOOK_ALIKES = {
    "replicates of treatments": lambda rng: (
        4 * rng.normal(size=(12, 80)).repeat(3, 0) + rng.normal(size=(36, 80))
    ),
    "a rare subtype": lambda rng: (
        rng.normal(size=(40, 80)) + np.outer(np.arange(40) < 2, 5 * rng.normal(size=80))
    ),
    "two factors": lambda rng: (
        rng.normal(size=(60, 2)) @ rng.normal(size=(2, 50)) + rng.normal(0, 0.1, (60, 50))
    ),
    "narrow": lambda rng: rng.normal(size=(300, 3)).round(1),
    "binary": lambda rng: 1.0 * (rng.random((200, 60)) < 0.02),
    "ratings": lambda rng: np.clip(
        np.round(3 * rng.normal(size=(400, 1)) + rng.normal(0, 0.5, (400, 15))), 0, 9
    ),
    "shallow counts": lambda rng: np.log1p(
        rng.poisson(np.exp(rng.normal(-1, 1.5, (100, 1)) + rng.normal(size=60)))
    ),
}


@pytest.mark.parametrize("kind", LOOK_ALIKES)
def test_samples_that_merely_resemble_each_other_are_left_alone(kind):
    assert not any(len(repeated_pairs(LOOK_ALIKES[kind](np.random.default_rng(seed)))) for seed in range(10))


@pytest.mark.filterwarnings("ignore:3 pairs")
def test_noise_with_three_samples_entered_twice_is_no_finding():
    n_found = 0
    for rng in map(np.random.default_rng, range(5)):
        values = rng.normal(size=(40, 300))
        values[37:] = values[:3] + rng.normal(0, 0.1, (3, 300))
        tables = validate(
            SparsePLSCV(1, keep=20), values[:, :200], values[:, 200:], permutations=99, stability_pairs=1
        )
        n_found += tables["components"]["significant"].sum()
        assert tables["repeats"].groupby("group")["sample"].agg(set).tolist() == [{0, 37}, {1, 38}, {2, 39}]
    assert n_found <= 1


def test_copies_in_another_batch_stay_in_one_fold_and_are_named():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(40, 300)), rng.normal(size=(40, 5))
    x[37:], batch = x[:3], np.where(np.arange(40) < 20, "a", "b")
    x[20:] += 2 * rng.normal(size=300)
    model = SparsePLSCV(1, keep=(5, 2))
    with pytest.warns(UserWarning, match="0 and 37; 1 and 38; 2 and 39"):
        model.fit(x, y, covariates={"batch": batch})
    study = model.make_study(model.read_blocks(x, y), covariates={"batch": batch})
    training = study.tuning_folds(study.all_rows).training
    assert study.design.n_units == 37 and (training[:, :3] == training[:, 37:]).all()
