"""What cohorts with modules, tails and technical artefacts need: two searches, q-values and checks."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sparsomics import JointSparsePLSCV, SparsePCACV, SparsePLS, SparsePLSCV, validate
from sparsomics.simulate import planted_cohort, recovery_cohort
from sparsomics.solvers.operators.block import Source
from sparsomics.solvers.operators.cross_correlation import probe
from sparsomics.solvers.operators.explicit import columns_of
from sparsomics.solvers.operators.flattening import flattened, learn_flattenings
from sparsomics.solvers.operators.resamples import resample
from sparsomics.validation.features import benjamini_yekutieli

QUICK = {"permutations": 39, "stability_pairs": 4}


@pytest.fixture(scope="module")
def among_modules():
    """A weak factor on 15 features a block, each of which also belongs to one of three strong modules."""
    cohort, rng = planted_cohort(130, (120, 90), support=15, strengths=0.9, seed=2), np.random.default_rng(2)
    for block in cohort.blocks:
        block += 2 * rng.normal(size=(130, 3))[:, np.arange(block.shape[1]) % 3]
    return cohort


def planted(cohort, block):
    return set(np.flatnonzero(cohort.weights[block].any(axis=0)))


def test_flattening_caps_the_singular_values_and_keeps_each_features_length(among_modules):
    x = among_modules.blocks[0]
    resamples = resample([Source(x)], np.ones((1, len(x)), bool))
    flat = columns_of(flattened(resamples, learn_flattenings(resamples)), slice(None)).T
    left, lengths, right = np.linalg.svd(stats.zscore(x, ddof=1), full_matrices=False)
    expected = stats.zscore(left * np.minimum(lengths, lengths[12]) @ right, ddof=1)
    np.testing.assert_allclose(flat.std(axis=0, ddof=1), 1, atol=1e-3)
    assert np.mean(flat * expected, axis=0).min() > 0.95


def test_probes_sum_the_powers_of_the_cross_correlations():
    x, y = planted_cohort(30, (40, 12), support=4).blocks
    probes = probe(resample([Source(x), Source(y)], np.ones((1, 30), bool)), (0, 1), 1)
    correlations = np.corrcoef(y.T, x.T)[:12, 12:]
    for power, found in zip((2, 4, 8), probes[2:], strict=True):
        np.testing.assert_allclose(np.sort(found[0]), np.sort((correlations**power).sum(axis=1)), rtol=1e-4)


def test_the_flattened_search_finds_a_factor_that_modules_hide_from_the_plain_one(among_modules):
    def f1(model):
        return among_modules.support_recovery(model.fit(*among_modules.blocks).x_weights_.T)["f1"][0]

    assert f1(SparsePLSCV(1, search="plain")) < 0.6
    tuned = SparsePLSCV(1)
    assert f1(tuned) > 0.9
    again = SparsePLS(1, **tuned.best_params_).fit(*among_modules.blocks)
    np.testing.assert_allclose(again.x_weights_, tuned.x_weights_)
    np.testing.assert_allclose(again.transform(among_modules.blocks[0]), tuned.x_scores_, atol=1e-9)


def test_the_associated_features_are_the_planted_ones(among_modules):
    tables = validate(SparsePLSCV("auto"), *among_modules.blocks, **QUICK)
    assert tables["components"]["significant"].sum() == 1
    features = tables["features"]
    assert features.groupby("block").size().tolist() == [120, 90]
    for b, block in enumerate("xy"):
        named = features.query(f"block == '{block}' and associated")
        assert len(named) >= 5 and set(named["feature"]) <= planted(among_modules, b)
        assert named["correlation"].abs().round(4).is_monotonic_decreasing


def test_q_values_are_benjamini_and_yekutielis():
    p_values = np.random.default_rng(0).random((3, 50)) ** 4
    expected = stats.false_discovery_control(p_values, axis=1, method="by")
    np.testing.assert_allclose(benjamini_yekutieli(p_values), expected)


@pytest.mark.parametrize("design", [{"subject_sizes": 4}, {"batches": 4, "batch_effect": 2}])
def test_null_features_keep_their_level_under_a_design(design):
    cohort = planted_cohort(128, (400, 20), support=8, strengths=1.5, seed=1, **design)
    options = {"groups": cohort.subjects, "covariates": cohort.covariates} | QUICK
    features = validate(SparsePLS(1, keep=(8, 8)), *cohort.blocks, **options)["features"].query(
        "block == 'x'"
    )
    is_null = ~features["feature"].isin(planted(cohort, 0))
    assert (features["p_value"][is_null] < 0.05).mean() < 0.09
    assert features["associated"][~is_null].sum() >= 6 and features["associated"][is_null].sum() <= 1


def test_sparse_pca_does_not_test_a_feature_against_itself():
    cohort = planted_cohort(130, (40,), support=5, strengths=1.0, seed=3)
    tables = validate(SparsePCACV(1, keep=20, shrink=False), cohort.blocks[0], **QUICK)
    named = set(tables["features"].query("associated")["feature"])
    assert named >= planted(cohort, 0) and len(named) <= 6  # of the 20 that make up the score


def test_sparse_pca_finds_nothing_in_narrow_noise():
    noise = [np.random.default_rng(seed).normal(size=(130, 4)) for seed in range(12)]
    found = [validate(SparsePCACV(1), block, **QUICK)["components"]["significant"][0] for block in noise]
    assert sum(found) <= 1


@pytest.mark.parametrize("n_blocks", [1, 2])
@pytest.mark.parametrize("n_factors", [0, 4])
def test_auto_fits_until_components_stop_holding(n_blocks, n_factors):
    strengths = np.linspace(1.3, 1, n_factors)
    blocks = planted_cohort(130, (60, 50)[:n_blocks], support=8, strengths=strengths, seed=5).blocks
    tables = validate((SparsePCACV, SparsePLSCV)[n_blocks - 1]("auto"), *blocks, **QUICK)
    holds = tables["components"]["significant"].tolist()
    assert holds == [True] * n_factors + [False] * (len(holds) - n_factors) and not holds[-1]
    assert tables["summary"].loc[0, ["rank", "at_component_limit"]].tolist() == [n_factors, False]


def test_reaching_the_limit_of_components_is_said(monkeypatch):
    monkeypatch.setattr("sparsomics.defaults.MOST_COMPONENTS", 2)
    blocks = planted_cohort(130, (60, 50), support=8, strengths=(1.3, 1.2, 1.1)).blocks
    assert "limit" in validate(SparsePLSCV("auto"), *blocks, **QUICK)["summary"]["verdict"][0]


def test_a_wider_grid_gives_the_count_that_no_grid_does():
    cohort = planted_cohort(100, (300, 200), support=40, strengths=1.0, seed=1)
    for keep in None, [10, 40, 160], [5, 10, 20, 40, 80]:
        counts = np.ravel(SparsePLSCV(1, keep=keep).fit(*cohort.blocks).best_params_["keep"])
        assert np.abs(counts - 40).max() <= 3


@pytest.mark.parametrize("widths", [(40, 60), (40, 40, 30)])
def test_the_order_of_the_blocks_decides_nothing_but_a_sign(widths):
    blocks = dict(zip("abc", planted_cohort(130, widths, support=8, strengths=0.6).blocks, strict=False))
    first, second = (
        validate(JointSparsePLSCV(2), given, **QUICK) for given in (blocks, dict(reversed(blocks.items())))
    )
    figures = ["heldout_correlation", "p_value", "permutation_p_value"]
    pd.testing.assert_frame_equal(first["components"][figures], second["components"][figures], atol=1e-4)
    ours, theirs = (
        tables["weights"].set_index(["block", "component", "feature"]).sort_index()
        for tables in (first, second)
    )
    np.testing.assert_allclose(ours["weight"].abs(), theirs["weight"].abs(), atol=1e-5)
    assert ours["stable"].equals(theirs["stable"])


def test_an_undeclared_batch_is_named_with_whether_each_component_survives_it():
    cohort, batch = planted_cohort(130, (60, 50), support=8, strengths=1.2, seed=4), np.arange(130) % 2
    blocks = [
        block + 5 * batch[:, None] * (weights == 0) * (np.arange(weights.size) % 4 == 0)
        for block, weights in zip(cohort.blocks, cohort.weights, strict=True)
    ]
    sheet = pd.DataFrame({"Plate": batch.astype(str), "diet": batch.astype(str)})
    verdicts = validate(SparsePLSCV(2), *blocks, sheet=sheet, **QUICK)["components"]["verdict"]
    assert verdicts.tolist() == [
        "shared signal; it does not survive adjustment for Plate",
        "new shared signal; it survives adjustment for Plate",
    ]


def counts_sharing_depth(seed, strengths, widths=(60, 40)):
    cohort, rng = (
        planted_cohort(130, widths, support=8, strengths=strengths, seed=seed),
        np.random.default_rng(seed),
    )
    depths = rng.lognormal(0, 0.7, (130, 1))
    return [
        rng.poisson(depths * rng.lognormal(3, 1, block.shape[1]) * np.exp(0.3 * block))
        for block in cohort.blocks
    ]


def test_counts_that_share_only_their_depth_are_no_finding():
    tables = [validate(SparsePLSCV(1), *counts_sharing_depth(seed, ()), **QUICK) for seed in range(4)]
    assert all(each["components"]["heldout_correlation"][0] > 0.5 for each in tables)
    assert not any(each["components"]["significant"][0] for each in tables)


def test_a_pattern_behind_the_depth_still_holds():
    components = validate(SparsePLSCV(2), *counts_sharing_depth(0, 2.0), **QUICK)["components"]
    assert sorted(components["caveats"][~components["significant"]]) == ["follows_depth"]
    assert components["significant"].sum() == 1


def test_features_are_not_named_for_following_the_depth():
    widths = (400, 300)  # so that the planted features are a small part of the totals
    tables = validate(SparsePLSCV(2), *counts_sharing_depth(0, 2.0, widths), **QUICK)
    holding = tables["components"].query("significant")["component"].item()
    named = tables["features"].query(f"associated and block == 'x' and component == {holding}")
    assert len(set(named["feature"]) - planted(planted_cohort(130, widths, support=8, seed=0), 0)) <= 2


def test_an_estimator_keeps_only_the_components_that_show_promise():
    blocks = planted_cohort(130, (60, 50), support=8, strengths=(1.3, 1.1), seed=5).blocks
    judged = validate(model := SparsePLSCV("auto"), *blocks, **QUICK)["components"]
    assert 2 <= model.fit(*blocks).x_weights_.shape[1] == len(judged) - 1


def test_an_uncentred_fit_tests_its_features_about_their_means():
    x, y = planted_cohort(100, (40, 20), support=8, strengths=1.5).blocks
    x[:, ::2] += 3
    found = [
        validate(SparsePLS(1, keep=8, center=center), x, y, **QUICK)["features"].query("block == 'x'")
        for center in (True, False)
    ]
    assert [table["associated"].sum() for table in found] == [8, 8]


def test_a_block_of_one_rare_marker_keeps_its_power():
    rng = np.random.default_rng(0)
    marker, genes = (np.arange(60) < 6)[:, None] * 1.0, rng.normal(size=(60, 20))
    genes[:, :1] += 3 * marker
    assert validate(SparsePLS(1, keep=1), marker, genes, **QUICK)["components"]["p_value"][0] <= 0.05


def test_a_link_needs_enough_samples_of_its_own():
    blocks = [pd.DataFrame(block).rename(index=str) for block in planted_cohort(100, (20, 20)).blocks]
    tables = validate(JointSparsePLSCV(1), {"a": blocks[0], "b": blocks[1][:12]}, **QUICK)
    assert tables["components"]["status"][0] == "too_small"


def test_a_factor_that_flattening_takes_for_a_module_passes_the_permutation_test():
    model, cohort = SparsePLS(1, keep=12), recovery_cohort(support=12, seed=500_009)
    assert validate(model, *cohort.blocks, **QUICK)["components"]["permutation_p_value"][0] <= 0.05
