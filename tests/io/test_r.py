"""Files that R itself wrote: see r/write.R."""

from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import yaml

from sparsomics.cohort.reading import read_block, read_cohort
from sparsomics.cohort.starter import draft_config
from sparsomics.errors import InputError

FILES = Path(__file__).parent / "r"
SAMPLES = [f"S{number:02}" for number in range(1, 9)]
VALUES = np.arange(1, 9)[:, None] + np.arange(1, 7) / 8
RNA = pd.DataFrame(VALUES.copy(), SAMPLES, ["A1BG", "NAT2", "ADA", "CDH2", "Größe", "TP53"])
RNA.iloc[1, 2] = np.nan
PROTEIN = pd.DataFrame(VALUES[:, :4] + 100, SAMPLES, ["P1", "P2", "P3", "P4"])


def assert_equal(block, frame):
    assert (block.samples, block.features) == (SAMPLES, sorted(frame.columns))
    np.testing.assert_array_equal(block.to_anndata().to_df(), frame[block.features])


@pytest.mark.parametrize(
    ("name", "blocks", "has_sheet"),
    [
        ("matrix.rds", {"matrix": RNA}, False),
        ("sparse.rds", {"sparse": RNA}, False),
        ("frame.rds", {"frame": RNA}, False),
        ("list.rds", {"data$rna": RNA, "data$protein": PROTEIN}, True),
        ("workspace.RData", {"rna": RNA, "protein": PROTEIN}, True),
        ("experiment.rds", {"experiment": RNA}, True),
        ("ranged.rds", {"ranged": RNA}, True),
        ("expression_set.rds", {"expression_set": RNA}, True),
        ("study.rds", {"rna": RNA, "protein": PROTEIN}, True),
    ],
)
def test_init_reads_each_object(name, blocks, has_sheet):
    config = yaml.safe_load(draft_config([FILES / name]))
    cohort = read_cohort(config["blocks"], config.get("samples"))
    assert (set(cohort.plans), cohort.sheet is not None) == (set(blocks), has_sheet)
    for block, frame in blocks.items():
        assert_equal(cohort.load(block), frame)
    if has_sheet:
        assert cohort.sheet.columns["group"].values == dict(zip(SAMPLES, "abababa", strict=False))
        assert cohort.sheet.columns["age"].values == dict(zip(SAMPLES, range(31, 39), strict=True))


@pytest.mark.parametrize("name", ["experiment.rds", "ranged.rds"])
def test_another_assay_and_the_labels(name):
    block = read_block(FILES / name, layer="doubled")
    assert_equal(block, 2 * RNA)
    assert block.annotation["label"] == [feature.lower() for feature in block.features]


def test_a_replicate_in_the_sample_map_is_a_question():
    with pytest.raises(InputError, match=r"several columns for 'S01'.*`exclude_samples: \[run9\]`"):
        read_block(FILES / "study.rds", modality="protein")


def test_other_objects_and_damaged_files_get_a_message(tmp_path):
    with pytest.raises(InputError, match="no matrix, data frame"):
        read_block(FILES / "call.rds")
    (tmp_path / "cut.rds").write_bytes((FILES / "matrix.rds").read_bytes()[:-30])
    with pytest.raises(InputError, match="cannot be read as an R file"):
        read_block(tmp_path / "cut.rds")


def test_a_file_that_would_not_fit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    (tmp_path / "large.rds").write_bytes(b"X\n" * 1000)
    memory = psutil.virtual_memory()._replace(total=4000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    with pytest.raises(InputError, match="too large"):
        read_block(tmp_path / "large.rds")
