"""What is no measurement, no sample or not independent must not be analysed as if it were."""

import re

import anndata
import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import io, sparse

from sparsomics import SparsePCA
from sparsomics.cohort.reading import read_block, read_cohort
from sparsomics.cohort.starter import draft_config
from sparsomics.errors import InputError


def stops(message):
    return pytest.raises(InputError, match=re.escape(message))


def from_init(*files):
    config = yaml.safe_load(draft_config(list(files)))
    return config, read_cohort(config["blocks"], config.get("samples"))


@pytest.fixture
def gene(example):
    return example["gene"].iloc[:, :30]


@pytest.fixture
def sheet(example):
    return example["samples"].copy()


def test_samples_that_the_sheet_lacks_are_dropped(gene, sheet, cohort, assert_holds):
    block = cohort(a=gene, samples=sheet[:33]).load("a")
    assert_holds(block, gene[:33])
    assert "Dropped 7 samples (not in the sample sheet)" in block.notes[-1]
    assert_holds(cohort(a=gene, samples=(sheet[:33], {"keep_unlisted": True})).load("a"), gene)


def test_blanks_are_a_question_without_a_sheet(gene, read, assert_holds):
    table = gene.rename({"mouse01": "Blank_1", "mouse02": "QC", "mouse03": "QC"})
    with stops("`exclude_samples: [Blank_1, QC]`"):
        read(table)
    assert_holds(read(table, exclude_samples=["Blank_1", "QC"]), gene[3:])


def test_the_cohorts_exclude_samples_takes_a_repeated_id(gene, sheet, example, save, assert_holds):
    repeat = {"mouse02": "mouse01"}
    blocks = {"a": save(gene.rename(repeat), "a.tsv"), "b": save(example["lipid"][2:], "b.tsv")}
    samples = save(sheet.rename(repeat), "samples.tsv")
    assert_holds(read_cohort(blocks, samples, exclude_samples=["mouse01"]).load("a"), gene[2:])
    with stops("'mouse99', which no file has"):
        read_cohort(blocks, samples, exclude_samples=["mouse01", "mouse99"])


@pytest.mark.parametrize("heading", ["twin_pair", "Family ID", "FID", "litter", "cage_no", "household"])
def test_relatives_are_held_out_together(heading, gene, sheet, cohort):
    found = cohort(a=gene, samples=sheet.assign(**{heading: np.arange(40) // 2})).sheet
    assert (found.subject, found.columns[heading].values["mouse04"]) == (heading, "1")


def test_subjects_and_families_with_gaps_are_joined(gene, sheet, cohort):
    families = ["f1"] * 4 + [None] * 35 + ["f1"]
    found = cohort(a=gene, samples=sheet.assign(patient=np.arange(40) // 2, family=families)).sheet
    groups = pd.Series(found.columns[found.subject].values)
    assert sorted(groups.value_counts()) == [2] * 17 + [6]
    assert groups["mouse01"] == groups["mouse04"] == groups["mouse39"]


def test_a_few_cages_are_a_question(gene, sheet, cohort):
    sheet["cage"] = np.arange(40) // 10
    with stops("form only 4 groups"):
        cohort(a=gene, samples=sheet)
    assert cohort(a=gene, samples=sheet, design={"covariates": ["cage"]}).sheet.subject is None


def barcodes(assay):
    """30 tumours on three plates, normals of 8 of them, and of one more patient, and a second vial."""
    samples = [*((patient, "01A") for patient in range(30)), *((patient, "11A") for patient in range(22, 31))]
    return [
        f"TCGA-AB-{patient:04}-{kind}-11{assay}-000{patient % 3}-07"
        for patient, kind in [*samples, (0, "01B")]
    ]


def test_tumours_alone_are_matched_to_patients(gene, save, assert_holds):
    patients = pd.DataFrame({"stage": "I"}, [f"TCGA-AB-{patient:04}" for patient in range(31)])
    _, cohort = from_init(save(gene.set_axis(barcodes("R")).T), save(patients, "clinical.tsv"))
    assert_holds(cohort.load("block"), gene[:30].set_axis(patients.index[:30]))


def test_tumours_and_normals_are_linked_without_a_sheet(gene, example, save):
    tables = {"R": gene, "D": example["lipid"]}
    _, cohort = from_init(
        *(save(table.set_axis(barcodes(assay)).T, f"{assay}.tsv") for assay, table in tables.items())
    )
    samples = cohort.load("R").samples
    assert (samples, len(samples)) == (cohort.load("D").samples, 39)
    assert cohort.sheet.columns[cohort.sheet.subject].values == {sample: sample[:12] for sample in samples}


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    ("name", "cells", "place"),
    [
        ("IGHV", np.arange(40) % 2, 0),
        ("arm", np.arange(40) % 3, 21),
        ("Muscle loss", np.linspace(-9, 4, 40), 0),
    ],
)
def test_a_class_or_outcome_is_no_feature(name, cells, place, turned, example, save, assert_holds):
    lipid = example["lipid"] * 10 + 1.25
    table = lipid.copy()
    table.insert(place, name, cells)
    path = save(table.T if turned else table)
    with stops(name):
        read_block(path, samples_in="columns" if turned else "rows")
    config, cohort = from_init(path)
    assert_holds(read_block(**config["blocks"]["block"] | {"transform": "none", "pseudocount": None}), lipid)
    np.testing.assert_allclose(list(cohort.sheet.columns[name].values.values()), cells)


def test_ranks_in_a_column_of_their_own(species, save, assert_holds):
    table = with_totals(species, (1, 2)).T
    table.insert(0, "taxRank", ["DPS"[name.count("|")] for name in table.index])
    settings = from_init(save(table.rename(lambda name: name.split("__")[-1] + name[-4])))[0]["blocks"][
        "block"
    ]
    assert (settings["select_features"], settings["transform"]) == ({"taxRank": "S"}, "clr")
    assert_holds(
        read_block(**settings | {"transform": "none"}), species.rename(columns=lambda name: name[-1] + "s")
    )


def test_a_row_of_lipid_classes_does_not_turn_the_table(gene, sheet, cohort, assert_holds):
    classes = pd.DataFrame([["PC", "TG"] * 15], ["Class"], gene.columns)
    assert_holds(cohort(a=pd.concat([classes, gene]), samples=sheet).load("a"), gene)


def test_features_are_not_named_after_their_panel(gene, read, assert_holds):
    table = "Panel" + "\tCardio" * 30 + "\n" + gene.to_csv(sep="\t")
    with stops("`header_line: 2`"):
        read(table)
    assert_holds(read(table, header_line=2), gene)


def test_files_of_one_sample_with_several_columns(species, tmp_path, assert_holds):
    for sample, counts in species.iterrows():
        (tmp_path / sample).mkdir()
        pd.DataFrame({"score": 0.5, "count": counts}).to_csv(tmp_path / sample / "taxa.csv")
    species.assign(group="a")[["group"]].to_csv(tmp_path / "samples.csv")
    [settings] = from_init(tmp_path)[0]["blocks"].values()
    assert_holds(read_block(**settings | {"transform": "none"}), species)


def test_footers_are_no_samples(gene, read, assert_holds):
    assert_holds(read(pd.concat([gene, gene[:2].set_axis(["LOD", "Missing Data freq."])])), gene)


def test_an_unknown_word_is_not_guessed_to_mean_missing(gene, sheet, save):
    for word, guessed in (("n.d.", True), ("A0SK", False)):
        table = gene.astype(object)
        table.iloc[5, 5] = word
        text = draft_config([save(table), save(sheet, "samples.tsv")])
        assert ("missing_values" in yaml.safe_load(text)["blocks"]["block"]) == guessed
        assert ("TO MEND FIRST" in text) != guessed


@pytest.fixture
def species():
    counts = np.random.default_rng(0).poisson(30, (12, 8))
    names = [f"k__B|p__{at // 4}|s__{at}" for at in range(8)]
    return pd.DataFrame(counts, [f"S{at}" for at in range(12)], names)


def with_totals(table, levels):
    totals = [table.T.groupby(lambda name, n=n: "|".join(name.split("|")[:n])).sum().T for n in levels]
    return pd.concat([*totals, table], axis=1)


NESTED = {
    "ranks": lambda table: (with_totals(table, (1, 2)).assign(UNCLASSIFIED=5), table),
    "strains": lambda table: (with_totals(table.add_suffix("|t__1"), (1, 2, 3)), table),
    "ranks through R": lambda table: (
        with_totals(table, (1, 2)).rename(columns=lambda name: name.replace("|", ".")),
        table.rename(columns=lambda name: name.replace("|", ".")),
    ),
    "strata": lambda table: (
        with_totals(
            strata := table.set_axis([f"PWY-{at // 2}|g__{at}" for at in range(8)], axis=1), (1,)
        ).assign(UNMAPPED=900),
        with_totals(strata, (1,)).iloc[:, :4],
    ),
    "a total first": lambda table: (pd.concat([table.sum(axis=1).rename("root"), table], axis=1), table),
    "lineages that stop early": lambda table: (table.assign(**{"k__B|p__0": table.iloc[:, 0] // 9}),) * 2,
}


@pytest.mark.parametrize("case", NESTED)
def test_no_read_is_counted_twice(case, species, save, assert_holds):
    written, expected = NESTED[case](species)
    path = save(written.T)
    if written is not expected:
        with pytest.raises(InputError, match=r"totals of others|sum of all other"):
            read_block(path, samples_in="columns", transform="clr")
    settings = from_init(path)[0]["blocks"]["block"]
    assert settings["transform"] == "clr"
    assert_holds(read_block(**settings | {"transform": "none"}), expected)


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(40), pd.RangeIndex(101, 141), pd.RangeIndex(1, 41, name="mouse")]
)
def test_parquet_keeps_a_range_index(index, gene, tmp_path, assert_holds):
    gene.set_axis(index).to_parquet(path := tmp_path / "block.parquet")
    assert_holds(read_block(path, samples_in="rows"), gene.set_axis(index))


def test_row_numbers_do_not_shift_the_sheet(gene, sheet, cohort):
    numbered = sheet.reset_index(drop=True).assign(mouse=range(1, 41))
    found = cohort(a=gene.set_axis(range(1, 41)), samples=numbered).sheet
    assert list(found.columns["diet"].values.items()) == list(
        zip(map(str, range(1, 41)), sheet["diet"], strict=True)
    )


def test_peaks_are_named_by_their_regions(save, tmp_path, assert_holds):
    counts = pd.DataFrame(np.arange(12).reshape(4, 3), list("abcd"), [f"chr1:{at}00-{at}50" for at in "123"])
    io.mmwrite(tmp_path / "matrix.mtx", sparse.coo_array(counts.T))
    lists = {
        "sample_ids": save("a\nb\nc\nd\n", "barcodes.tsv"),
        "features": save("".join(f"chr1\t{at}00\t{at}50\n" for at in "123"), "peaks.bed"),
    }
    assert_holds(read_block(tmp_path, transform="none"), counts)
    assert_holds(read_block(tmp_path / "matrix.mtx", transform="none", **lists), counts)


def test_a_long_table_with_two_values_or_omitted_zeros(read, as_frame):
    rows = "sample,gene,count\na,x,1\na,y,2\nb,x,3\nb,y,4\nc,x,5\nc,y,7\nd,x,6\n"
    with stops("unlisted: zero}`"):
        read(rows)
    assert as_frame(read(rows, long={"unlisted": "zero"})).loc["d"].tolist() == [6, 0]
    assert read(rows + "d,y,8\nTotal,,36\n").values.shape == (4, 2)
    with stops("sample 'a' has two values for 'x': 1 and 9"):
        read(rows + "a,x,9\n")
    with stops("a row of 'd', column 'count', holds 'low'"):
        read(rows + "d,y,low\n")


def test_a_long_table_is_refused_by_the_size_of_its_matrix(read, monkeypatch):
    monkeypatch.setattr("sparsomics.io.limits.MAX_VALUES", 1000)
    with stops("about 50 × 50 is too large"):
        read(
            "s,f,v\n" + "".join(f"s{at},f{at},1.5\n" for at in range(50)),
            long={"sample": "s", "feature": "f", "value": "v"},
        )


def test_maf_counts_only_variants_that_change_the_protein(read, as_frame):
    variants = [
        "TP53 a Missense_Mutation",
        "TP53 a Silent",
        "TP53 a Splice_Site",
        "KRAS b In_Frame_Del",
        "KRAS c Intron",
    ]
    lines = ["Hugo_Symbol Tumor_Sample_Barcode Variant_Classification", *variants]
    block = read("#version 2.4\n" + "\n".join(lines).replace(" ", "\t"), "study.maf")
    assert as_frame(block).to_dict("list") == {"KRAS": [0, 1, 0], "TP53": [1, 0, 0]}


def test_text_is_encoded_when_asked(read, as_frame):
    table = "id,age,sex,site,rs1\na,50,F,x,AA\nb,NA,M,y,GA\nc,70,,z,G/G\nd,65,F,x,--\n"
    expected = {
        "age": [50, np.nan, 70, 65],
        "rs1=G": [0, 1, 2, np.nan],
        "sex=M": [0, 1, np.nan, 0],
        "site=x": [1, 0, 0, 1],
        "site=y": [0, 1, 0, 0],
        "site=z": [0, 0, 1, 0],
    }
    np.testing.assert_equal(as_frame(read(table, encode_text=True)).to_dict("list"), expected)


def test_an_estimator_takes_a_backed_anndata(gene, tmp_path):
    data = anndata.AnnData(sparse.csr_matrix(gene))
    data.write_h5ad(tmp_path / "gene.h5ad")
    backed = anndata.read_h5ad(tmp_path / "gene.h5ad", backed="r")
    scores = [SparsePCA(1, keep=3, n_starts=1).fit(each).transform(each) for each in (backed, data)]
    backed.file.close()
    np.testing.assert_array_equal(*scores)


def test_a_format_that_is_not_read_is_named(save):
    with pytest.raises(InputError, match=r"calls\.vcf\.gz: this is VCF.*plink2"):
        draft_config([save("##fileformat=VCFv4.2\n", "calls.vcf.gz")])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("censored", [True, False])
def test_gaps_below_detection_are_told_from_random_ones(censored, seed, save):
    rng = np.random.default_rng(seed)
    logs = rng.normal(22, 2, 150) + rng.normal(0, 1, (20, 150))
    chance = logs + rng.normal(0, 0.5, logs.shape) if censored else rng.random(logs.shape)
    table = pd.DataFrame(logs).mask(chance < np.quantile(chance, rng.uniform(0.03, 0.3)))
    config, cohort = from_init(save(table.add_prefix("protein").add_prefix("S", axis=0)))
    assert cohort.load("block").below_detection == censored
    assert config["blocks"]["block"].get("impute") == ("minimum" if censored else None)


def test_an_estimator_fills_such_gaps_with_the_minimum_unasked():
    rng = np.random.default_rng(0)
    logs = rng.normal(22, 2, 60) + rng.normal(0, 1, (30, 60))
    logs[logs < 20.5] = np.nan
    auto, minimum, mean = (
        SparsePCA(n_components=1, keep=10, n_starts=1, **impute).fit(logs).transform(logs)
        for impute in ({}, {"impute": "minimum"}, {"impute": "mean"})
    )
    np.testing.assert_array_equal(auto, minimum)
    assert not np.allclose(auto, mean)
