import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sparsomics import SparsePLS, SparsePLSCV, validate
from sparsomics.results.associations import associate
from sparsomics.results.tables import unfitted
from sparsomics.results.verdicts import give_verdicts
from sparsomics.simulate import planted_cohort

QUICK = {"permutations": 99, "stability_pairs": 20}


@pytest.fixture(scope="module")
def cohort():
    return planted_cohort(80, (200, 150), support=10, strengths=1.2, seed=7)


@pytest.fixture(scope="module")
def tables(cohort):
    return validate(SparsePLSCV(2), *cohort.blocks, **QUICK)


def test_one_planted_factor_gives_one_component_that_holds(tables):
    assert tables["components"]["significant"].tolist() == [True, False]
    assert tables["components"]["verdict"].tolist() == [
        "shared signal",
        "no evidence of further shared signal",
    ]
    assert tables["components"]["p_value"][0] == 1 / 100


def test_the_interval_covers_the_correlation_that_the_model_implies(tables):
    # Ten features of weight 1.2 give each block's best score a reliability of 14.4 / 15.4.
    first = tables["components"].iloc[0]
    assert first["heldout_correlation_low"] < 14.4 / 15.4 < first["heldout_correlation_high"]


def test_the_stable_features_are_the_planted_ones(cohort, tables):
    stable = tables["weights"].query("stable")
    assert set(stable["component"]) == {1}
    for block, truth in zip("xy", cohort.weights, strict=True):
        assert set(stable["feature"][stable["block"] == block]) == set(np.flatnonzero(truth[0]))
    assert (tables["blocks"]["false_selection_bound"] <= 1).all()


def test_blocks_with_modules_of_their_own_share_nothing_however_well_they_train():
    blocks = planted_cohort(50, (200, 200), strengths=(), modules=1, seed=7).blocks
    tables = validate(SparsePLSCV(2), *blocks, **QUICK)
    assert tables["summary"]["verdict"][0].startswith("no evidence of shared signal")
    assert not tables["weights"]["stable"].any()
    first = tables["components"].iloc[0]
    assert first["heldout_correlation_low"] < 0 < first["heldout_correlation_high"]
    assert first["training_correlation"] > first["heldout_correlation_high"]


@pytest.mark.parametrize(("n_samples", "subject_sizes"), [(4, None), (12, None), (30, 3)])
def test_a_cohort_too_small_to_validate_gets_its_fit_and_no_verdict(n_samples, subject_sizes):
    small = planted_cohort(n_samples, (30, 20), support=5, strengths=2.0, subject_sizes=subject_sizes)
    tables = validate(SparsePLSCV(2), *small.blocks, groups=small.subjects)
    assert tables["summary"]["verdict"][0].startswith("too small to validate")
    assert tables["components"]["p_value"].isna().all()
    assert not tables["components"]["significant"].any()
    assert (tables["weights"]["weight"] != 0).any()


def test_an_emptied_component_is_called_empty(cohort):
    tables = validate(SparsePLS(1, l1=(50, 50)), *cohort.blocks, **QUICK)
    assert tables["components"]["verdict"][0].startswith("empty")
    assert not tables["components"]["significant"][0]
    assert (tables["scores"]["score"] == 0).all()


def test_a_fit_that_does_not_converge_says_so(cohort):
    tables = validate(SparsePLS(1, keep=(20, 20), max_iter=1), *cohort.blocks, **QUICK)
    assert tables["components"]["verdict"][0].endswith("(the fit did not converge)")


def test_many_pairs_raise_the_bar_and_take_the_stable_features_with_them(tables):
    def again():
        judged = ["p_adjusted", "significant", "n_stable"]
        return {name: table.drop(columns=judged, errors="ignore") for name, table in tables.items()}

    analyses = [again() for _ in range(6)] + [unfitted(2)]
    give_verdicts(analyses, alpha=0.05)
    assert analyses[0]["components"]["p_adjusted"][0] == pytest.approx(0.06)
    assert analyses[0]["summary"]["verdict"][0].startswith("undecided: too few permutations")
    assert not analyses[0]["weights"]["stable"].any()
    assert analyses[-1]["summary"]["verdict"][0].startswith("not fitted")


def test_a_score_that_follows_the_batch_is_exposed():
    rng, batch = np.random.default_rng(0), np.arange(60) % 3
    scores = pd.DataFrame(
        {"block": "x", "component": 1, "sample": range(60), "score": batch + rng.normal(0, 0.2, 60)}
    )
    sheet = pd.DataFrame({"batch": batch.astype(str), "age": rng.normal(size=60), "id": map(str, range(60))})
    found = associate(scores, sheet).set_index("variable")
    assert found.index.tolist() == ["batch", "age"]
    assert found.loc["batch", "r_squared"] > 0.8
    expected = stats.spearmanr(scores["score"], sheet["age"]).pvalue
    assert found.loc["age", "p_value"] == pytest.approx(expected)


def test_paths_follow_a_pattern_that_folds_find_in_another_order():
    cohort = planted_cohort(80, (40, 40), support=6, strengths=(1.5, 1.5), seed=3)
    paths = validate(SparsePLSCV(2, keep=([6], [6])), *cohort.blocks, **QUICK)["paths"]
    assert paths.groupby(["block", "component"])["frequency"].mean().min() > 0.9
