from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sparsomics.cohort.reading import read_block, read_cohort

EXAMPLE = Path(__file__).resolve().parents[2] / "resources" / "nutrimouse"


@pytest.fixture(scope="session")
def example():
    """The example's three tables, read by pandas."""
    return {
        name: pd.read_csv(EXAMPLE / f"{name}.tsv", sep="\t", index_col=0, float_precision="round_trip")
        for name in ("gene", "lipid", "samples")
    }


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or a data frame (as TSV), and return the path."""

    def write(content, name="block.tsv"):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(sep="\t")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def as_frame():
    def convert(block):
        values = block.values if isinstance(block.values, np.ndarray) else block.values.toarray()
        offsets = 0 if block.row_offsets is None else block.row_offsets[:, None]
        return pd.DataFrame(values + offsets, index=block.samples, columns=block.features)

    return convert


@pytest.fixture(scope="session")
def assert_holds(as_frame):
    """The block has exactly the frame's names and numbers."""

    def check(block, frame):
        frame = frame.rename(index=str, columns=str).sort_index().sort_index(axis=1)
        assert (block.samples, block.features) == (list(frame.index), list(frame.columns))
        np.testing.assert_array_equal(as_frame(block), frame.astype(float))

    return check


@pytest.fixture
def read(save):
    """One untransformed block from text or a frame, with samples in rows unless said otherwise."""

    def block(content, name="block.tsv", **settings):
        defaults = {"samples_in": "rows", "transform": "none", "keep_constant": True}
        return read_block(save(content, name), **defaults | settings)

    return block


@pytest.fixture
def cohort(save):
    """A cohort from frames. A block or the sheet is a frame, or a pair of a frame and settings."""

    def source(name, content):
        content, settings = content if isinstance(content, tuple) else (content, {})
        return {"path": save(content, f"{name}.tsv"), **settings}

    def build(samples=None, design=None, **blocks):
        sheet = None if samples is None else source("samples", samples)
        return read_cohort({name: source(name, content) for name, content in blocks.items()}, sheet, design)

    return build
