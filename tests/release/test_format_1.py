"""Results and models that release 0.1.0 wrote open whole, and project as they did."""

import json
from pathlib import Path

import pandas as pd
import pytest

from sparsomics import load_results, plots, project
from sparsomics.cli import main
from sparsomics.models.saved import load_model

STORED = Path(__file__).parent / "format_1"
SECOND = STORED / "second"
ANALYSES = ["spls/protein__rna", "spls/outcome", "spca/protein", "spca/rna"]
# The words may improve. The numbers may not change.
WORDS = ["verdict"]


def read(path):
    return pd.read_csv(path, sep="\t", dtype={"sample": str})


def assert_holds_all_of(table, expected):
    """A table may have gained columns, and one of performance may have gained metrics."""
    if "metric" in expected:
        table = table[table["metric"].isin(expected["metric"])]
    expected = expected.drop(columns=WORDS, errors="ignore")
    ours = table[list(expected)].reset_index(drop=True)
    assert len(ours) == len(expected)
    for name, column in expected.dropna(axis=1, how="all").items():
        if pd.api.types.is_numeric_dtype(column):
            pd.testing.assert_series_equal(
                ours[name].astype(float), column.astype(float), rtol=1e-8, atol=1e-10
            )
        else:
            assert ours[name].dropna().astype(str).tolist() == column.dropna().astype(str).tolist(), name


def test_every_table_of_a_results_folder_opens():
    results = load_results(STORED / "results")
    assert list(results.analyses) == ANALYSES
    for folder, tables in {"cohort": results.cohort, **results.analyses}.items():
        files = sorted((STORED / "results" / folder).glob("*.tsv"))
        assert files
        for file in files:
            stored = read(file)
            assert set(stored) <= set(tables[file.stem]) and len(stored) == len(tables[file.stem])
            assert_holds_all_of(tables[file.stem], stored.select_dtypes("float"))
    assert results.cohort["samples"]["sample"][0] == "001"


@pytest.mark.parametrize("name", ["agreement", "scores", "weights", "strength", "tuning"])
def test_a_results_folder_can_be_drawn(name):
    tables = load_results(STORED / "results").analyses["spls/protein__rna"]
    assert len(getattr(plots, f"{name}_figure")(tables).table)


@pytest.mark.parametrize("name", ["pair", "paired_design", "paired_number", "joint", "number", "pca"])
def test_a_model_projects_as_it_did(name, tmp_path):
    folder = STORED / "models" / name
    blocks = [block["name"] for block in json.loads((folder / "model.json").read_text())["blocks"]]
    files = {"x": "protein", "y": "lipid", "rna": "rna", "protein": "protein", "lipid": "lipid"}
    second = {block: SECOND / f"{files[block]}.tsv" for block in blocks if block in files}
    load_model(folder / "model.json").save(tmp_path / "saved again.json")
    for model in folder / "model.json", tmp_path / "saved again.json":
        tables = project(model, second, SECOND / "samples.tsv")
        for file in folder.glob("*.tsv"):
            assert_holds_all_of(tables[file.stem], read(file))


def test_a_results_folder_projects_as_it_did(tmp_path):
    blocks = [f"{name}={SECOND / name}.tsv" for name in ("rna", "protein")]
    sheet, output = SECOND / "samples.tsv", tmp_path / "projection"
    assert not main(["project", str(STORED / "results"), *blocks, "--samples", str(sheet), "-o", str(output)])
    for analysis in ANALYSES:
        files = list((STORED / "results" / analysis).glob("replication*.tsv"))
        assert files
        for file in files:
            assert_holds_all_of(read(output / analysis / file.name.removeprefix("replication_")), read(file))


def test_a_model_still_knows_its_training_samples():
    tables = project(STORED / "models/pca/model.json", {"x": STORED / "first/protein.tsv"})
    assert tables["scores"]["in_training"].all()
