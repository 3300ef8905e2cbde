from collections import Counter

import numpy as np
import pytest

from sparsomics.errors import InputError
from sparsomics.simulate import planted_cohort, recovery_cohort


def test_samples_have_the_covariance_of_the_planted_model():
    cohort = planted_cohort(
        5, (14, 12), support=(4, 3), strengths=(0.9, 0.6), factor_correlation=0.4, cross_share=0.5,
        noise=0.5, noise_correlation=0.6, modules=1, module_size=5,
    )  # fmt: skip
    weights = np.hstack(cohort.weights)
    expected = weights.T @ np.array([[1, 0.4], [0.4, 1]]) @ weights
    for part, module in zip((slice(0, 14), slice(14, 26)), cohort.population.modules, strict=True):
        position = np.arange(module.shape[1])
        expected[part, part] += module.T @ module + 0.25 * 0.6 ** np.abs(position - position[:, None])
    np.testing.assert_allclose(np.cov(np.hstack(cohort.fresh(100_000).blocks).T), expected, atol=0.03)
    assert Counter(np.count_nonzero(cohort.weights[0], axis=0)) == {0: 6, 1: 4, 2: 4}


def test_the_seed_fixes_the_cohort_and_fresh_samples_are_new():
    cohort = recovery_cohort(0.5, seed=3)
    assert [block.shape for block in cohort.blocks] == [(100, 2000), (100, 500)]
    assert [np.abs(weights).sum() for weights in cohort.weights] == [10, 10]
    np.testing.assert_array_equal(cohort.blocks[1], recovery_cohort(0.5, seed=3).blocks[1])
    assert not np.isin(cohort.fresh(100, seed=3).factors, cohort.factors).any()


def test_samples_of_a_subject_are_near_copies():
    cohort = planted_cohort(60, (2000,), strengths=(), subject_sizes=(1, 2, 3, 4, 5), subject_similarity=0.9)
    assert Counter(Counter(cohort.subjects).values()) == dict.fromkeys(range(1, 6), 4)
    same = np.array(cohort.subjects)[:, None] == cohort.subjects
    np.testing.assert_allclose(np.corrcoef(cohort.blocks[0]), 0.9 * same + 0.1 * np.eye(60), atol=0.1)


def test_batches_and_the_covariate_are_all_that_confounded_blocks_share():
    cohort = planted_cohort(40, (30, 20), strengths=(), noise=0, batches=8, covariate_effect=1)
    batch = np.array(cohort.covariates["batch"])
    assert set(Counter(batch).values()) == {5}
    design = np.column_stack([batch[:, None] == np.unique(batch), cohort.covariates["covariate"]])
    assert np.linalg.matrix_rank(np.hstack(cohort.blocks)) == 9
    assert np.linalg.matrix_rank(np.hstack([design, *cohort.blocks])) == 9
    assert not cohort.fresh(10, confounded=False).blocks[0].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"support": 300}, "need 300 features"),
        ({"support": (1, 2, 3)}, "one a block"),
        ({"strengths": (1, 1, 1), "factor_correlation": -0.6}, "positive definite"),
        ({"cross_share": 0.5}, "two factors"),
        ({"subject_sizes": 0}, "needs a sample"),
    ],
)
def test_an_impossible_cohort_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        planted_cohort(20, **options)


def test_support_recovery_matches_components_to_factors():
    cohort = planted_cohort(5, 30, support=4, strengths=(1, 0.5))
    weights = -cohort.weights[0][1]
    weights[np.flatnonzero(weights)[0]] = 0
    weights[np.flatnonzero(~cohort.weights[0].any(axis=0))[:2]] = 0.1
    found = cohort.support_recovery(weights)
    np.testing.assert_allclose(
        [found["precision"], found["recall"], found["f1"]], [[0, 0.6], [0, 0.75], [0, 2 / 3]]
    )
    with pytest.raises(InputError, match="components × 30"):
        cohort.support_recovery(cohort.weights[0].T)
