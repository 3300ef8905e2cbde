"""Whole runs, against the schema of the tables."""

import pandas as pd

from report.cohorts import analysed, named, reported, words
from sparsomics import load_results
from sparsomics.results.schema import table_schemas
from sparsomics.simulate import planted_cohort

STORED_AS = {"text": "text", "integer": "int64", "number": "float64", "flag": "bool"}


def assert_as_promised(results):
    schemas = table_schemas()
    for folder, tables in load_results(results).run["tables"].items():
        for name, types in tables.items():
            table = pd.read_csv(results / folder / f"{name}.tsv", sep="\t")
            for column in (schemas.get(f"{folder}/{name}") or schemas[name]).columns:
                assert column.is_optional or column.name in types, (name, column.name)
                if column.name in types and column.type != "any" and not table[column.name].hasnans:
                    assert types[column.name] == STORED_AS[column.type], (name, column.name)


def test_a_run_with_every_section_has_the_promised_columns_and_types(page):
    assert_as_promised(page.parent)


def test_so_has_a_run_with_an_imputed_block_and_a_pair_that_cannot_be_fitted(tmp_path):
    blocks = named(planted_cohort(44, (10, 10, 10), strengths=()).blocks, "abc")
    blocks["a"], blocks["b"] = blocks["a"][:22], blocks["b"][22:]
    spls = {"components": 1, "keep": 3, "joint": False}
    results = analysed(tmp_path, blocks, spls=spls, spca=False, impute_blocks=["a"])
    assert_as_promised(results)
    assert load_results(results).analyses["spls/a__b"]["weights"].empty
    assert "not fitted" in words(reported(results, max_analyses=0), "analyses")


def test_the_results_explain_their_columns(page):
    reference = pd.read_csv(page.parent / "columns.tsv", sep="\t", index_col=["table", "column"])
    assert reference.loc[("features", "associated"), "type"] == "flag"
    assert reference["meaning"].notna().all()
