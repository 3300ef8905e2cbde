"""A saved model tells nothing of any one person, and neither replicates nor predicts on the wrong data."""

import json

import numpy as np
import pandas as pd
import pytest

from sparsomics import JointSparsePLS, SparsePLS, SparsePLSDA, project
from sparsomics.cli import main
from sparsomics.errors import InputError
from sparsomics.simulate import planted_cohort


def noise(seed, n_samples=30, prefix="old"):
    rng, samples = np.random.default_rng(seed), [f"{prefix}{row}" for row in range(n_samples)]
    return {name: pd.DataFrame(rng.normal(size=(n_samples, 60)), samples).add_prefix(name) for name in "xy"}


def overfitted(blocks, groups=None):
    return SparsePLS(1, keep=15, n_starts=1).fit(blocks["x"], blocks["y"], groups)


def seen(tables):
    return tables["scores"].groupby("sample")["in_training"].all()


def numbers_in(record):
    if isinstance(record, dict | list):
        parts = record.values() if isinstance(record, dict) else record
        return sum(map(numbers_in, parts))
    return 1


def test_a_paired_model_names_no_one_and_does_not_grow_with_its_subjects(tmp_path):
    sizes = []
    for n_samples in 20, 60:
        blocks = noise(0, n_samples, "sample")
        donors = pd.Series([f"person{row // 2}" for row in range(n_samples)], blocks["x"].index, name="donor")
        model = JointSparsePLS(1, n_starts=1).fit(blocks, blocks["x"].sum(axis=1), donors, donors.to_frame())
        model.save(tmp_path / "model.json")
        text = (tmp_path / "model.json").read_text()
        assert "person" not in text and "sample1" not in text
        sizes.append(numbers_in(json.loads(text)))
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize("alone", ["a lone site", "z lone site"])
def test_a_category_of_one_person_is_not_saved_and_the_others_score_as_before(alone, tmp_path):
    blocks = noise(0)
    sheet = pd.DataFrame(
        {"site": [alone, *["north", "south"] * 14, "north"], "age": range(30)}, blocks["x"].index
    )
    model = JointSparsePLS(1, keep=5).fit(blocks, blocks["x"]["x0"] + sheet["age"] ** 2, covariates=sheet)
    model.save(tmp_path / "model.json")
    assert "lone" not in (tmp_path / "model.json").read_text()
    predicted = project(tmp_path / "model.json", blocks, sheet)["predictions"].set_index("sample")[
        "predicted"
    ]
    np.testing.assert_allclose(predicted[sheet.index[1:]], model.predict(blocks, covariates=sheet)[1:])
    assert "old0" not in predicted


@pytest.mark.parametrize("error", [0, 0.2])
def test_renamed_training_samples_do_not_replicate(error, tmp_path):
    old, new, errors = noise(0), noise(1, 10, "new"), noise(2)
    overfitted(old).save(tmp_path / "model.json")
    again = {name: (old[name] + error * errors[name])[:20].rename(index="was {}".format) for name in old}
    tables = project(tmp_path / "model.json", {name: pd.concat([again[name], new[name]]) for name in old})
    assert (seen(tables) == seen(tables).index.str.startswith("was")).all()
    assert not tables["replication"]["replicates"][0]


def test_a_training_cohort_is_known_after_errors_and_a_shift_of_it_all():
    old, errors = noise(0), noise(1)
    again = {
        name: (old[name] + 0.35 * errors[name] + 3 * errors[name].iloc[0]).rename(index="was {}".format)
        for name in old
    }
    assert seen(project(overfitted(old), again)).all()


def test_a_sample_that_the_second_cohort_holds_twice_counts_once():
    model, new = SparsePLS(1, n_starts=1).fit(*noise(0).values()), noise(1, 12, "new")
    twice = {name: pd.concat([block, block.rename(index="{} again".format)]) for name, block in new.items()}
    p_values = [project(model, blocks)["replication"]["p_value"][0] for blocks in (new, twice)]
    assert p_values[0] == pytest.approx(p_values[1])


def test_a_model_that_was_sent_alone_knows_its_whole_cohort(tmp_path):
    overfitted(old := noise(0)).save(tmp_path / "model.json")
    (tmp_path / "model.private.npz").unlink()
    renamed = {name: block.rename(index="was {}".format) for name, block in old.items()}
    assert seen(project(tmp_path / "model.json", renamed)).all()
    assert not seen(project(tmp_path / "model.json", noise(1))).any()


@pytest.mark.parametrize("declared", [True, False])
def test_new_samples_of_training_subjects_do_not_replicate(declared):
    old, change = noise(0), noise(1)
    model = overfitted(old, old["x"].index.to_series() if declared else None)
    later = {name: (0.7 * old[name] + 0.7 * change[name]).rename(index="{} later".format) for name in old}
    sheet = pd.DataFrame({"donor": old["x"].index}, later["x"].index)
    assert project(model, later)["replication"]["replicates"][0]
    tables = project(model, later, sheet, subject="donor")
    assert seen(tables).all() and not tables["replication"]["replicates"][0]


def test_strangers_with_the_same_subject_numbers_are_tested():
    old = noise(0)
    sheet = pd.DataFrame({"donor": range(30)}, old["x"].index)
    model = overfitted(old, sheet["donor"])
    assert sum(seen(project(model, noise(seed), sheet, subject="donor")).any() for seed in range(1, 11)) <= 1


PLANTED = planted_cohort(80, 30, support=8, strengths=1.5)


def expression(cohort):
    samples = [f"s{row}" for row in range(len(cohort.factors))]
    return pd.DataFrame(8 + cohort.blocks[0] / 2, samples).add_prefix("gene"), cohort.factors[:, 0] > 0


def without_most_features(block):
    return block.drop(columns=block.columns[PLANTED.weights[0][0] != 0][2:])


@pytest.fixture(scope="module", params=[True, False])
def classifier(request):
    block, state = expression(PLANTED)
    return SparsePLSDA(1, keep=8, scale=request.param).fit({"rna": block}, state)


@pytest.mark.parametrize("spoil", [np.log2, lambda values: values / 1000, np.exp2, without_most_features])
def test_predictions_from_other_data_are_refused_unless_forced(classifier, spoil):
    block = spoil(expression(PLANTED.fresh(30))[0])
    with pytest.raises(InputError, match=r"Predictions from rna would be wrong.*force=True"):
        project(classifier, {"rna": block})
    tables = project(classifier, {"rna": block}, force=True)
    assert len(tables["predictions"]) == 30 and set(tables["doubts"]["block"]) == {"rna"}


def test_one_class_or_one_sample_is_predicted(classifier):
    block, state = expression(PLANTED.fresh(60))
    for part in block[state], block[~state], block[:5], *(block[row : row + 1] for row in range(5)):
        assert len(project(classifier, {"rna": part})["predictions"]) == len(part)


def test_a_repeated_feature_is_refused_by_the_command(classifier, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    classifier.save("model.json")
    block, used = expression(PLANTED.fresh(30))[0], classifier.model_.blocks[0].features[0]
    pd.concat([block, block[used] + 1], axis=1).to_csv("rna.csv", index_label="sample")
    with pytest.raises(SystemExit):
        main(["project", "model.json", "rna=rna.csv"])
    assert f"'{used}' more than once" in capsys.readouterr().err and not (tmp_path / "projection").exists()
    main(["project", "model.json", "rna=rna.csv", "--force"])
    assert (tmp_path / "projection/predictions.tsv").exists()
