"""Structured sparsity through the estimators, on planted truth."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sparsomics import JointSparsePLS, SparsePCA, SparsePCACV, SparsePLS, SparsePLSCV, validate
from sparsomics.errors import InputError
from sparsomics.models.structure import UnmatchedNamesWarning

WIDTH = 200
NAMES = [f"g{j}" for j in range(WIDTH)]
LABELS = np.arange(WIDTH) // 10
PLANTED = (LABELS == 4) | (LABELS == 5)
PLACES = pd.DataFrame({"chromosome": "chr1", "position": np.arange(WIDTH)}, NAMES)
CHAIN = sparse.eye_array(WIDTH, k=1)
QUICK = {"stability_pairs": 5, "permutations": 39}


def cohort(weight, seed=0):
    """One factor on features 40 to 59 of X, and on five of Y's."""
    rng = np.random.default_rng(seed)
    factor = rng.normal(size=(80, 1))
    X = pd.DataFrame(rng.normal(size=(80, WIDTH)) + weight * factor * PLANTED, columns=NAMES)
    return X, pd.DataFrame(rng.normal(size=(80, 15)) + factor * (np.arange(15) < 5))


def overlapping(seed=0):
    """Three factors on ten features each, of which neighbours share five."""
    rng = np.random.default_rng(seed)
    loadings = np.array([np.roll(np.arange(30) < 10, 5 * k) * rng.uniform(0.5, 2, 30) for k in range(3)])
    return rng.normal(size=(80, 3)) @ loadings + rng.normal(size=(80, 30))


def f1(weights):
    return 2 * ((weights != 0) & PLANTED).sum() / ((weights != 0).sum() + PLANTED.sum())


@pytest.mark.parametrize("known", [{"feature_groups": (LABELS, None)}, {"graph": {"x": PLACES}}])
def test_tuned_structure_recovers_a_weak_factor_and_refits_from_its_best_params(known):
    gains = []
    for seed in range(3):
        X, Y = cohort(0.3, seed)
        model = SparsePLSCV(1, **known).fit(X, Y)
        gains.append(f1(model.x_weights_[:, 0]) - f1(SparsePLSCV(1).fit(X, Y).x_weights_[:, 0]))
        again = SparsePLS(1, **known, **model.best_params_).fit(X, Y)
        np.testing.assert_allclose(again.x_weights_, model.x_weights_)
    assert np.mean(gains) > 0.15


@pytest.mark.parametrize("estimator", [SparsePLSCV, SparsePCACV])
def test_tuning_turns_a_shuffled_structure_off(estimator):
    (X, Y), order = cohort(0.8), np.random.default_rng(0).permutation(WIDTH)
    known = {"feature_groups": {"x": LABELS[order]}, "graph": {"x": PLACES.assign(position=order)}}
    model, plain = estimator(1, **known).fit(X, Y), estimator(1).fit(X, Y)
    np.testing.assert_allclose(model.transform(X), plain.transform(X))


def test_every_form_of_groups_gives_the_same_whole_groups(tmp_path):
    X, _ = cohort(0.6)
    sets = {f"set{label}": list(X.columns[label == LABELS]) for label in range(20)}
    (tmp_path / "sets.gmt").write_text("".join(f"{k}\tna\t{chr(9).join(v)}\n" for k, v in sets.items()))
    positions = {label: np.flatnonzero(label == LABELS) for label in range(20)}
    for groups in (LABELS, pd.Series(LABELS, NAMES)[::-1], sets, positions, tmp_path / "sets.gmt"):
        model = SparsePCA(1, feature_groups=groups, keep_groups=2).fit(X)
        np.testing.assert_array_equal(model.components_[0] != 0, PLANTED)
    within = SparsePCA(1, feature_groups=sets, keep_groups=2, keep=7).fit(X).components_[0] != 0
    assert within.sum() == within[PLANTED].sum() == 7


def test_every_form_of_a_graph_gives_the_same_weights(tmp_path):
    X, edges = cohort(0.5)[0], pd.DataFrame({"from": NAMES[:-1], "to": NAMES[1:]})
    edges.to_csv(tmp_path / "bare.tsv", sep="\t", header=False, index=False)
    both_ways = pd.DataFrame(np.vstack([edges, edges.iloc[:, ::-1]])).assign(combined_score=700)
    both_ways.to_csv(tmp_path / "scored.csv", index=False)
    matrix = pd.DataFrame((CHAIN + CHAIN.T).toarray(), NAMES, NAMES)
    forms = [CHAIN, CHAIN.toarray(), matrix[::-1], edges, edges.to_numpy().tolist(), *tmp_path.iterdir()]
    expected = SparsePCA(1, keep=20, graph=PLACES[::-1], smoothness=10).fit(X).components_
    assert f1(expected[0]) >= 0.9
    for graph in forms:
        found = SparsePCA(1, keep=20, graph=graph, smoothness=10).fit(X).components_
        np.testing.assert_allclose(found, expected, atol=1e-7)


@pytest.mark.parametrize("kind", ["groups", "network", "genome"])
def test_structure_follows_the_features_through_the_filters(kind):
    X = cohort(0.6)[0] * np.random.default_rng(1).uniform(0.5, 2, WIDTH)
    kept = (X.var().rank(ascending=False) <= 120).to_numpy()
    network = sparse.csr_array(CHAIN + CHAIN @ CHAIN)
    name, whole, part, settings = {
        "groups": ("feature_groups", LABELS, LABELS[kept], {"keep_groups": 2}),
        "network": ("graph", network, network[kept][:, kept], {"smoothness": 5, "keep": 12}),
        "genome": ("graph", PLACES, PLACES, {"smoothness": 5, "keep": 12}),
    }[kind]
    filtered = SparsePCA(1, top_variance=120, **{name: whole}, **settings).fit(X).components_
    expected = SparsePCA(1, **{name: part}, **settings).fit(X.loc[:, kept]).components_
    np.testing.assert_allclose(filtered[:, kept], expected, atol=1e-7)


def test_zero_strength_is_the_plain_fit():
    X, Y = cohort(0.6)
    idle = {"graph": (CHAIN, None), "smoothness": 0, "angular": 0, "feature_groups": (LABELS, None)}
    model, plain = SparsePLS(2, keep=(20, 5), **idle).fit(X, Y), SparsePLS(2, keep=(20, 5)).fit(X, Y)
    np.testing.assert_array_equal(model.x_weights_, plain.x_weights_)


@pytest.mark.parametrize("settings", [{"keep": 12}, {"l1": 0.2}, {}, {"keep": 12, "nonnegative": True}])
def test_the_returned_unit_weights_obey_the_bound(settings):
    X, Y = cohort(0.8)
    pls = SparsePLS(2, max_weight=0.3, **settings).fit(X, Y)
    pca = SparsePCA(2, max_weight=0.3, **settings).fit(overlapping())
    for weights in (pls.x_weights_.T[:1], pls.y_weights_.T[:1], pca.components_):
        np.testing.assert_allclose(np.linalg.norm(weights, axis=1), 1)
        assert np.abs(weights).max() <= 0.3 + 1e-12


def test_nonnegative_sparse_pls_leaves_an_outcome_free():
    X, Y = cohort(0.8)
    pair = SparsePLS(2, keep=(20, 5), nonnegative=True).fit(X, Y)
    assert min(pair.x_weights_.min(), pair.y_weights_.min()) == 0
    assert f1(pair.x_weights_[:, 0]) >= 0.9
    joint = JointSparsePLS(1, keep=20, nonnegative=True).fit({"x": X}, -Y.iloc[:, :5].sum(axis=1))
    assert f1(joint.weights_["x"][:, 0]) >= 0.9
    assert joint.weights_["x"].min() == 0


@pytest.mark.parametrize("settings", [{"keep": 12}, {"keep": 12, "shrink": True}, {"l1": 0.2}])
def test_angular_runs_from_free_to_orthogonal(settings):
    fits = [SparsePCA(3, angular=angular, **settings).fit(overlapping()) for angular in (0, 0.5, 0.9, 1)]
    overlaps = [np.linalg.norm(np.triu(fit.components_ @ fit.components_.T, 1)) for fit in fits]
    assert (np.diff(overlaps) < 0).all()
    assert overlaps[-1] < 1e-9
    assert all(fit.converged_.all() for fit in fits)


def test_a_shared_panel_is_near_the_best_of_all_panels():
    X = overlapping()[:, 2:24:2]
    model, correlation = SparsePCA(2, keep=5, shared_features=True).fit(X), np.corrcoef(X.T)
    assert ((model.components_ != 0) == model.components_.any(axis=0)).all()
    assert model.components_.any(axis=0).sum() == 5
    best = max(np.linalg.eigvalsh(correlation[np.ix_(p, p)])[-2:].sum() for p in combinations(range(11), 5))
    assert model.plain_variance_ratio_.sum() * 11 >= 0.95 * best


def test_a_tuned_panel_holds_the_features_of_every_factor():
    rng = np.random.default_rng(0)
    signal = np.repeat(rng.normal(size=(100, 2)), 8, axis=1)
    X, Y = (np.pad(signal, [(0, 0), (0, 44)]) + rng.normal(size=(100, 60)) for _ in range(2))
    for weights in (
        SparsePLSCV(2, shared_features=True).fit(X, Y).y_weights_.T,
        SparsePCACV(2, shared_features=True, keep=[4, 16, 50]).fit(X).components_,
    ):
        assert ((weights != 0) == (np.arange(60) < 16)).all()


def test_validation_gives_each_groups_frequency_and_counts_unmatched_names():
    X, Y = cohort(0.7)
    sets = {f"set{label}": list(X.columns[label == LABELS]) for label in range(20)}
    sets |= {"wide": [*NAMES[30:120], "absent"], "unknown": ["lost"]}
    with pytest.warns(UnmatchedNamesWarning, match="2 of the names .* 'absent', 'lost'"):
        tables = validate(
            SparsePLSCV(1, feature_groups={"x": sets}, keep_groups=[2, 6], graph={"x": PLACES}), X, Y, **QUICK
        )
    chosen = tables["groups"].query("selected")
    assert set(chosen["group"]) == {"set4", "set5"}
    assert (chosen["selection_frequency"] >= 0.9).all()
    assert tables["structure_coverage"]["n_unmatched"].tolist() == [2, 0]
    assert tables["genome"]["stretch"].max() == 1
    assert tables["components"]["status"].tolist() == ["holds"]
    assert tables["tuning"]["chosen"].sum() == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"keep": 5, "max_weight": 0.3}, "12 or more features, but SparsePCA.keep is 5"),
        ({"max_weight": 0.05}, "400 or more features, but the block 'x' has 200"),
        ({"keep_groups": 2}, "has no `feature_groups`"),
        ({"smoothness": 1}, "has no `graph`"),
        ({"angular": 2}, "to 1"),
        ({"angular": 0.5, "constraint": "orthogonal"}, "cannot combine angular with constraint"),
        ({"shared_features": True, "keep": [3, 4, 5]}, "one keep for all components"),
        ({"feature_groups": {"a": ["TP53"]}, "keep_groups": 1}, "It has 'TP53', and the block has 'g0'"),
        ({"feature_groups": LABELS[1:], "keep_groups": 1}, "a label for each feature"),
        ({"graph": np.eye(7), "smoothness": 1}, "for 200 features"),
        ({"graph": [("g1", "g2", np.nan)], "smoothness": 1}, "missing or infinite"),
        ({"graph": [("g1", "other")], "smoothness": 1}, "no edge between two"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        SparsePCA(3, **settings).fit(cohort(0)[0])
