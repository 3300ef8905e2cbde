"""`sparsomics init`: the draft reads, and says what it guessed."""

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import io, sparse

from sparsomics.cohort.reading import read_block, read_cohort
from sparsomics.cohort.starter import draft_config
from sparsomics.errors import InputError


def load(text):
    config = yaml.safe_load(text)
    cohort = read_cohort(config["blocks"], config.get("samples"))
    return config, {name: cohort.load(name) for name in config["blocks"]}


def test_the_example_in_mixed_forms(example, save, assert_holds):
    files = [
        save(example["gene"].T.rename(columns=str.upper), "gene.tsv"),
        save(example["lipid"].to_csv(sep=";", decimal=","), '=it\'s: "é" #1.csv'),
        save(example["samples"], "mice.txt"),
        save(
            "probe\tsymbol\n" + "".join(f"{name}\t{name.lower()}\n" for name in example["gene"]), "chip.txt"
        ),
        save("Notes", "README.md"),
    ]
    text = draft_config(files)
    config, blocks = load(text)
    assert config["samples"] == {"path": str(files[2])}
    assert_holds(blocks["gene"], example["gene"])
    assert_holds(blocks['=it\'s: "é" #1'], example["lipid"])
    assert blocks["gene"].annotation["label"][0] == "acat1"
    assert "# Check: 40 sample ids nearly" in text


def test_a_block_named_after_its_samples_is_still_a_block(example, save):
    table = example["lipid"].T.assign(pathway="fatty acid").iloc[:, ::-1]
    config, _ = load(draft_config([save(table, "all_samples.tsv"), save(example["gene"], "clinical.tsv")]))
    assert (list(config["blocks"]), "samples" in config) == (["all_samples", "clinical"], False)


def test_what_only_the_user_can_mend_heads_the_draft(example, save):
    text = draft_config(
        [save(example["gene"].rename({"mouse02": "mouse01"})), save(example["samples"], "s.tsv")]
    )
    assert "# TO MEND FIRST" in text
    assert list(yaml.safe_load(text)["blocks"]) == ["block"]


def test_where_both_axes_match_the_fuller_match_is_guessed(example, save):
    gene = example["gene"].set_axis([*example["gene"].index[:20], *example["gene"].columns[20:]], axis=1)
    text = draft_config(
        [save(((gene - gene.mean()) / gene.std()).T), save(example["samples"], "samples.tsv")]
    )
    assert "# Check: both" in text
    assert yaml.safe_load(text)["blocks"]["block"]["samples_in"] == "columns"


def test_no_block(example, save):
    with pytest.raises(InputError, match="looks like a matrix"):
        draft_config([save(example["samples"])])


def test_beta_values(save):
    table = pd.DataFrame(np.random.default_rng(0).random((30, 5))).rename(lambda row: f"cg{row:08}")
    config, _ = load(draft_config([save(table.add_prefix("s").rename_axis("probe"))]))
    assert config["blocks"]["block"].items() >= {"samples_in": "columns", "transform": "m_values"}.items()


@pytest.mark.parametrize(
    ("folder", "transforms"),
    [
        ("data/ecoseed", {"metabolite": "log", "protein": "none", "rna_counts": "log_cpm"}),
        ("data/microbiome_kim2020", {"genera_counts": "clr", "metabolites": "none"}),
        ("data/snareseq_cortex", {"atac_counts": "tfidf", "rna_counts": "log_cpm"}),
        ("data/ubilength", {"protein_lfq": "log"}),
    ],
)
def test_real_cohorts_need_no_edit(folder, transforms, shared):
    config, blocks = load(draft_config(sorted((shared / folder).iterdir())))
    assert {name: block["transform"] for name, block in config["blocks"].items()} == transforms
    assert ("drop_flagged" in str(config)) == (folder == "data/ubilength")
    ids = sorted(pd.read_csv(config["samples"]["path"], sep="\t")["sample_id"])
    assert all(block.samples == ids for block in blocks.values())


def test_each_feature_type_of_a_10x_matrix_is_a_block(save, tmp_path, assert_holds):
    counts = (
        pd.DataFrame(np.random.default_rng(0).poisson(20, (9, 7))).add_prefix("f").add_prefix("c", axis=0)
    )
    types = ["Gene Expression"] * 4 + ["Antibody Capture"] * 3
    io.mmwrite(tmp_path / "GSM1_matrix.mtx", sparse.coo_array(counts.T))
    save("\n".join(counts.index), "GSM1_barcodes.tsv")
    save("\n".join(map("{0}\t{0}x\t{1}".format, counts.columns, types)), "GSM1_features.tsv")
    blocks = yaml.safe_load(draft_config(sorted(tmp_path.iterdir())))["blocks"]
    assert set(blocks) == set(types)
    antibodies = read_block(**blocks["Antibody Capture"] | {"transform": "none"})
    assert_holds(antibodies, counts.iloc[:, 4:])
    assert antibodies.annotation["label"] == ["f4x", "f5x", "f6x"]


def test_files_of_one_sample_each_become_one_block(save, assert_holds):
    counts = (
        pd.DataFrame(np.random.default_rng(0).poisson(900, (30, 4))).add_prefix("s").add_prefix("g", axis=0)
    )
    files = [save(counts[name].to_csv(sep="\t", header=False), f"{name}.htseq.txt") for name in counts]
    sheet = save("sample,group\ns0,a\ns1,a\ns2,b\ns3,b\n", "samples.csv")
    blocks = yaml.safe_load(draft_config([*files, sheet]))["blocks"]
    assert_holds(read_block(**blocks["htseq"] | {"transform": "none", "missing_values": []}), counts.T)


def test_an_assumed_subject_is_written_down(example, save):
    sheet = example["samples"].assign(patient=list(range(20)) * 2)
    assert "# Column 'patient' was taken" in draft_config([save(example["gene"]), save(sheet, "samples.tsv")])


def test_intensities_get_a_logarithm(example, save):
    config, _ = load(
        draft_config([save(10 ** (6 + example["gene"])), save(example["samples"], "samples.tsv")])
    )
    assert config["blocks"]["block"]["transform"] == "log"
