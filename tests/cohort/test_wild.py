"""Files as vendors and R write them: the recipes in docs/inputs.md, and each message with its fix.

Expected values come from pandas, scanpy or mudata, told by hand how each file is laid out.
"""

import re
from pathlib import Path

import mudata
import pandas as pd
import pytest
import scanpy
import yaml

from sparsomics.cohort.reading import read_block, read_cohort
from sparsomics.errors import InputError

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "inputs.md"
COLUMNS, ROWS = {"samples_in": "columns"}, {"samples_in": "rows"}
COUNTS = {"transform": "none"}


@pytest.fixture(scope="module")
def wild(shared):
    return shared / "wild"


def table(path, **options):
    return pd.read_csv(path, **{"sep": "\t", "index_col": 0, "float_precision": "round_trip"} | options)


def after(columns, **options):
    """Samples in columns, after so many columns of annotation."""
    return lambda path: table(path, **options).iloc[:, columns:].T


def maxquant(path):
    proteins = table(path)
    flagged = proteins[["Reverse", "Potential contaminant", "Only identified by site"]].notna().any(axis=1)
    intensities = proteins[~flagged].filter(like="LFQ intensity ").rename(columns=lambda name: name[14:])
    return intensities.where(intensities > 0).T


def modality(name):
    return lambda path: mudata.read_h5ad(path, name).to_df()


# file, the settings that it asks for in turn, an independent reading
FILES = [
    ("cbioportal/data_expression_median.txt", {}, after(1)),
    ("cbioportal/data_cna_log2.txt", {}, after(1)),
    ("cbioportal/data_methylation_hm27.txt", {}, after(1)),
    ("cbioportal/data_rppa.txt", {}, after(0)),
    ("featurecounts/featureCounts.txt", COUNTS, after(5, skiprows=1)),
    ("featurecounts/WT__1_S1_feature.out", COUNTS, after(5, skiprows=1)),
    ("featurecounts/all_features.out", COUNTS, after(5)),
    ("geo/GSE42872_series_matrix.txt.gz", {}, after(0, comment="!")),
    ("gct/all_aml_train.gct", {}, after(1, skiprows=2)),
    ("gct/test_p100.gct", {}, after(11, skiprows=[0, 1, *range(3, 22)])),
    ("r_output/protein.write_csv.csv", ROWS, lambda path: table(path, sep=",")),
    ("r_output/mrna.write_table_tab.txt", COLUMNS, after(0, index_col=None)),
    ("r_output/clinic.write_table_default.txt", ROWS, lambda path: table(path, sep=" ", index_col=None)),
    ("r_output/lipid.write_csv2.csv", ROWS, lambda path: table(path, sep=";", decimal=",")),
    (
        "r_output/gene.write_csv_no_rownames.csv",
        {"id_column": False} | ROWS,
        lambda path: table(path, sep=",", index_col=None).set_axis(range(1, 41)),
    ),
    ("proteomics/proteinGroups.txt", COUNTS, maxquant),
    ("proteomics/report_final.pg_matrix.tsv", {"pad_rows": True}, after(4)),
    (
        "excel/GastricCancer_NMR.xlsx",
        {"sheet": "Data"} | ROWS,
        lambda path: pd.read_excel(path, index_col=1).iloc[:140, 3:],
    ),
    ("tenx/v1/filtered_gene_bc_matrices_h5.h5", {}, lambda path: scanpy.read_10x_h5(path).to_df()),
    ("tenx/v1/filtered_gene_bc_matrices/hg19_chr21", {}, lambda path: scanpy.read_10x_mtx(path).to_df()),
    (
        "tenx/v3/filtered_feature_bc_matrix.h5",
        {"transform": "none"},
        lambda path: scanpy.read_10x_h5(path).to_df(),
    ),
    (
        "tenx/v3/filtered_feature_bc_matrix",
        {"transform": "none"},
        lambda path: scanpy.read_10x_mtx(path).to_df(),
    ),
    ("h5mu/citeseq_300cells.h5mu", {"modality": "rna", "transform": "none"}, modality("rna")),
    ("h5mu/cll_subset.h5mu", {"modality": "Mutations"}, modality("Mutations")),
]


@pytest.mark.parametrize(("name", "needed", "expected"), FILES, ids=[name for name, *_ in FILES])
def test_each_message_and_its_fix(name, needed, expected, wild, assert_holds):
    settings = {}
    for key, value in needed.items():
        with pytest.raises(InputError, match=f"`{key}[`:]") as error:
            read_block(wild / name, **settings)
        assert key in ("transform", "modality") or error.value.fix == {key: value}
        settings[key] = value
    assert_holds(read_block(wild / name, keep_constant=True, **settings), expected(wild / name))


def test_a_series_without_values_says_where_they_are(wild):
    with pytest.raises(InputError, match=r"no rows\. Set `path`.*supplementary"):
        read_block(wild / "geo/GSE99709_series_matrix.txt.gz")


def test_blocks_from_r_orient_each_other(wild):
    files = {"mrna": "mrna.write_table_tab.txt", "protein": "protein.write_csv.csv"}
    cohort = read_cohort({name: wild / "r_output" / file for name, file in files.items()})
    assert cohort.load("mrna").samples == cohort.load("protein").samples


def test_the_sheet_of_patients(wild):
    block = {"path": wild / "cbioportal/data_expression_median.txt"}
    sheet, design = {"path": wild / "cbioportal/data_clinical_patients.txt"}, {"covariates": ["DFS_MONTHS"]}
    with pytest.raises(InputError, match=re.escape("`missing_values: ['[Not Available]']`")) as error:
        read_cohort({"rna": block}, sheet, design)
    sheet |= error.value.fix
    with pytest.raises(InputError, match="`id_pattern: ") as error:
        read_cohort({"rna": block}, sheet, design)
    cohort = read_cohort({"rna": block | error.value.fix}, sheet, design)
    assert "TCGA-A1-A0SD" in cohort.load("rna").samples
    assert cohort.sheet.columns["OS_MONTHS"].values["TCGA-A1-A0SK"] == 31.77


@pytest.mark.parametrize(
    ("heading", "folder", "shape", "sample", "label"),
    [
        ("cBioPortal", "cbioportal", (526, 6), "TCGA-A1-A0SD-01", "MMP2"),
        ("MaxQuant", "proteomics", (12, 1315), "H2", "SSC5D"),
        ("Excel", "excel", (140, 149), "sample_1", "1_3-Dimethylurate"),
        ("h5mu", "h5mu", (300, 1000), "AAACCTGAGACCACGA-1", "AAK1"),
    ],
)
def test_the_manuals_recipes(heading, folder, shape, sample, label, wild, monkeypatch):
    config = yaml.safe_load(re.search(rf"### {heading}\n.*?```yaml\n(.*?)```", MANUAL.read_text(), re.S)[1])
    monkeypatch.chdir(wild / folder)
    cohort = read_cohort(config["blocks"], config.get("samples"), config.get("design"))
    block, *_ = (cohort.load(name, keep_constant=True) for name in config["blocks"])
    assert (block.values.shape, sample in block.samples, label in block.annotation["label"]) == (
        shape,
        True,
        True,
    )
    assert any(block.quality["missing_fraction"]) or heading != "MaxQuant"
