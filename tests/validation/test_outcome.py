"""The nested estimates and the tests of an outcome, and which blocks a component joins."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from sparsomics import JointSparsePLS, JointSparsePLSCV, SparsePLSDA, SparsePLSDACV, project, validate
from sparsomics.errors import InputError
from sparsomics.outcomes.kinds import outcome_of
from sparsomics.outcomes.performance import Bootstrap
from sparsomics.outcomes.predictor import Predictions
from sparsomics.simulate import planted_cohort
from sparsomics.validation.nested import fit_outer_folds

EFFORT = {"permutations": 39, "stability_pairs": 2, "outer_folds": 3}


def cohort(n_samples=60, **options):
    return planted_cohort(n_samples, (30, 20), support=6, strengths=1.3, **options)


def overall(tables):
    rows = tables["performance"].query("blocks == 'all'")
    return rows[rows["class"].isna()].set_index("metric")


def measure(column, predicted, baseline):
    bootstrap = Bootstrap(outcome_of("y", column), np.arange(len(column)))
    found = bootstrap.measure(Predictions(predicted[None], np.broadcast_to(baseline, predicted.shape)))
    return [bootstrap.estimate(metric) for metric in found]


def test_measures_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    classes = rng.choice(3, 90, p=[0.6, 0.3, 0.1])
    chances = rng.integers(1, 4, (90, 3)) + np.eye(3)[classes]  # with many ties
    chances /= chances.sum(axis=1, keepdims=True)
    accuracy, area, brier, *_ = measure(classes, chances, 1 / 3)
    assert brier.value == pytest.approx(metrics.brier_score_loss(classes, chances, scale_by_half=True))
    assert accuracy.value == pytest.approx(metrics.balanced_accuracy_score(classes, chances.argmax(axis=1)))
    assert area.value == pytest.approx(metrics.roc_auc_score(classes, chances, multi_class="ovr"))
    number, guess = rng.normal(size=(2, 90)).cumsum(axis=0)
    share, error = measure(number, guess[:, None], number.mean())
    assert share.value == pytest.approx(metrics.r2_score(number, guess))
    assert error.value == pytest.approx(metrics.root_mean_squared_error(number, guess))


def test_planted_classes_are_found_and_predicted():
    planted = cohort()
    classes = np.where(planted.factors[:, 0] > 0.4, "case", "control")
    tables = validate(SparsePLSDACV(2), planted.blocks, classes, **EFFORT)
    assert tables["components"]["significant"].tolist() == [True, False]
    assert tables["components"]["p_value"][0] == 1 / 40
    predictions, accuracy = tables["predictions"], overall(tables)["value"]["balanced_accuracy"]
    assert accuracy == pytest.approx(metrics.balanced_accuracy_score(classes, predictions["predicted"]))
    assert accuracy > 0.85 and f"{accuracy:.2f}" in tables["summary"]["verdict"][0]


def test_noise_that_fits_perfectly_predicts_at_chance():
    noise = np.random.default_rng(0).normal(size=(60, 400))
    tables = validate(SparsePLSDA(1, keep=50), noise, np.arange(60) % 2, **EFFORT)
    assert (tables["predictions"]["fitted"] == tables["predictions"]["observed"]).mean() > 0.95
    assert (overall(tables)["low"] < 0.5).all() and not tables["weights"]["stable"].any()
    assert tables["summary"]["verdict"][0].startswith("no evidence of signal shared with outcome")


def test_a_subject_never_predicts_itself():
    planted = planted_cohort(80, 200, strengths=(), subject_sizes=4)
    classes, model = np.unique(planted.subjects, return_inverse=True)[1] % 2, SparsePLSDA(1, keep=25)
    ignored, heeded = (
        validate(model, planted.blocks, classes, groups=groups, **EFFORT)
        for groups in (None, planted.subjects)
    )
    assert overall(ignored)["low"]["auc"] > 0.5 and ignored["components"]["significant"][0]
    assert overall(heeded)["low"]["auc"] < 0.5 and not heeded["components"]["significant"][0]


def test_r_squared_gives_no_credit_for_a_covariate():
    planted = cohort(covariate_effect=1.0)
    explained = 3 * planted.covariates["covariate"] + np.random.default_rng(0).normal(size=60)
    unrelated, related = (
        validate(JointSparsePLS(1, keep=6), planted.blocks, y, covariates=planted.covariates, **EFFORT)
        for y in (explained, explained + 3 * planted.factors[:, 0])
    )
    assert overall(unrelated)["value"]["r_squared"] < 0.05 and not unrelated["components"]["significant"][0]
    assert overall(related)["value"]["r_squared"] > 0.7 and related["components"]["significant"][0]


def test_a_held_out_outcome_and_its_neighbours_change_no_prediction():
    planted, model = cohort(), JointSparsePLSCV(2)

    def first_fold(blocks, y):
        return fit_outer_folds(model.make_study(model.read_blocks(blocks, y)), range(3))[0]

    before = first_fold(planted.blocks, y := planted.factors[:, 0])
    watched, *others = np.flatnonzero(before.held_out)
    blocks = [block + 3 * np.isin(np.arange(60), others)[:, None] for block in planted.blocks]
    after = first_fold(blocks, np.where(before.held_out, 5 - 3 * y, y))
    np.testing.assert_array_equal(after.values, before.values)
    np.testing.assert_allclose(
        *(fold.predictions.by_blocks.values[:, watched] for fold in (before, after)), atol=1e-3
    )


def test_the_smallest_class_allowed_is_in_every_training_set():
    planted, classes = cohort(30), np.array(["rare"] * 3 + ["x", "y", "y"] * 9)
    tables = validate(SparsePLSDACV(2, keep=6), planted.blocks, classes, **EFFORT | {"outer_folds": 5})
    assert tables["predictions"].notna().all(axis=None) and tables["performance"]["value"].notna().all()
    with pytest.raises(InputError, match="3 subjects with every block: 'rare' has 2"):
        validate(SparsePLSDA(), planted.blocks, classes, groups=[0, *range(29)])


def test_a_component_joins_only_the_blocks_that_share_it():
    blocks = [*cohort(80).blocks, np.random.default_rng(0).normal(size=(80, 25))]
    tables = validate(JointSparsePLS(2, keep=6), dict(zip("abc", blocks, strict=True)), **EFFORT)
    assert tables["components"]["verdict"].tolist() == [
        "shared signal in a, b",
        "no evidence of further shared signal",
    ]
    assert not tables["weights"].query("block == 'c'")["stable"].any()


def test_an_outcome_among_the_features_is_refused():
    planted = cohort()
    status = pd.Series(np.where(planted.factors[:, 0] > 0, "M", "U"), name="IGHV")
    block = pd.DataFrame(planted.blocks[0]).add_prefix("gene")
    with pytest.raises(InputError, match="holds the outcome 'IGHV' as a feature"):
        SparsePLSDA().fit(block.assign(ighv=(status == "M").astype(float).where(block.index > 5)), status)
    measured = SparsePLSDA(1, keep=1).fit(block.assign(IGHV=planted.factors[:, 0]), status)
    assert measured.weights_["x"][-1, 0] != 0


@pytest.mark.parametrize("kind", ["class", "number", "unrelated number"])
def test_a_paired_design_is_predicted_within_subjects(kind):
    def pairs(seed):
        """Subjects differ far more than a subject's two samples do. Both cohorts use the same ids."""
        rng, subject, treated = np.random.default_rng(seed), np.arange(60) // 2, np.arange(60) % 2
        block = 5 * rng.normal(size=(30, 20))[subject] + rng.normal(size=(60, 20))
        block[:, :5] += 2 * treated[:, None] * (kind != "unrelated number")
        number = 10 * rng.normal(size=30)[subject] + treated + 0.1 * rng.normal(size=60)
        sheet = pd.DataFrame({"donor": [f"d{donor}" for donor in subject]})
        return block, sheet.assign(y=treated if kind == "class" else number)

    (block, sheet), model = pairs(0), (SparsePLSDA if kind == "class" else JointSparsePLS)(1, keep=5)
    design = {"groups": sheet["donor"], "covariates": sheet[["donor"]]}
    tables, model = (
        validate(model, block, sheet["y"], **design, **EFFORT),
        model.fit(block, sheet["y"], **design),
    )
    new, second = pairs(1)
    projected = project(model, new[:-1], second)
    for value in (found["performance"]["value"][0] for found in (tables, projected)):
        assert value < 0.1 if kind == "unrelated number" else value > 0.7
    assert projected["replication"]["replicates"][0] == (kind != "unrelated number")
    assert len(projected["predictions"]) == 58
    again = project(model, block, sheet)["scores"].astype({"sample": int}).sort_values("sample")
    np.testing.assert_allclose(again["score"], model.scores_["x"][:, 0], atol=1e-9)
    assert again["in_training"].all()


def test_classes_that_are_whole_batches_are_refused():
    planted = cohort(batches=4)
    classes = np.unique(planted.covariates["batch"], return_inverse=True)[1] // 2
    with pytest.raises(InputError, match="covariates determine the outcome"):
        SparsePLSDA().fit(planted.blocks, classes, covariates=planted.covariates)


def test_labels_are_matched_by_name_and_validating_leaves_a_fitted_model_alone():
    planted = cohort()
    block = pd.DataFrame(planted.blocks[0]).rename(index="s{}".format)
    classes = pd.Series(np.where(planted.factors[:, 0] > 0, "case", "control"), block.index)
    model = SparsePLSDA(1, keep=6).fit(block, classes[::-1])
    validate(model, {"other": block}, np.arange(60) % 3, **EFFORT)
    assert model.score(block, classes[::-1]) == model.score(block, classes.to_numpy()) > 0.85
