"""Every test that builds results also checks them: pyproject.toml makes the schema's warning an error."""

import json

import numpy as np
import pandas as pd
import pytest

from sparsomics import load_results
from sparsomics.home import ROOT
from sparsomics.results.folder import write_results
from sparsomics.results.schema import conform, stacked, table_schemas
from sparsomics.solvers.penalties.registry import SPARSITIES, STRUCTURES

FORMAT_1 = ROOT / "tests/release/format_1/results/run.json"


def described(table, name):
    return any(column.matches(name) for column in table_schemas()[table].columns)


def test_every_column_has_a_known_type_and_a_meaning():
    for name, schema in table_schemas().items():
        assert len(set(schema.names)) == len(schema.names) and schema.row, name
        for column in schema.columns:
            assert column.type in ("text", "integer", "number", "flag", "any") and column.meaning, name


def test_a_table_without_rows_is_stored_with_its_columns_and_types(tmp_path):
    write_results(tmp_path, {}, {"cohort": {}, "patterns": {"scores": pd.DataFrame()}})
    scores = load_results(tmp_path).patterns["scores"]
    assert list(scores) == ["pattern", "sample", "score", "measured_score", "n_blocks"]
    assert [dtype.kind for dtype in scores.dtypes] == list("iOffi")
    assert "heldout_correlation" not in stacked("components") and "status" in stacked("components")


def test_columns_take_the_schemas_order_and_types_and_no_value_changes():
    given = {"chosen": [1, 0], "n_selected_a (b)": [2, 3], "keep_a (b)": [2, 4], "component": [1.0, 2.0]}
    tuning = conform("tuning", pd.DataFrame(given))
    assert list(tuning) == ["component", "keep_a (b)", "n_selected_a (b)", "chosen"]
    assert [dtype.kind for dtype in tuning.dtypes] == list("iffb")
    odd = pd.DataFrame({"sample": [7, 8], "n_blocks": [1.5, 2], "pattern": [1, np.nan]})
    pd.testing.assert_frame_equal(conform("patterns/scores", odd), odd, check_like=True)


@pytest.mark.parametrize("table", ["scores", "novelty"])
def test_what_the_schema_lacks_is_still_written(table, tmp_path):
    frame = pd.DataFrame({"component": [1], "surprise": ["001"]})
    with pytest.warns(UserWarning, match="schema.toml lacks.*surprise"):
        write_results(tmp_path, {}, {"cohort": {}, "spca/a": {table: frame}})
    assert load_results(tmp_path).analyses["spca/a"][table].to_numpy().tolist() == [[1, "001"]]


@pytest.mark.parametrize("penalty", [*SPARSITIES, *STRUCTURES])
def test_every_penalty_has_its_column_of_the_tuning_table(penalty):
    assert described("tuning", f"{penalty}_rna")


def test_no_column_of_the_first_release_is_gone_unless_the_changelog_says_so():
    gone = set()
    for folder, tables in json.loads(FORMAT_1.read_bytes())["tables"].items():
        for name, columns in tables.items():
            table = f"cohort/{name}" if folder == "cohort" else name
            gone |= {column for column in columns if not described(table, column)}
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert [column for column in gone if f"{column}`" not in changelog] == []
