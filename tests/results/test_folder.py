import csv
import json

import numpy as np
import pandas as pd
import pytest

from sparsomics import load_results
from sparsomics.errors import InputError
from sparsomics.results.folder import write_results

NAMES = [
    "001",
    "NA",
    "1e5",
    "=1+1",
    "'=quoted",
    "+x",
    "-x",
    "@x",
    "a\tb",
    'say "hi"',
    "two\nlines",
    "é/<b>",
    "-1",
]


@pytest.fixture
def folder(tmp_path):
    numbers = np.append(np.random.default_rng(0).normal(size=len(NAMES) - 1), np.nan)
    table = pd.DataFrame({"sample": NAMES, "=weight": numbers, "treated": numbers > 0, "visit": 1})
    write_results(tmp_path, {}, {"cohort": {"samples": table, "dropped": pd.DataFrame()}})
    return tmp_path, table


def test_tables_come_back_as_they_were_written(folder):
    path, table = folder
    stored = load_results(path).cohort
    pd.testing.assert_frame_equal(stored["samples"], table, check_dtype=False, rtol=1e-11)
    assert stored["samples"]["treated"].dtype == bool
    assert stored["dropped"].columns.tolist() == ["block", "axis", "name", "reason"]


def test_no_cell_is_a_spreadsheet_formula(folder):
    with (folder[0] / "cohort/samples.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter="\t"))
    text = [*rows[0], *(row[0] for row in rows)]
    assert [cell for cell in text if cell.startswith(("=", "+", "-", "@"))] == ["-1"]


def test_a_newer_format_and_a_folder_without_results_are_refused(folder):
    record = folder[0] / "run.json"
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        load_results(folder[0])
    with pytest.raises(InputError, match="finished run"):
        load_results(folder[0] / "spls")
