"""The prepared folder, as fits and the report read it."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import yaml

from sparsomics.cohort import frames, prepared, reading
from sparsomics.errors import InputError
from sparsomics.io import options
from sparsomics.workflow.steps import prepare

ROOT = Path(__file__).resolve().parents[2]
AWKWARD = '../=a b/"é" <script>\'$x'


@pytest.fixture
def settings(example, save):
    sheet = example["samples"].assign(weight=[np.nan, *np.linspace(20, 30, 39)])
    counts = (example["lipid"][:30] > 12) * (example["lipid"][:30] * 10).round()
    return {
        "blocks": {
            "gene": {"path": str(save(example["gene"][4:], "gene.tsv")), "scale": False},
            AWKWARD: {"path": str(save(counts, "it's $x [1].tsv")), "transform": "clr"},
        },
        "samples": {"path": str(save(sheet, "samples.tsv"))},
        "design": {"subject": "sample_id", "covariates": ["diet"], "outcome": "weight"},
    }


def test_what_is_written_is_what_was_read(settings, example, tmp_path, as_frame, assert_holds):
    prepare.run(settings, out := tmp_path / "out")
    gene, other = (prepared.load_block(out, name) for name in ("gene", AWKWARD))
    assert_holds(gene, example["gene"][4:])
    assert gene.values.flags.f_contiguous and not gene.values.flags.writeable
    assert other.row_offsets is not None
    assert_holds(other, as_frame(reading.read_cohort(settings["blocks"]).load(AWKWARD)))
    assert len(list((out / "blocks").iterdir())) == 2

    names, rows = prepared.all_samples([gene, other])
    assert names == list(example["gene"].index)
    shared = (rows >= 0).all(axis=0)
    names, (first, second) = np.array(names)[shared].tolist(), rows[:, shared]
    assert names == list(example["gene"].index[4:30])
    assert [gene.samples[row] for row in first] == [other.samples[row] for row in second] == names
    design = prepared.load_design(out, ["mouse02", "mouse01"])
    assert (design["subject"], design["covariates"]) == (["mouse02", "mouse01"], {"diet": ["sun", "lin"]})
    np.testing.assert_array_equal(design["outcome"], [20, np.nan])

    assert frames.load_sheet(out)["weight"].max() == 30
    assert list(frames.load_features(out, "gene")["label"]) == gene.features
    assert len(frames.load_dropped(out).query("axis == 'feature'")) == 21 - len(other.features) > 0


def test_only_changed_blocks_are_read_again(settings, example, tmp_path, save, monkeypatch):
    loaded, load = [], reading.load
    monkeypatch.setattr(reading, "load", lambda name, *rest: loaded.append(name) or load(name, *rest))

    def run():
        loaded.clear()
        prepare.run(settings, tmp_path / "out")
        return prepared.load_manifest(tmp_path / "out")

    first = run()
    settings["blocks"]["gene"]["scale"] = True
    assert (run(), loaded) == (first, [])
    save(example["gene"][4:] + 0.5, "gene.tsv")
    assert run()["blocks"]["gene"]["digest"] != first["blocks"]["gene"]["digest"]
    assert loaded == ["gene"]
    del settings["blocks"][AWKWARD]
    assert run()["design_digest"] == first["design_digest"]
    assert [folder.name for folder in (tmp_path / "out" / "blocks").iterdir()] == ["gene"]
    save(example["samples"][:-1].assign(weight=1.5), "samples.tsv")
    assert run()["blocks"]["gene"]["n_samples"] == 35


def test_a_failed_run_leaves_no_manifest(settings, tmp_path, save):
    prepare.run(settings, tmp_path / "out")
    save("", "gene.tsv")
    with pytest.raises(InputError):
        prepare.run(settings, tmp_path / "out")
    assert not (tmp_path / "out" / "manifest.json").exists()


@pytest.mark.parametrize(
    ("name", "keys"), [("block", options.BlockOptions), ("samples", options.SheetOptions)]
)
def test_schema_reader_and_manual_have_the_same_keys(name, keys):
    schema = yaml.safe_load((ROOT / "workflow" / "schemas" / f"{name}.schema.yaml").read_text())["properties"]
    manual = (ROOT / "docs" / "inputs.md").read_text()
    assert set(schema) == {field.name for field in fields(keys)}
    assert [key for key in schema if f"`{key}`" not in manual] == []
    for key in schema.keys() & options.CHOICES.keys():
        assert set(schema[key]["enum"]) == {None, *options.CHOICES[key]}


PAIRS = [f"{number:03}" for number in range(20)] * 2


@pytest.mark.parametrize(
    ("cells", "design", "subjects"),
    [
        (PAIRS, {}, ["000", "001"]),
        (PAIRS, {"subject": False}, None),
        (PAIRS, {"outcome": "Patient ID"}, None),
        (range(40), {}, None),
        (["same"] * 40, {}, None),
    ],
)
def test_repeated_patients_are_held_out_together(cells, design, subjects, settings, example, save, tmp_path):
    save(example["samples"].assign(**{"Patient ID": cells}), "samples.tsv")
    prepare.run(settings | {"design": design}, out := tmp_path / "out")
    assert prepared.load_design(out, ["mouse21", "mouse02"])["subject"] == subjects
    assert prepared.load_manifest(out)["samples"]["subject"] == (subjects and "Patient ID")


def test_no_sample_is_dropped_for_an_assumed_subject(settings, example, save, tmp_path):
    save(example["samples"].assign(donor=[*PAIRS[:-1], ""]), "samples.tsv")
    with pytest.raises(InputError, match=r"'mouse40'.*`design\.subject: donor`"):
        prepare.run(settings | {"design": {}}, tmp_path / "out")


def test_a_block_of_counts_keeps_its_depth(example, save, tmp_path):
    counts = (example["lipid"] * 10).round()
    tables = {"counts": counts, "genotypes": counts % 3, "intensities": counts * 1000 + 500}
    blocks = {
        name: {"path": str(save(table, f"{name}.tsv")), "samples_in": "rows", "transform": "log"}
        for name, table in tables.items()
    }
    prepare.run({"blocks": blocks}, tmp_path / "out")
    depth = {name: prepared.load_block(tmp_path / "out", name).depth for name in tables}
    np.testing.assert_array_equal(depth["counts"], counts.sum(axis=1))
    assert depth["genotypes"] is depth["intensities"] is None
