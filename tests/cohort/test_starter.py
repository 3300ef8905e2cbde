"""`sparsomics init`: the draft reads, and says what it guessed."""

import numpy as np
import pandas as pd
import pytest
import yaml

from sparsomics.cohort.reading import read_cohort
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
    ids = sorted(pd.read_csv(config["samples"]["path"], sep="\t")["sample_id"])
    assert all(block.samples == ids for block in blocks.values())
