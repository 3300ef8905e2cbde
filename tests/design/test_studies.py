"""Several studies in one cohort."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sparsomics import SparsePCA, SparsePLS, SparsePLSCV, SparsePLSDA, plots, project, validate
from sparsomics.design.samples import make_design
from sparsomics.errors import InputError

STUDIES = np.repeat(list("abcd"), [20, 30, 25, 25])


def cohort(strengths=(1.5,) * 4, seed=0):
    """Two blocks in which each study has its own shifts and scales, and the factor that they share."""
    rng, codes = np.random.default_rng(seed), np.unique(STUDIES, return_inverse=True)[1]
    factor = rng.normal(size=100)
    pattern = np.outer(factor * np.array(strengths)[codes], np.arange(20) < 5)
    noisy = pattern + rng.normal(size=(2, 100, 20))
    x, y = noisy * rng.uniform(0.3, 3, (2, 4, 20))[:, codes] + rng.normal(0, 5, (2, 4, 20))[:, codes]
    return x, y, factor


def within_studies(values):
    return (
        pd.DataFrame(values)
        .groupby(STUDIES)
        .transform(lambda part: (part - part.mean()) / part.std())
        .to_numpy()
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_a_fit_within_studies_is_a_plain_fit_of_the_standardised_rows(form):
    x, y, factor = cohort()
    model = SparsePLS(2, keep=(5, 5)).fit(form(x), y, studies=STUDIES)
    plain = SparsePLS(2, keep=(5, 5)).fit(within_studies(x), within_studies(y))
    np.testing.assert_allclose(model.x_scores_, plain.x_scores_, atol=1e-7)
    np.testing.assert_allclose(model.transform(form(x), studies=STUDIES), model.x_scores_, atol=1e-7)
    scores = SparsePCA(1, keep=5).fit_transform(form(x), studies=STUDIES)
    np.testing.assert_allclose(scores, SparsePCA(1, keep=5).fit_transform(within_studies(x)), atol=1e-6)

    classes = SparsePLSDA(1, keep=5).fit(form(x), factor > 0, studies=STUDIES)
    plain = SparsePLS(1, keep=(5, None)).fit(within_studies(x), within_studies(1.0 * (factor > 0)))
    np.testing.assert_allclose(classes.weights_["x"], plain.x_weights_, atol=1e-7)


def test_a_tuning_score_is_that_of_a_fit_without_the_study():
    x, y, _ = cohort()
    model = SparsePLSCV(1, keep=(6, 4), n_starts=1).fit(x, y, studies=STUDIES)
    scores = []
    for rows in np.array(list("abcd"))[:, None] == STUDIES:
        others = SparsePLS(1, keep=(6, 4), n_starts=1).fit(x[~rows], y[~rows], studies=STUDIES[~rows])
        scores.append(np.corrcoef(np.hstack(others.transform(x[rows], y[rows])).T)[0, 1])
    assert model.cv_results_["score"].item() == pytest.approx(np.mean(scores), abs=1e-4)


def test_the_table_and_figure_show_which_studies_carry_a_pattern():
    x, y, _ = cohort(strengths=(2, 2, 2, 0))
    tables = validate(SparsePLS(1, keep=5), x, y, studies=STUDIES, permutations=99, stability_pairs=2)
    studies = tables["studies"].set_index("study")
    assert (studies["heldout_correlation_low"] > 0).tolist() == [True, True, True, False]
    assert studies["share"].sum() == pytest.approx(1) and studies.loc["d", "share"] < 0.05
    scores = tables["scores"].pivot(index="sample", columns="block", values="heldout_score")
    by_study = scores.groupby(STUDIES).apply(lambda part: part["x"].corr(part["y"]))
    np.testing.assert_allclose(studies["heldout_correlation"], by_study, atol=1e-5)
    assert list(plots.studies_figure(tables).table["study"]) == list("abcd")


def test_a_new_study_is_projected_whatever_its_shifts_and_scales(tmp_path):
    x, _, factor = cohort()
    x, new = pd.DataFrame(x).add_prefix("g").add_prefix("s", axis=0), STUDIES == "d"
    model = SparsePLSDA(1, keep=5).fit(x[~new], factor[~new] > 0, studies=STUDIES[~new])
    model.save(tmp_path / "model.json")
    tables = project(tmp_path / "model.json", {"x": 1000 * x[new] - 7})
    np.testing.assert_allclose(tables["scores"]["score"], model.transform(x[new])[:, 0], atol=1e-7)
    assert (tables["predictions"]["predicted"] == (factor[new] > 0).astype(str)).mean() > 0.75


def test_a_subject_of_two_studies_never_trains_its_own_test():
    subjects = np.r_[np.arange(99), 0]
    folds = make_design(100, subjects, {"study": STUDIES}, "study").folds(np.ones(100, bool), 5, 2, [0])
    assert np.array_equal(folds.held_out, np.array(list("abcd"))[:, None] == STUDIES)
    assert not any(set(subjects[train]) & set(subjects[test]) for train, test in zip(*folds, strict=True))


def test_a_study_that_is_confounded_with_the_outcome_is_named():
    x, _, factor = cohort()
    with pytest.raises(InputError, match="confounded with the outcome: all samples of 'b'"):
        SparsePLSDA(1).fit(x, (factor > 0) | (STUDIES == "b"), studies=STUDIES)
