"""A saved model on its own cohort and on others."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.metrics import balanced_accuracy_score

from sparsomics import JointSparsePLS, SparsePCA, SparsePLS, SparsePLSDA, load_model, project
from sparsomics.cli import main
from sparsomics.errors import InputError
from sparsomics.simulate import planted_cohort

PLANTED = planted_cohort(60, (30, 20, 12), support=6, strengths=1.3)
FRESH = PLANTED.fresh(80)


def named(cohort, prefix="s"):
    samples = [f"{prefix}{index:02}" for index in range(len(cohort.factors))]
    blocks = {
        name: pd.DataFrame(block + 5, samples).add_prefix(name)
        for name, block in zip("abc", cohort.blocks, strict=True)
    }
    factor = cohort.factors[:, 0]
    sheet = {"state": np.where(factor > 0, "high", "low"), "age": 50 + 10 * factor, **cohort.covariates}
    return blocks, pd.DataFrame(sheet, samples)


def scores_of(tables, block):
    return (
        tables["scores"].query("block == @block").pivot(index="sample", columns="component", values="score")
    )


def shuffled(block):
    return block.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=1)


@pytest.fixture(scope="module")
def classifier():
    blocks, sheet = named(PLANTED)
    return SparsePLSDA(2, keep=6).fit(blocks, sheet["state"])


@pytest.fixture(scope="module")
def joint():
    return JointSparsePLS(2, keep=6).fit(named(PLANTED)[0])


@pytest.mark.parametrize("kind", ["canonical", "regression", "correlation", "state", "age", "pair", "pca"])
def test_the_training_cohort_gets_its_own_scores_from_the_file(kind, tmp_path):
    blocks, sheet = named(planted_cohort(50, (30, 20, 12), support=6, batches=2, covariate_effect=0.5))
    blocks["a"] = blocks["a"].mask(np.random.default_rng(0).random(blocks["a"].shape) < 0.1)
    covariates, settings = sheet[["batch", "covariate"]], {"keep": 5, "top_variance": 18}
    if kind == "pca":
        model = SparsePCA(**settings).fit(blocks["a"], covariates=covariates)
        blocks, expected = {"x": blocks["a"]}, {"x": model.transform(blocks["a"], covariates=covariates)}
    elif kind == "pair":
        model = SparsePLS(deflation="regression", **settings).fit(blocks["a"], blocks["b"], None, covariates)
        blocks, expected = {"x": blocks["a"], "y": blocks["b"]}, {"x": model.x_scores_, "y": model.y_scores_}
    else:
        settings |= {"regression": {"deflation": kind}, "correlation": {"objective": kind}}.get(kind, {})
        model = (SparsePLSDA if kind == "state" else JointSparsePLS)(**settings)
        expected = model.fit(blocks, sheet.get(kind), covariates=covariates).scores_
    model.save(tmp_path / "model.json")
    tables = project(
        tmp_path / "model.json", {name: shuffled(block) for name, block in blocks.items()}, sheet
    )
    for name, scores in expected.items():
        np.testing.assert_allclose(scores_of(tables, name), scores, atol=1e-9)
    np.testing.assert_allclose(tables["coverage"][["shift", "spread"]] - [0, 1], 0, atol=1e-8)
    assert tables["replication"]["verdict"][0].startswith("not tested: the model was trained on these")


def test_only_the_planted_component_replicates_with_the_textbook_test(joint):
    blocks = named(FRESH, "new")[0]
    tables = project(joint.model_, {"a": blocks["a"], "c": blocks["c"]})
    assert tables["replication"]["verdict"].tolist() == ["replicates", "does not replicate"]
    expected = stats.pearsonr(scores_of(tables, "a")[1], scores_of(tables, "c")[1])
    np.testing.assert_allclose(
        tables["replication"].loc[0, ["correlation", "correlation_low", "correlation_high"]].tolist(),
        [expected.statistic, *expected.confidence_interval()],
    )


def test_a_reversed_association_or_a_lone_block_does_not_count(joint):
    blocks = named(FRESH, "new")[0]
    reversed_ = project(joint.model_, {"a": blocks["a"], "b": 10 - blocks["b"]})["replication"]
    assert reversed_["correlation"][0] < -0.7 and not reversed_["replicates"].any()
    assert "two linked blocks" in project(joint.model_, {"a": blocks["a"]})["replication"]["verdict"][0]


def test_copies_of_a_subject_add_no_evidence(joint):
    blocks = {name: block[:12] for name, block in named(FRESH, "new")[0].items()}
    copies = {
        name: pd.concat([part, part.rename(index="copy of {}".format)]) for name, part in blocks.items()
    }
    sheet = pd.DataFrame({"donor": [*range(12)] * 2}, copies["a"].index)
    once, twice = project(joint.model_, blocks), project(joint.model_, copies, sheet, subject="donor")
    pd.testing.assert_series_equal(once["replication"]["p_value"], twice["replication"]["p_value"])


def test_a_sparse_pca_module_replicates_only_where_it_exists():
    model, new = SparsePCA(1, keep=6).fit(named(PLANTED)[0]["a"]).model_, named(FRESH, "new")[0]["a"]
    apart = pd.DataFrame(np.random.default_rng(0).permuted(new, axis=0), new.index, new.columns)
    assert project(model, new)["replication"]["replicates"][0]
    assert not project(model, {"x": apart})["replication"]["replicates"][0]
    assert "fewer than 5 samples" in project(model, new[:4])["replication"]["verdict"][0]


def test_missing_features_are_listed_and_stand_at_their_training_mean(joint):
    training, new = named(PLANTED)[0]["a"], named(FRESH, "new")[0]["a"]
    weights = pd.Series(joint.weights_["a"][:, 0], training.columns)
    gone, blank = weights.abs().nlargest(2).index
    tables = project(joint.model_, {"a": new.drop(columns=gone).assign(**{blank: np.nan, "extra": 1.0})})
    assert set(tables["missing"]["feature"]) == {gone, blank}
    assert tables["coverage"]["missing_weight"][0] == pytest.approx((weights[[gone, blank]] ** 2).sum())
    expected = joint.transform({"a": new.assign(**training[[gone, blank]].mean())})["a"]
    np.testing.assert_allclose(scores_of(tables, "a"), expected, atol=1e-9)


def test_predictions_use_the_blocks_that_each_sample_has(classifier):
    blocks, sheet = named(FRESH, "new")
    given = {"a": blocks["a"], "b": blocks["b"][:30]}
    padded = given | {"b": given["b"].reindex(sheet.index)}
    expected = classifier.predict_proba(given)
    np.testing.assert_allclose(classifier.predict_proba(padded), expected)
    sheet.loc[sheet.index[:3], "state"] = [None, "unseen", None]
    for form in (given, padded):
        tables = project(classifier.model_, form, sheet)
        np.testing.assert_allclose(tables["predictions"].filter(like="probability"), expected)
    accuracy = balanced_accuracy_score(sheet["state"][3:], tables["predictions"]["predicted"][3:])
    assert tables["performance"]["value"][0] == pytest.approx(accuracy) and accuracy > 0.85


def test_training_samples_are_known_again_after_other_processing(joint, caplog):
    old, new = named(PLANTED)[0], named(FRESH, "new")[0]
    mixed = {name: pd.concat([1.1 * old[name][:20], new[name]]).iloc[:, 2:] for name in old}
    tables = project(joint.model_, mixed)
    assert (tables["scores"]["in_training"] == tables["scores"]["sample"].str.startswith("s")).all()
    assert tables["replication"]["n_samples"][0] == 80 and "20 samples" in caplog.text


def test_another_cohort_may_reuse_the_ids(joint):
    assert not project(joint.model_, named(FRESH)[0])["scores"]["in_training"].any()


def test_unnamed_and_sparse_data_are_matched_by_position():
    model = JointSparsePLS(1, keep=6).fit(PLANTED.blocks)
    tables = project(model, [sparse.csr_array(block) for block in PLANTED.blocks[:2]])
    np.testing.assert_allclose(scores_of(tables, "1").rename(index=int).sort_index(), model.scores_["1"])
    assert tables["scores"]["in_training"].all()


def test_a_new_batch_does_not_pass_for_replication():
    blocks, sheet = named(planted_cohort(60, (30, 20, 12), support=6, strengths=1.3, batches=2))
    model, rng = JointSparsePLS(1, keep=6).fit(blocks, covariates=sheet[["batch"]]), np.random.default_rng(0)
    batch = pd.Series(np.repeat(["p", "q"], 30), [f"new{index}" for index in range(60)], name="batch")
    new = {
        name: pd.DataFrame(rng.normal(size=block.shape), batch.index, block.columns)
        + np.outer(batch == "p", 5 * model.weights_[name])
        for name, block in blocks.items()
    }
    assert not project(model.model_, new, batch.to_frame())["replication"]["replicates"][0]
    with pytest.raises(InputError, match="adjusts for 'batch'"):
        project(model.model_, new)


def test_a_number_in_a_new_batch_is_predicted_at_the_level_of_the_average_batch():
    blocks, sheet = named(planted_cohort(60, (30, 20, 12), support=6, batches=3))
    age = sheet["age"] + 20 * pd.factorize(sheet["batch"])[0]
    model = JointSparsePLS(1, keep=6).fit(blocks, age, covariates=sheet[["batch"]])
    new, second = named(FRESH, "new")
    predicted = project(model, new, second.assign(batch="elsewhere"))["predictions"]["predicted"]
    assert predicted.mean() == pytest.approx(age.groupby(sheet["batch"]).mean().mean(), abs=0.02 * age.std())


def test_the_command_reads_files_either_way_round(classifier, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks, sheet = named(FRESH, "new")
    classifier.save("model.json")
    shuffled(blocks["a"]).to_csv("a.csv", index_label="sample")
    shuffled(blocks["c"]).T.to_csv("c.tsv", sep="\t", index_label="feature")
    sheet.to_csv("sheet.csv", index_label="sample")
    words = ["project", "model.json", "a=a.csv", "c=c.tsv", "--samples", "sheet.csv"]
    main(words)
    assert "1: replicates" in capsys.readouterr().out
    np.testing.assert_allclose(
        pd.read_csv("projection/predictions.tsv", sep="\t").filter(like="probability"),
        classifier.predict_proba({name: blocks[name] for name in "ac"}),
        atol=1e-9,
    )
    with pytest.raises(SystemExit):
        main(words)
    assert "projection exists" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda block: {"z": block}, "No model has a block 'z'"),
        (lambda block: {"a": block.add_suffix(".1")}, "none of the features in use"),
        (lambda block: {"a": block.to_numpy()[:, 1:]}, "29 features, not 30"),
        (lambda block: {"a": pd.concat([block, block])}, "repeats a sample"),
        (lambda block: {"a": block * np.inf}, "infinite"),
        (lambda block: {"a": block * np.nan}, "no value at all"),
        (lambda block: {}, "no block"),
        (lambda block: {"a": block, "b": "b.tsv"}, "all as files"),
    ],
)
def test_mistakes_are_named(joint, change, message):
    with pytest.raises(InputError, match=message):
        project(joint.model_, change(named(FRESH)[0]["a"]))


def test_a_sample_sheet_must_name_the_samples_once(classifier):
    blocks, sheet = named(FRESH, "new")
    for wrong, message in (
        (sheet.reset_index(), "none of the blocks' samples"),
        (pd.concat([sheet] * 2), "repeats"),
    ):
        with pytest.raises(InputError, match=message):
            project(classifier, blocks, wrong)


def test_the_documented_format_is_enough_to_score_a_sample(classifier, tmp_path):
    classifier.save(tmp_path / "model.json")
    record, new = json.loads((tmp_path / "model.json").read_text()), named(FRESH)[0]["a"]
    block, predictor = record["blocks"][0], record["predictor"]
    values = (new[block["features"]] - block["preprocessing"]["centre"]) * block["preprocessing"]["factor"]
    scores = values.to_numpy() @ np.transpose(block["weights"]) @ np.array(record["mixing"])[:, 0, :, 0].T
    np.testing.assert_allclose(scores, classifier.transform({"a": new})["a"], atol=1e-9)
    panel, weighing = predictor["panels"][0], predictor["weighing"]
    standard = (values.to_numpy()[:, panel["features"]] - panel["centre"]) / panel["spread"]
    opinion = standard.clip(-panel["limit"], panel["limit"]) @ np.transpose(panel["coefficients"])
    alone = weighing["combinations"].index([True, False, False])
    odds = np.exp(
        predictor["baseline"][0] + weighing["weights"][alone][0] * opinion + weighing["intercepts"][alone]
    )
    np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), classifier.predict_proba({"a": new}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record | {"format_version": 99}, "Upgrade"),
        (lambda record: record | {"blocks": record["blocks"][:2]}, "damaged"),
        (lambda record: record | {"links": [[0]]}, "damaged"),
        (lambda record: record | {"classes": ["high"]}, "damaged"),
        (lambda record: [record], "not a saved model"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(classifier, tmp_path, change, message):
    classifier.save(path := tmp_path / "model.json")
    path.write_text(json.dumps(change(json.loads(path.read_text()))))
    with pytest.raises(InputError, match=message):
        load_model(path)


def test_a_paired_model_is_paired_by_its_subjects_and_not_by_a_covariate_with_as_many_levels():
    x, y = planted_cohort(36, (12, 8), support=4, strengths=1.3).blocks
    subjects = np.repeat(list("abcdef"), 6)
    covariates = {"day": np.tile(list("uvwxyz"), 6), "subject": subjects}
    model = SparsePLS(1, keep=4, n_starts=1).fit(x, y, groups=subjects, covariates=covariates)
    assert model.model_.within == "subject"
