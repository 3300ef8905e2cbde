import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sparsomics import impute_block
from sparsomics.errors import InputError


def cohort(n_samples=160, seed=0):
    """Ten features of `target` follow a factor that `near` has too. `far` is noise."""
    rng, samples = np.random.default_rng(seed), [f"s{row:03}" for row in range(n_samples)]
    blocks = {name: rng.normal(size=(n_samples, 20)) for name in ("target", "near", "far")}
    factor = 2 * rng.normal(size=(n_samples, 1))
    blocks["target"][:, :10] += factor
    blocks["near"][:, :10] += factor
    return {name: pd.DataFrame(5 + 3 * values, samples).add_prefix(name) for name, values in blocks.items()}


def test_the_stated_accuracy_is_that_on_the_imputed_samples():
    blocks = cohort(300)
    truth = blocks["target"][150:]
    imputed = impute_block(blocks | {"target": blocks["target"][:150]}, "target")
    actual = 1 - ((imputed.values - truth) ** 2).mean() / truth.var()
    for features, expected in (slice(10), 0.78), (slice(10, 20), 0):
        assert actual[features].mean() == pytest.approx(expected, abs=0.06)
        assert imputed.r_squared[features].mean() == pytest.approx(expected, abs=0.06)


def test_the_accuracy_is_that_of_the_blocks_which_those_samples_have():
    blocks = cohort()
    imputed = impute_block(
        blocks | {"target": blocks["target"][:120], "near": blocks["near"][:140]}, "target"
    )
    accuracy = imputed.samples.groupby("from_blocks")["r_squared"].mean()
    assert accuracy["near, far"] > 0.3 and accuracy["far"] < 0.02
    assert imputed.r_squared.mean() == pytest.approx(accuracy.mean())


def test_repeats_of_a_subject_are_held_out_together():
    blocks = {
        name: pd.concat([block, block.rename(index="{} again".format)]) for name, block in cohort(20).items()
    }
    del blocks["near"]
    subjects = blocks["far"].index.str[:4].to_series(index=blocks["far"].index)
    assert impute_block(blocks, "target").r_squared.mean() > 0.3
    assert impute_block(blocks, "target", groups=subjects).r_squared.mean() < 0.05


def test_blank_rows_sparse_blocks_and_the_order_of_rows_change_nothing():
    blocks = cohort(60)
    blocks["target"].iloc[::7, ::3] = np.nan
    expected = impute_block(blocks | {"target": blocks["target"][:50]}, "target").values
    blocks["target"][50:] = np.nan
    shuffled = {name: block.sample(frac=1, random_state=len(name)) for name, block in blocks.items()}
    pd.testing.assert_frame_equal(impute_block(shuffled, "target").values, expected)
    arrays = {name: block.to_numpy() for name, block in blocks.items()}
    values = impute_block(arrays | {"near": sparse.csr_array(arrays["near"])}, "target").values
    np.testing.assert_allclose(values, expected)


@pytest.mark.parametrize(
    ("name", "n_known", "message"), [("other", 60, "There are"), ("target", 10, "15 indep")]
)
def test_mistakes_are_named(name, n_known, message):
    blocks = cohort(60)
    with pytest.raises(InputError, match=message):
        impute_block(blocks | {"target": blocks["target"][:n_known]}, name)
