import json

import numpy as np
import pandas as pd
import pytest

from sparsomics import rotate
from sparsomics.errors import InputError
from sparsomics.rotation.search import CRITERIA, RotationWarning
from sparsomics.solvers.alignment import match

LOADINGS = np.random.default_rng(0).normal(0, 0.4, (20, 3))
REFERENCES = {
    "varimax": {"criterion": "varimax"},
    "varimax_kaiser": {"criterion": "varimax", "normalize": True},
    "quartimin": {"criterion": "quartimin"},
    "oblimin": {"criterion": "oblimin"},
    "oblimin_gamneg05": {"criterion": "oblimin", "gamma": -0.5},
    "geominQ": {"criterion": "geomin"},
}


def reference(shared, case, name):
    return pd.read_csv(shared / f"reference/gparotation_{case}_mtcars/{name}.tsv", sep="\t", index_col=0)


@pytest.mark.parametrize("case", REFERENCES)
def test_the_identity_start_matches_gparotation(shared, case):
    rotation = rotate(reference(shared, case, "input"), **REFERENCES[case], n_starts=1)
    expected = reference(shared, case, "loadings")
    order, signs = match(expected.to_numpy().T, rotation.pattern.T)
    np.testing.assert_allclose(rotation.pattern[:, order] * signs, expected, rtol=0, atol=1e-6)
    transform = rotation.transform[:, order] * signs
    np.testing.assert_allclose(transform, reference(shared, case, "Th"), rtol=0, atol=1e-6)
    if rotation.oblique:
        correlation = rotation.factor_correlation[np.ix_(order, order)] * np.outer(signs, signs)
        np.testing.assert_allclose(correlation, reference(shared, case, "Phi"), rtol=0, atol=1e-6)
    recorded = json.loads((shared / f"reference/gparotation_{case}_mtcars/case.json").read_text())
    assert rotation.criterion_value == pytest.approx(recorded["criterion"], abs=1e-10)
    assert rotation.feature_names == list(expected.index)


@pytest.mark.parametrize("seed", range(10))
def test_many_starts_find_geomins_better_optimum(shared, seed):
    rotation = rotate(reference(shared, "geominQ", "input"), "geomin", random_state=seed)
    assert rotation.criterion_value == pytest.approx(1.2502778974, abs=1e-9)
    assert len(rotation.families) > 1


@pytest.mark.parametrize("criterion", CRITERIA[1:])
def test_two_components_reach_the_optimum_of_a_grid_search(criterion):
    loadings = LOADINGS[:, :2]
    angles = np.linspace(0, np.pi, 300, endpoint=False)[np.array(np.triu_indices(300, 1)).T]
    squares = np.linalg.solve(np.stack([np.cos(angles), np.sin(angles)], axis=1), loadings.T) ** 2
    by_feature = {
        "geomin": np.sqrt((squares + 0.01).prod(axis=1)),
        "lp": np.sqrt(squares + 1e-4 * np.mean(np.sum(loadings**2, axis=1))).sum(axis=1),
    }.get(criterion, squares.prod(axis=1) / 2)
    best_on_grid = by_feature.sum(axis=1).min()
    assert best_on_grid * 0.998 < rotate(loadings, criterion).criterion_value <= best_on_grid


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_rotation_keeps_the_fit_and_sorts_by_variance(criterion, normalize):
    loadings = np.vstack([LOADINGS, np.zeros(3)])
    rotation = rotate(loadings, criterion, normalize=normalize)
    pattern, correlation = rotation.pattern, rotation.factor_correlation
    np.testing.assert_allclose(pattern @ correlation @ pattern.T, loadings @ loadings.T, atol=1e-12)
    np.testing.assert_allclose(pattern @ correlation, rotation.structure, atol=1e-12)
    assert np.all(np.diff(np.diag(correlation @ pattern.T @ pattern)) < 0)
    np.testing.assert_array_equal(pattern.max(axis=0), np.abs(pattern).max(axis=0))


@pytest.mark.parametrize("unit", [1e-6, 1e6])
@pytest.mark.parametrize("criterion", ["varimax", "quartimin", "lp"])
def test_the_unit_of_the_loadings_does_not_matter(criterion, unit):
    expected = rotate(LOADINGS, criterion).pattern
    np.testing.assert_allclose(rotate(LOADINGS * unit, criterion).pattern / unit, expected, atol=1e-6)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_one_component_only_gets_its_sign_set(criterion):
    np.testing.assert_allclose(rotate([[0.2], [-0.9]], criterion).pattern, [[-0.2], [0.9]])


def test_more_starts_extend_fewer_and_given_starts_replace_them():
    few, many = (rotate(LOADINGS, "geomin", n_starts=count) for count in (4, 8))
    assert [start.kind for start in few.starts] == ["identity", "whitened", "random", "random"]
    np.testing.assert_array_equal(few.starts[3].transform, many.starts[3].transform)
    again = rotate(LOADINGS, "geomin", init=many.transform)
    assert [len(start.criterion) for start in again.starts] == [1]


@pytest.mark.parametrize("criterion", ["varimax", "quartimin"])
def test_a_given_start_need_not_meet_the_constraint(criterion):
    given = rotate(LOADINGS, criterion, init=3 * np.eye(3) + np.tri(3))
    np.testing.assert_allclose(given.pattern, rotate(LOADINGS, criterion).pattern, atol=1e-6)


def test_an_unfinished_or_collapsed_rotation_warns():
    with pytest.warns(RotationWarning, match="Raise max_iter"):
        assert not rotate(LOADINGS, max_iter=2).converged
    with pytest.warns(RotationWarning) as caught:
        assert rotate(LOADINGS, "oblimin", gamma=2).collapse.collapsed
    assert "collinear" in str(caught[0].message)


@pytest.mark.parametrize(
    ("loadings", "options", "message"),
    [
        (LOADINGS.T, {}, "transpose"),
        (LOADINGS[:, [0, 1, 1]], {}, "span only 2"),
        (np.vstack([LOADINGS, [0, np.nan, 0]]), {}, "row 21"),
        ([["gene", 1.0], ["other", 2.0]], {}, "names in the index"),
        (LOADINGS, {"criterion": "promax"}, "Choose one of"),
        (LOADINGS, {"criterion": "varimax", "oblique": True}, "orthogonal only"),
        (LOADINGS, {"gamma": 0.5}, "belongs to criterion 'oblimin'"),
        (LOADINGS, {"criterion": "lp", "power": 2}, "at most 1"),
        (LOADINGS, {"criterion": "geomin", "delta": 0}, "positive"),
        (LOADINGS, {"n_starts": 0}, "whole number"),
        (LOADINGS, {"init": np.ones((3, 3))}, "singular"),
        (LOADINGS, {"init": np.eye(2)}, "3 × 3"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(loadings, options, message):
    with pytest.raises(InputError, match=message):
        rotate(loadings, **options)
