"""Layouts that instruments, services and colleagues really send, from `init` to the values."""

import numpy as np
import pandas as pd
import pytest
import yaml

from sparsomics.cohort.reading import read_cohort
from sparsomics.cohort.starter import draft_config
from sparsomics.errors import InputError


@pytest.fixture
def start(example, save):
    """The cohort that `init` makes of some files, with the example's sheet unless one is given."""

    def cohort(*files, sheet=example["samples"]):
        sheets = [] if sheet is None else [save(sheet, "samples.tsv")]
        config = yaml.safe_load(draft_config([*files, *sheets]))
        as_written = {"transform": "none", "pseudocount": None}
        blocks = {name: block | as_written for name, block in config["blocks"].items()}
        return read_cohort(blocks, config.get("samples"))

    return cohort


def with_p_values(name):
    def layout(gene):
        columns = {}
        for sample, values in gene.iterrows():
            columns |= {name.format(sample): values, f"{sample}.Detection Pval": values.abs() / 10}
        return pd.DataFrame(columns)

    return layout


LAYOUTS = {
    "lineage last": lambda gene: gene.T.rename_axis("#OTU ID").assign(taxonomy="k__Bacteria; p__Firmicutes"),
    "remarks last": lambda gene: gene.assign(remark=["ok", "redo"] * 20),
    "p-values beside signals": with_p_values("{}.AVG_Signal"),
    "p-values beside samples": with_p_values("{}"),
    "mean and SD": lambda gene: pd.concat([gene, gene.agg(["mean", "std"])]),
    "PLINK": lambda gene: pd.DataFrame({"PAT": 0, "SEX": [1, 2] * 20, "PHENOTYPE": 1}, gene.index).join(gene),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_measurements_are_read(layout, example, save, start, assert_holds):
    gene = example["gene"].iloc[:, :30]
    assert_holds(start(save(LAYOUTS[layout](gene))).load("block"), gene)


def test_a_last_gene_named_like_a_statistic_is_kept(example, read):
    assert "MAX" in read(example["gene"].assign(MAX=example["gene"]["ACAT1"])).features


def test_text_under_excels_extension(example, save, start, assert_holds):
    assert_holds(start(save(example["gene"].T, "gene.xls")).load("gene"), example["gene"])


def test_each_sheet_of_a_workbook_has_its_own_role(example, tmp_path, start, assert_holds):
    sheets = {
        "Read me": pd.DataFrame({"meaning": ["genes", "lipids"]}, ["RNA", "Lipids"]),
        "RNA": example["gene"].T,
        "Lipids": example["lipid"],
        "Probes": pd.DataFrame({"symbol": example["gene"].columns.str.lower()}, example["gene"].columns),
        "Mice": example["samples"],
    }
    with pd.ExcelWriter(path := tmp_path / "study.xlsx") as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name)
    cohort = start(path, sheet=None)
    assert (list(cohort.plans), list(cohort.sheet.columns)) == (["Lipids", "RNA"], list(example["samples"]))
    assert_holds(cohort.load("Lipids"), example["lipid"])
    assert cohort.load("RNA").annotation["label"][0] == "acat1"


def test_a_real_workbook_needs_no_edit(shared, start):
    block = start(shared / "wild/excel/GastricCancer_NMR.xlsx", sheet=None).load("Data")
    assert (block.values.shape, block.annotation["label"][0]) == ((140, 149), "1_3-Dimethylurate")


def test_regions_are_named_by_their_coordinates(example, save, start, assert_holds):
    starts = np.arange(21) * 1000 + 100
    regions = pd.DataFrame({"#chr": "chr1", "start": starts, "end": starts + 50}, example["lipid"].columns)
    block = start(save(regions.join(example["lipid"].T).set_index("#chr"))).load("block")
    assert_holds(block, example["lipid"].set_axis([f"chr1:{at}-{at + 50}" for at in starts], axis=1))


def test_a_sheet_of_numbers_alone(example, save, start):
    columns = ["group", "age", "sex", "bmi", "crp", "ldl"]
    sheet = pd.DataFrame(np.arange(240).reshape(40, 6) % 7, example["samples"].index, columns)
    assert list(start(save(example["gene"]), save(sheet, "pheno.tsv"), sheet=None).sheet.columns) == columns


@pytest.mark.parametrize(
    ("heading", "found"),
    [("USUBJID", True), ("host_subject_id", True), ("patient id:ch1", True), ("Pt ID", True), ("PT", False)],
)
def test_usual_headings_of_subjects(heading, found, example, save, start):
    sheet = example["samples"].assign(**{heading: list(range(20)) * 2})
    assert start(save(example["gene"]), sheet=sheet).sheet.subject == (heading if found else None)


def test_a_melted_table(example, save, start, assert_holds):
    assert_holds(start(save(example["lipid"].melt(ignore_index=False))).load("block"), example["lipid"])


def test_a_table_that_is_left_out_is_reported(example, save, start, caplog):
    start(save(example["gene"]), save(example["lipid"] > 1, "calls.tsv"))
    assert "Not used" in caplog.text and "calls.tsv" in caplog.text


def test_a_sheet_that_links_each_assays_own_ids(example, save, start, assert_holds):
    runs = [f"SRR{number}" for number in np.random.default_rng(0).permutation(40)]
    files = save(example["gene"].set_axis(runs).T, "gene.tsv"), save(example["lipid"], "lipid.tsv")
    cohort = start(*files, sheet=example["samples"].assign(run=runs))
    assert cohort.plans["gene"].options.match_column == "run"
    assert_holds(cohort.load("gene"), example["gene"])
    assert_holds(cohort.load("lipid"), example["lipid"])


@pytest.mark.parametrize(
    ("column", "message"),
    [("tube", "'mouse40' is in the sample sheet's id column"), ("diet", "values repeat")],
)
def test_a_link_that_could_pair_samples_wrongly(column, message, example, cohort):
    sheet = example["samples"].assign(tube=["", *example["samples"].index[:-1]])
    with pytest.raises(InputError, match=message):
        cohort(sheet, gene=(example["gene"], {"match_column": column}))
