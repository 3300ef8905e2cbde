"""Joint and outcome models on samples that lack blocks."""

import numpy as np
import pandas as pd
import pytest

from sparsomics import JointSparsePLS, SparsePCA, SparsePLS, SparsePLSDA, validate
from sparsomics.errors import InputError

N = 90


def cohort(seed=0, names="abc"):
    """Blocks whose first five features follow one factor."""
    rng = np.random.default_rng(seed)
    factor = pd.Series(rng.normal(size=N), [f"s{i:02}" for i in range(N)])
    pattern = np.outer(factor, 1.5 * (np.arange(20) < 5))
    return {name: pd.DataFrame(pattern + rng.normal(3, 1, (N, 20)), factor.index) for name in names}, factor


def none_complete(blocks):
    return {name: block[np.arange(N) % 3 != b] for b, (name, block) in enumerate(blocks.items())}


def test_with_no_complete_sample_the_fit_is_a_fixed_point_of_the_pairwise_sums():
    blocks, factor = cohort()
    blocks = none_complete(blocks)
    model = JointSparsePLS(2).fit(blocks)
    left = {name: ((x - x.mean()) / x.std()).reindex(model.samples_) for name, x in blocks.items()}
    for k in range(2):
        scores = pd.DataFrame({name: x @ model.weights_[name][:, k] for name, x in left.items()})
        for name, x in left.items():
            np.testing.assert_allclose(model.scores_[name][:, k], scores[name], atol=1e-7)
            gradient = x.fillna(0).T @ scores.drop(columns=name).sum(axis=1)
            np.testing.assert_allclose(
                model.weights_[name][:, k], gradient / np.linalg.norm(gradient), atol=1e-6
            )
            score = scores[name].fillna(0)
            left[name] = x - np.outer(score, score @ x.fillna(0)) / (score @ score)
    for name, projected in model.transform(blocks).items():
        np.testing.assert_allclose(projected, model.scores_[name], atol=1e-7)
        assert abs(projected.iloc[:, 0].corr(factor)) > 0.9


def test_a_row_of_nan_is_an_absent_block():
    blocks, factor = cohort()
    blocks = none_complete(blocks)
    padded = {name: block.reindex(factor.index).to_numpy() for name, block in blocks.items()}
    by_name, by_nan = (
        SparsePLSDA(1).fit(blocks, factor > 0),
        SparsePLSDA(1).fit(padded, factor.to_numpy() > 0),
    )
    for name, values in padded.items():
        np.testing.assert_allclose(by_nan.weights_[name], by_name.weights_[name], atol=1e-9)
        np.testing.assert_array_equal(np.isnan(by_nan.scores_[name][:, 0]), np.isnan(values[:, 0]))
    assert by_nan.score(padded, factor.to_numpy() > 0) > 0.85


@pytest.mark.filterwarnings("ignore:Using the")
def test_a_pair_or_a_lone_block_leaves_a_blank_row_out_and_scores_it_nan():
    x, y = (block.to_numpy(copy=True) for block in cohort(names="xy")[0].values())
    x[:7] = np.nan
    model = SparsePLS(1).fit(x, y)
    np.testing.assert_allclose(model.x_scores_[7:], SparsePLS(1).fit(x[7:], y[7:]).x_scores_)
    assert np.isnan(model.x_scores_[:7]).all() and np.isnan(model.predict(x)[:7]).all()
    np.testing.assert_allclose(SparsePCA(1).fit_transform(x)[7:], SparsePCA(1).fit_transform(x[7:]))


def test_complete_samples_alone_can_be_asked_for():
    blocks = cohort()[0]
    with pytest.warns(UserWarning, match="Using the 60 samples"):
        model = JointSparsePLS(1, samples="complete").fit(blocks | {"b": blocks["b"][:60]})
    expected = JointSparsePLS(1).fit({name: block[:60] for name, block in blocks.items()})
    np.testing.assert_allclose(model.weights_["a"], expected.weights_["a"])


def test_a_thin_link_is_dropped_and_named():
    blocks = cohort()[0]
    with pytest.warns(UserWarning, match="to link b and c"):
        model = JointSparsePLS(1).fit(blocks | {"b": blocks["b"][:47], "c": blocks["c"][43:]})
    np.testing.assert_array_equal(model.links_, [[0, 1, 1], [1, 0, 0], [1, 0, 0]])


@pytest.mark.filterwarnings("ignore:Too few samples")
def test_validation_scores_each_block_on_the_samples_that_have_it():
    blocks = cohort()[0]
    blocks |= {"b": blocks["b"][:47], "c": blocks["c"][43:]}
    tables = validate(JointSparsePLS(1, keep=5), blocks, permutations=99, stability_pairs=2)
    scores = tables["scores"].pivot(index="sample", columns="block", values="heldout_score")
    assert scores.count().tolist() == [90, 47, 47]
    links = tables["links"]
    assert links["n_samples"].tolist() == [47, 47, 4] and links["dropped"].tolist() == [False, False, True]
    assert links["joined"].tolist() == [True, True, False]
    np.testing.assert_allclose(links["heldout_correlation"][:2], scores.corr().iloc[0, 1:], atol=0.03)


@pytest.mark.filterwarnings("ignore:Too few samples")
def test_blocks_that_meet_only_through_another_are_fitted_and_transformed():
    blocks = cohort()[0]
    blocks |= {"a": blocks["a"][:45], "c": blocks["c"][45:]}
    model = JointSparsePLS(1, keep=5)
    np.testing.assert_allclose(model.fit_transform(blocks)["c"], model.scores_["c"], atol=1e-7)
    assert np.flatnonzero(model.weights_["c"]).tolist() == [0, 1, 2, 3, 4]


def test_blocks_that_no_link_connects_are_named():
    blocks = {name: x[:46] if name in "ab" else x[44:] for name, x in cohort(names="abcd")[0].items()}
    with pytest.raises(InputError, match="No link connects 'a', 'b' to 'c', 'd'"):
        JointSparsePLS(1).fit(blocks)


@pytest.mark.parametrize("narrow", ["a", "c"])
def test_a_block_of_one_feature_leaves_the_later_components_to_the_others(narrow):
    blocks, second = cohort()[0], cohort(seed=1)[1]
    for block in blocks.values():
        block.iloc[:, 10:15] += second.to_numpy()[:, None]
    model = JointSparsePLS(2).fit(blocks | {narrow: blocks[narrow][[0]]})
    assert not model.weights_[narrow][:, 1].any() and model.converged_.all()
    assert abs(np.corrcoef(model.scores_["b"][:, 1], second)[0, 1]) > 0.8


def test_a_block_with_nothing_left_does_not_dilute_the_held_out_correlation():
    blocks, second = cohort()[0], cohort(seed=1)[1]
    for block in blocks.values():
        block.iloc[:, 10:15] += second.to_numpy()[:, None]
    blocks["c"] = blocks["c"][[0]]
    tables = validate(JointSparsePLS(2, keep=5), blocks, permutations=39, stability_pairs=1)
    later, link = tables["components"].iloc[1], tables["links"].query("component == 2").iloc[0]
    assert later["heldout_correlation"] == pytest.approx(link["heldout_correlation"])
    assert later["status"] == "holds" and later["trimmed_heldout_correlation"] > 0.6


def test_gaps_below_detection_keep_a_present_or_absent_feature():
    rng = np.random.default_rng(0)
    is_case, x = np.arange(60) < 25, rng.normal(25, 1, (60, 30))
    x[~is_case, 7] = np.nan
    model = SparsePLSDA(1, keep=1, impute="minimum").fit(x, is_case)
    assert model.weights_["x"][7, 0] > 0 and model.score(x, is_case) > 0.85
    assert SparsePLSDA(1, keep=1).fit(x, is_case).weights_["x"][7, 0] == 0
