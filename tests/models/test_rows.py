"""A labelled input means the same in any order, and rows are never paired by a guess."""

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import PredefinedSplit

import sparsomics
from sparsomics import JointSparsePLS, SparsePCA, SparsePLS, SparsePLSCV, SparsePLSDA, project, validate
from sparsomics.errors import InputError
from sparsomics.simulate import planted_cohort

N = 36
SAMPLES = pd.Index([f"s{number}" for number in range(N)])
PLANTED = planted_cohort(N, (12, 9, 7), support=3, strengths=1.5, seed=4)
BLOCKS = {
    name: pd.DataFrame(values, SAMPLES).add_prefix(name)
    for name, values in zip("abc", PLANTED.blocks, strict=True)
}
A, B, C = BLOCKS.values()
SHEET = pd.DataFrame(
    {
        "age": np.random.default_rng(0).normal(size=N),
        "site": np.array(["north", "south"])[np.arange(N) // 2 % 2],
        "mouse": np.arange(N) // 2,
        "size": PLANTED.factors[:, 0],
        "state": np.where(PLANTED.factors[:, 0] > 0, "ill", "well"),
    },
    SAMPLES,
)
COVARIATES = SHEET[["age", "site"]]
EFFORT = {"permutations": 19, "stability_pairs": 2, "outer_folds": 2}
CASES = {
    "SparsePCA": (A, None),
    "SparsePLS": (A, B),
    "JointSparsePLS": (BLOCKS, SHEET["size"]),
    "SparsePLSDA": (BLOCKS, SHEET["state"]),
}


def shuffler(seed, *, columns):
    """Each labelled input that it is given gets an order of its own."""
    rng = np.random.default_rng(seed)

    def shuffle(data):
        if isinstance(data, dict):
            return {name: shuffle(block) for name, block in data.items()}
        if data is None or seed is None:
            return data
        data = data.iloc[rng.permutation(len(data))]
        return data.iloc[:, rng.permutation(data.shape[1])] if columns and data.ndim == 2 else data

    return shuffle


def by_name(result, X):
    """A result whose rows are those of X, in the order of SAMPLES."""
    if isinstance(result, dict | tuple):
        return np.hstack(
            [by_name(part, X) for part in (result.values() if isinstance(result, dict) else result)]
        )
    return pd.DataFrame(result, (X["a"] if isinstance(X, dict) else X).index).loc[SAMPLES].to_numpy()


def answers(model, X, y, seed):
    """What every public method gives. New data also get their features shuffled."""
    rows, both = shuffler(seed, columns=False), shuffler(seed, columns=True)
    given = rows(X)
    found = {
        "fit_transform": by_name(
            model.fit_transform(given, rows(y), rows(SHEET["mouse"]), both(COVARIATES)), given
        )
    }
    found["scores_"] = by_name(model.x_scores_ if isinstance(model, SparsePLS) else model.scores_, given)
    for method in ("transform", "predict", "predict_proba"):
        if hasattr(model, method):
            found[method] = by_name(
                getattr(model, method)(given := both(X), covariates=both(COVARIATES)), given
            )
    if hasattr(model, "score"):
        found["score"] = model.score(both(X), both(y), covariates=both(COVARIATES))
    if hasattr(model, "inverse_transform"):
        given = rows(pd.DataFrame(found["transform"], SAMPLES))
        found["inverse"] = by_name(model.inverse_transform(given, covariates=both(COVARIATES)), given)
    if isinstance(model, SparsePLS):
        found["pair"] = by_name(model.transform(given := both(X), both(y), both(COVARIATES)), given)
        found["weighted"] = model.score(both(X), both(y), rows(SHEET["mouse"] + 1.0), both(COVARIATES))
    if isinstance(model, SparsePCA):
        found["bound"] = model.upper_bound(both(X), covariates=both(COVARIATES))
        found["path"] = model.variance_path(both(X), covariates=both(COVARIATES)).select_dtypes("number")
    return {name: np.asarray(value) for name, value in found.items()}


@pytest.mark.parametrize("tuned", ["", "CV"])
@pytest.mark.parametrize("name", CASES)
def test_no_method_depends_on_the_order_of_a_labelled_input(name, tuned):
    options = {"keep": [2, 5], "cv": 3, "n_repeats": 1} if tuned else {"keep": 3}
    model = getattr(sparsomics, name + tuned)(2, n_starts=2, **options)
    expected = answers(model, *CASES[name], None)
    for seed in range(2):
        for method, value in answers(clone(model), *CASES[name], seed).items():
            if value.dtype.kind == "f":
                np.testing.assert_allclose(value, expected[method], rtol=1e-5, atol=1e-7, err_msg=method)
            else:
                np.testing.assert_array_equal(value, expected[method], err_msg=method)


def test_validate_and_project_do_not_depend_on_the_order_of_samples():
    def tables(shuffle):
        model = SparsePLSDA(1, keep=3, n_starts=2)
        design = {"groups": shuffle(SHEET["mouse"]), "covariates": shuffle(COVARIATES)}
        found = validate(
            model, shuffle(BLOCKS), shuffle(SHEET["state"]), sheet=shuffle(SHEET), **design, **EFFORT
        )
        model.fit(shuffle(BLOCKS), shuffle(SHEET["state"]))
        projected = project(model, shuffle(new), shuffle(SHEET[["state"]].rename("new {}".format)))
        return found | {f"projected {name}": table for name, table in projected.items()}

    fresh = zip(BLOCKS, PLANTED.fresh(N).blocks, strict=True)
    new = {name: pd.DataFrame(values, "new " + SAMPLES).add_prefix(name) for name, values in fresh}
    expected = tables(shuffler(None, columns=False))
    for name, table in tables(shuffler(0, columns=False)).items():
        pd.testing.assert_frame_equal(table, expected[name], obj=name)


def test_arrays_beside_labelled_blocks_follow_the_first_block():
    model = SparsePLSDA(1, keep=3).fit(BLOCKS, SHEET["state"], covariates=SHEET["age"].to_numpy())
    np.testing.assert_allclose(
        model.predict_proba(BLOCKS | {"b": B[::-1]}, SHEET["age"].to_numpy()),
        model.predict_proba(BLOCKS, SHEET["age"].to_numpy()),
    )


def test_labels_that_disagree_are_never_paired_by_position():
    with pytest.raises(InputError, match="every block needs row names"):
        JointSparsePLS(1).fit([A.to_numpy(), B, C[::-1]])
    with pytest.raises(InputError, match="other row names"):
        SparsePLSDA(1).fit(A.to_numpy(), SHEET["state"], covariates=COVARIATES[::-1])
    np.testing.assert_allclose(
        SparsePLS(1).fit(A.to_numpy(), B, covariates=COVARIATES[::-1]).x_scores_,
        SparsePLS(1).fit(A, B, covariates=COVARIATES).x_scores_,
    )


def test_unnamed_blocks_of_different_lengths_are_not_projected():
    model, (x, y, _) = SparsePLS(1).fit(*PLANTED.blocks[:2]), PLANTED.fresh(80).blocks
    with pytest.raises(InputError, match=r"inconsistent numbers of samples, \[79, 80\]"):
        project(model, {"x": x, "y": y[1:]})


def test_long_integer_ids_stay_different_subjects():
    model = SparsePCA(1)
    study = model.make_study(model.read_blocks(A), SHEET["mouse"] + 10**17)
    assert study.design.n_units == N // 2


@pytest.mark.filterwarnings("ignore")
def test_a_mudata_gets_labelled_scores_for_all_its_samples():
    model = SparsePLSDA(1, keep=3).fit(BLOCKS, SHEET["state"])
    cohort = mudata.MuData({name: anndata.AnnData(block) for name, block in {"a": A[6:], "b": B}.items()})
    scores = model.transform(cohort)
    assert scores["a"].loc[SAMPLES[:6]].isna().all(axis=None)
    np.testing.assert_allclose(scores["b"].loc[SAMPLES], model.scores_["b"])
    predicted = pd.Series(model.predict(cohort), cohort.obs_names)
    assert list(predicted[SAMPLES[:6]]) == list(model.predict({"b": B[:6]}))


def test_a_flat_list_is_a_grid_and_a_tuple_has_a_count_for_each_block():
    tried = SparsePLSCV(1, keep=[2, 5]).fit(A, B).cv_results_.query("search == 'plain'")[["keep_x", "keep_y"]]
    assert tried.to_numpy().tolist() == [[2, 2], [2, 5], [5, 2], [5, 5]]
    assert SparsePLSCV(1, keep=(2, 5)).fit(A, B).best_params_ == {"keep": ([2], [5])}


def test_too_few_subjects_to_tune_are_refused():
    with pytest.raises(InputError, match="4 subjects are too few"):
        SparsePLSCV(1, keep=[2, 5]).fit(A, B, groups=np.arange(N) % 4)


def test_a_splitters_folds_are_rows_as_they_were_given():
    fold = np.arange(N) // 12
    model = SparsePLSCV(1, cv=PredefinedSplit(fold))
    study = model.make_study(model.read_blocks(A, B))
    held_out = [set(SAMPLES.sort_values()[rows]) for rows in study.outer_folds().held_out]
    assert held_out == [set(SAMPLES[fold == number]) for number in range(3)]


@pytest.mark.parametrize(
    ("unit", "scale", "form"),
    [(1e-22, True, np.array), (1e-60, True, sparse.csr_array), (1e22, False, np.array)],
)
def test_the_units_of_a_block_do_not_change_its_validation(unit, scale, form):
    model, (x, y, _) = SparsePLS(1, keep=3, scale=scale), PLANTED.blocks
    plain, rescaled = (validate(model, form(x * k), y * k, **EFFORT)["components"] for k in (1, unit))
    columns = ["heldout_correlation", "p_value"]
    np.testing.assert_allclose(rescaled[columns], plain[columns], rtol=1e-4)


def test_lists_and_categories_keep_their_meaning():
    model = SparsePCA(1).fit(A, covariates={"dose": pd.Categorical([1, 2] * (N // 2))})
    assert model.model_.covariates == {"dose": ["1", "2"]}
    with pytest.raises(InputError, match="groups has a missing value"):
        SparsePCA(1).fit(A, groups=[np.nan, *SAMPLES[1:]])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_labelled_starting_weights_are_matched_by_name():
    rng = np.random.default_rng(0)
    init = [pd.DataFrame(rng.normal(size=block.shape[1]), block.columns) for block in (A, B)]
    first, second = (
        SparsePLS(1, keep=3, init=starts, n_starts=1, max_iter=1).fit(A, B).x_weights_
        for starts in (init, [weights[::-1] for weights in init])
    )
    np.testing.assert_array_equal(first, second)
