"""Orientation, annotation columns, ids and the sample sheet."""

import re

import numpy as np
import pandas as pd
import pytest

from sparsomics.cohort.reading import read_cohort
from sparsomics.errors import InputError


@pytest.fixture
def gene(example):
    return example["gene"]


@pytest.fixture
def lipid(example):
    return example["lipid"]


@pytest.fixture
def sheet(example):
    return example["samples"].copy()


def stops(message):
    return pytest.raises(InputError, match=re.escape(message))


@pytest.mark.parametrize("flips", [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_blocks_orient_each_other(flips, gene, lipid, cohort, assert_holds):
    first, second = (
        frame.T if flip else frame for frame, flip in zip((gene[5:], lipid[:30]), flips, strict=True)
    )
    read = cohort(a=first.rename_axis(None), b=second.rename_axis(None))
    assert_holds(read.load("a"), gene[5:])
    assert_holds(read.load("b"), lipid[:30])


def test_two_blocks_of_genes_need_a_sheet_or_a_setting(gene, sheet, cohort, assert_holds):
    with pytest.raises(InputError, match=r"both the rows and the columns match.*`samples_in: rows`"):
        cohort(a=gene, b=gene.T)
    assert_holds(cohort(a=gene, b=gene.T, samples=sheet).load("b"), gene)
    assert_holds(cohort(a=(gene, {"samples_in": "rows"}), b=gene.T).load("b"), gene)


@pytest.mark.parametrize("heading", ["gene", None])
def test_shared_genes_are_not_taken_for_samples(heading, gene, cohort):
    with stops("they may be features, with no samples shared"):
        cohort(a=gene[:20].T.rename_axis(heading), b=gene[20:].T.rename_axis(heading))


def test_a_lone_table_needs_the_setting(gene, cohort):
    with stops("`samples_in: columns` (the likelier)"):
        cohort(a=gene.T.rename_axis(None))


def test_numbered_genes_do_not_compete_with_numbered_samples(cohort):
    frame = pd.DataFrame(np.random.default_rng(0).random((500, 8)), range(1, 501), range(1, 9))
    assert len(cohort(a=frame, samples=pd.DataFrame({"group": "x"}, range(1, 9))).load("a").samples) == 8


@pytest.mark.parametrize("settings", [{}, {"samples_in": "rows"}])
def test_no_shared_samples(settings, gene, lipid, cohort):
    with pytest.raises(InputError, match=r"no samples are shared.*'mouse01'"):
        cohort(a=(gene, settings), b=(lipid.rename(lambda name: name.replace("mouse", "rat")), settings))


@pytest.mark.parametrize(
    ("written", "respelt", "key"),
    [
        ("mouse{:02}", "MOUSE{:02}", "match_ids"),
        ("mouse{:02}", "mouse{:02} ", "match_ids"),
        ("{}-a b", "X{}.a.b", "match_ids"),
        ("{:03}", "{}", "match_ids"),
        ("TCGA-A1-{:04}", "TCGA-A1-{:04}-01", "id_pattern"),
        ("TCGA-A1-{:04}", "TCGA-A1-{0:04}-01A-{0}R", "id_pattern"),
        ("s_{}", "/data/run{0}/s_{0}.sorted.bam", "id_pattern"),
    ],
)
def test_near_matches_name_a_setting_that_works(written, respelt, key, gene, lipid, cohort, assert_holds):
    ids, others = ([form.format(number) for number in range(1, 41)] for form in (written, respelt))
    blocks = {"a": gene.set_axis(ids), "b": lipid.set_axis(others).T}
    with pytest.raises(InputError, match=f"nearly, but not exactly.*`{key}: ") as error:
        cohort(**blocks)
    assert (error.value.block, repr(others[0]) in str(error.value)) == ("b", True)
    assert_holds(cohort(a=blocks["a"], b=(blocks["b"], error.value.fix)).load("b"), lipid.set_axis(ids))


def test_one_mistyped_id_is_not_lost_silently(gene, lipid, cohort):
    mistyped = lipid.rename({"mouse07": "Mouse07"})
    with stops("'Mouse07' and 'mouse07'"):
        cohort(a=gene, b=mistyped)
    assert "Mouse07" in cohort(a=gene, b=(mistyped, {"match_ids": "exact"})).load("b").samples


def test_numbers_in_ids_stay_apart(gene, cohort):
    a, b = (gene[:5].set_axis([*"wxyz", last]) for last in ("1-11", "11-1"))
    assert "11-1" in cohort(a=(a, {"samples_in": "rows"}), b=(b, {"match_ids": "loose"})).load("b").samples


@pytest.mark.parametrize("with_sheet", [False, True])
def test_well_known_annotation_is_set_aside(with_sheet, gene, lipid, sheet, cohort, assert_holds):
    a, b = (frame.T.assign(Entrez_Gene_Id=range(frame.shape[1]), Length=900) for frame in (gene, lipid))
    block = cohort(a=a, b=b, samples=sheet if with_sheet else None).load("a")
    assert_holds(block, gene)
    assert list(block.annotation) == ["label", "Entrez_Gene_Id", "Length"]


@pytest.mark.parametrize(("name", "cells"), [("weight", 0.5), ("hg38", 7), ("tss_2_kb", 0.5)])
@pytest.mark.parametrize("place", [0, 40])
def test_other_numeric_annotation_stops(name, cells, place, gene, sheet, cohort, assert_holds):
    table = gene.T.copy()
    table.insert(place, name, cells)
    with stops(f"`annotation_columns: [{name}]`"):
        cohort(a=table, samples=sheet)
    assert_holds(cohort(a=(table, {"annotation_columns": [name]}), samples=sheet).load("a"), gene)
    kept = cohort(a=(table, {"annotation_columns": []}), samples=(sheet, {"keep_unlisted": True}))
    assert name in kept.load("a").samples


def test_annotation_that_two_blocks_share_is_no_sample(gene, lipid, cohort):
    with stops("`annotation_columns: [score]`"):
        cohort(a=gene.T.assign(score=0.5), b=lipid.T.assign(score=0.5))


@pytest.mark.parametrize("name", ["batch", "bmi"])
def test_sample_annotation_is_no_feature(name, gene, sheet, cohort, assert_holds):
    table = pd.concat([sheet.assign(**{name: np.arange(40) % 3})[[name]], gene], axis=1)
    sheet["bmi"] = 25
    with stops(f"`annotation_columns: [{name}]`"):
        cohort(a=table, samples=sheet)
    with stops("`annotation_rows: 1`"):
        cohort(a=table.T, samples=sheet)
    assert_holds(cohort(a=(table.T, {"annotation_rows": 1}), samples=sheet).load("a"), gene)


def test_a_sample_of_text_is_no_annotation(gene, sheet, cohort):
    with stops("column 'mouse03', holds 'failed'"):
        cohort(a=gene.T.assign(mouse03="failed"), samples=sheet).load("a")


def test_the_id_column_is_the_one_that_matches(gene, sheet, cohort, assert_holds):
    table = gene.reset_index().set_axis([f"tube {number}" for number in range(40)])
    read = cohort(a=table, samples=sheet.reset_index().set_index("diet"))
    assert_holds(read.load("a"), gene)
    assert read.sheet.columns["diet"].values == sheet["diet"].to_dict()


def test_the_id_column_may_come_last(gene, sheet, cohort, assert_holds):
    for frame in (gene, (gene.T.abs() * 1000).round().astype(int)):
        table = frame.reset_index().iloc[:, ::-1].to_csv(index=False)
        block = cohort(a=(table, {"transform": "none"}), samples=sheet).load("a")
        assert_holds(block, frame if frame is gene else frame.T)


def test_labels_and_flags_come_from_a_feature_table(gene, sheet, cohort, save):
    table = save("probe\tsymbol\tdecoy\nACAT2\tAcat-2\t\nACC1\t\t\nAOX\tAox\t+\nunused\tx\t\n", "probes.tsv")
    block = cohort(a=(gene, {"features": table, "drop_flagged": ["decoy"]}), samples=sheet).load("a")
    labels = dict(zip(block.features, block.annotation["label"], strict=True))
    assert (labels["ACAT2"], labels["ACC1"], labels["CBS"]) == ("Acat-2", "ACC1", "CBS")
    assert block.dropped == [("feature", "AOX", "flagged in 'decoy'")]


def test_samples_without_a_covariate_are_dropped_and_counted(gene, sheet, cohort):
    sheet.loc["mouse02", "diet"] = None
    sheet = (sheet[1:], {"keep_unlisted": True})
    assert len(cohort(a=gene, samples=sheet, design={"outcome": "diet"}).load("a").samples) == 40
    block = cohort(a=gene, samples=sheet, design={"covariates": ["diet"]}).load("a")
    assert block.samples == list(gene.index[2:])
    assert [entry.reason for entry in block.dropped] == ["not in the sample sheet", "no value for 'diet'"]


@pytest.mark.parametrize(
    ("name", "cells", "settings", "numeric"),
    [
        ("age", np.arange(40) + 20, {}, True),
        ("batch", np.arange(40) % 15, {}, False),
        ("dose", np.arange(40) % 4, {}, False),
        ("dose", np.arange(40) % 4, {"numeric": ["dose"]}, True),
        ("age", np.arange(40) + 20, {"categorical": ["age"]}, False),
    ],
)
def test_covariate_types(name, cells, settings, numeric, gene, sheet, cohort):
    read = cohort(a=gene, samples=(sheet.assign(**{name: cells}), settings), design={"covariates": [name]})
    assert read.sheet.columns[name].numeric == numeric


def test_merged_cells_hold_for_each_of_their_rows(gene, sheet, save, tmp_path):
    sheet = sheet.reset_index().assign(patient=[f"p{row // 2}" for row in range(len(sheet))])
    sheet.set_index(["patient", "sample_id"]).to_excel(tmp_path / "sheet.xlsx", merge_cells=True)
    found = read_cohort({"gene": save(gene)}, tmp_path / "sheet.xlsx", {"subject": "patient"}).sheet
    assert found.columns["patient"].values == dict(zip(sheet["sample_id"], sheet["patient"], strict=True))


def test_mistakes_in_the_design(gene, sheet, cohort):
    sheet["age"] = ["unknown", *range(39)]
    with stops("'unknown' for sample 'mouse01'. Set `missing_values: [unknown]`"):
        cohort(a=gene, samples=sheet, design={"covariates": ["age"]})
    with stops("`design.subject` names 'animal', but there is no such column"):
        cohort(a=gene, samples=sheet, design={"subject": "animal"})
    sheet["mouse"], sheet["born"] = ["M1", "m1", *range(38)], pd.date_range("2020-01-01", periods=40)
    with stops("has both 'M1' and 'm1'"):
        cohort(a=gene, samples=sheet, design={"subject": "mouse"})
    assert cohort(
        a=gene, samples=(sheet, {"categorical": ["mouse"]}), design={"subject": "Mouse"}
    ).sheet.subject
    with stops("40 groups for 40 samples"):
        cohort(a=gene, samples=sheet, design={"covariates": ["born"]})
    with stops("`samples` is not set"):
        cohort(a=gene, design={"outcome": "diet"})
    with stops("sample ids are repeated: 'mouse01'"):
        cohort(a=gene, samples=sheet.rename({"mouse02": "mouse01"}))
