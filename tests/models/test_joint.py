"""Many blocks at once, and against an outcome."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from oracle import aligned
from sparsomics import JointSparsePLS, JointSparsePLSCV, SparsePLS, SparsePLSDA, SparsePLSDACV
from sparsomics.errors import InputError
from sparsomics.simulate import planted_cohort


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def cohort(n_samples=80, seed=0, **options):
    return planted_cohort(n_samples, (40, 30, 20), support=6, strengths=1.2, seed=seed, **options)


def named(planted):
    samples = [f"s{index}" for index in range(len(planted.factors))]
    return {name: pd.DataFrame(block, samples) for name, block in zip("abc", planted.blocks, strict=True)}


@pytest.mark.parametrize("name", ["splsda", "block_spls", "block_splsda"])
@pytest.mark.usefixtures("either_precision")
def test_mixomics(shared, name):
    folder = shared / "reference" / f"mixomics_{name}_tcga"
    case = json.loads((folder / "case.json").read_text())
    blocks, keep = (
        {key: read(folder / path) for key, path in case["inputs"].items()},
        case["parameters"]["keepX"],
    )
    if name == "block_spls":
        model = JointSparsePLS(2, keep=keep | {"Y": case["parameters"]["keepY"]}, n_starts=1).fit(blocks)
    else:
        classes = blocks.pop("Y").iloc[:, 0]
        model = SparsePLSDA(2, keep=keep, n_starts=1).fit(blocks, classes)
    weights = {"Y": getattr(model, "outcome_weights_", None)} | model.weights_
    scores = {"Y": getattr(model, "outcome_scores_", None)} | model.scores_
    for block in case["inputs"]:
        for ours, kind in ((weights[block], "loadings"), (scores[block], "scores")):
            expected = read(folder / f"{kind}_{block}.tsv").to_numpy()
            np.testing.assert_allclose(aligned(ours, expected), expected, atol=1e-8, rtol=0)
            np.testing.assert_array_equal(ours != 0, expected != 0)
    for block, shares in model.explained_variance_ratio_.items():
        np.testing.assert_allclose(shares, case["prop_expl_var"][block], atol=1e-8)


def test_two_blocks_are_the_simplest_case():
    X, Y, _ = cohort().blocks
    pair, joint = SparsePLS(keep=(6, 5)).fit(X, Y), JointSparsePLS(keep=(6, 5)).fit([X, Y])
    np.testing.assert_array_equal(joint.weights_["0"], pair.x_weights_)
    np.testing.assert_array_equal(joint.scores_["1"], pair.y_scores_)


def test_each_block_follows_its_weighted_links():
    blocks = named(cohort())
    model = JointSparsePLS(1, links=[("a", "b"), ("b", "c", 0.5)], weighting="size").fit(blocks)
    sizes = np.array([40, 30, 20]) ** -0.5
    expected = np.array([[0, 1, 0], [1, 0, 0.5], [0, 0.5, 0]]) * np.outer(sizes, sizes)
    np.testing.assert_allclose(model.links_ / model.links_.sum(), expected / expected.sum())
    scores = np.hstack(list(model.scores_.values()))
    for links, (name, block) in zip(expected, blocks.items(), strict=True):
        gradient = ((block - block.mean()) / block.std()).to_numpy().T @ scores @ links
        np.testing.assert_allclose(model.weights_[name][:, 0], gradient / np.linalg.norm(gradient), atol=1e-8)


def test_the_grids_of_many_blocks_are_searched_along_their_diagonal():
    planted, grid = planted_cohort(120, [60] * 4, support=(4, 8, 16, 8), strengths=0.9), [2, 4, 8, 16, 32]
    model = JointSparsePLSCV(1, keep=[grid] * 4).fit(planted.blocks)
    assert len(model.cv_results_) <= 2 * (len(grid) + 1)  # two searches, each with its own choice
    for b, weights in enumerate(model.weights_.values()):
        assert planted.support_recovery(weights.T, b)["f1"][0] > 0.65
    plain = JointSparsePLS(1, **model.best_params_).fit(planted.blocks)
    np.testing.assert_array_equal(plain.weights_["2"], model.weights_["2"])


def test_classes_are_predicted_from_any_blocks_in_any_order():
    planted = cohort()
    fresh, classes = planted.fresh(300), lambda own: np.where(own.factors[:, 0] > 0.5, "high", "low")
    model, new = SparsePLSDACV(2).fit(named(planted), classes(planted)), named(fresh)
    assert model.score(new, classes(fresh)) > 0.88
    assert model.score({"c": new["c"]}, classes(fresh)) > 0.8
    partial = model.predict_proba({"a": new["a"], "b": new["b"].iloc[:100][::-1]})
    np.testing.assert_allclose(partial[:100], model.predict_proba({"b": new["b"], "a": new["a"]})[:100])
    np.testing.assert_allclose(partial[100:], model.predict_proba({"a": new["a"]})[100:])


def test_a_number_is_predicted_in_its_units_with_its_covariate():
    planted = cohort(covariate_effect=1.0)
    fresh, number = (
        planted.fresh(300),
        lambda own: 50 + 10 * own.factors[:, 0] + 8 * own.covariates["covariate"],
    )
    model = JointSparsePLS(keep=6).fit(planted.blocks, number(planted), covariates=planted.covariates)
    assert model.score(fresh.blocks, number(fresh), fresh.covariates) > 0.93


def test_one_dense_block_and_a_number_is_pls_regression():
    from sklearn.cross_decomposition import PLSRegression

    planted = cohort()
    X, y = planted.blocks[0], planted.factors[:, 0]
    expected = PLSRegression(3).fit(X, y).x_scores_
    np.testing.assert_allclose(
        aligned(JointSparsePLS(3).fit(X, y).transform(X), expected), expected, atol=1e-8
    )


def test_a_block_of_noise_gets_no_say():
    planted = cohort()
    blocks = [planted.blocks[0], np.random.default_rng(1).normal(size=(80, 500))]
    signature = SparsePLSDA(1, keep=25).fit(blocks, planted.factors[:, 0] > 0).signature_
    assert signature.groupby("block", sort=False)["standby"].all().tolist() == [False, True]


def test_it_works_as_a_scikit_learn_classifier():
    planted = cohort()
    model = clone(SparsePLSDA(1, keep=6))
    assert cross_val_score(model, planted.blocks[0], planted.factors[:, 0] > 0, cv=3).mean() > 0.8


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (SparsePLSDACV(), ["rare"] * 2 + ["common"] * 78, "too small to split into folds.*'rare' has 2"),
        (SparsePLSDA(), ["same"] * 80, "only one class"),
        (SparsePLSDA(), [None] + ["x", "y"] * 39 + ["x"], "missing value"),
        (SparsePLSDA(), np.linspace(0, 1, 80), "continuous"),
        (JointSparsePLS(), ["x", "y"] * 40, "SparsePLSDA"),
        (JointSparsePLS(), np.arange(79.0), "one value for each"),
        (JointSparsePLS(links=[("a", "b")]), None, "no path from 'a' to 'c'"),
        (JointSparsePLS(links=[("a", "z")]), None, "'z', which is not one of the blocks"),
        (JointSparsePLS(keep={"z": 3}), None, "'z', which is not a block"),
        (JointSparsePLS(weighting="big"), None, "equal, size"),
    ],
)
def test_mistakes_are_named(model, y, message):
    with pytest.raises(InputError, match=message):
        model.fit(named(cohort()), y)
