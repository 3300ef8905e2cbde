"""Transforms against scanpy and their definitions, and the quality tables against plain NumPy."""

import re
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy
from scipy import sparse

from sparsomics.cohort.reading import read_block
from sparsomics.errors import InputError
from sparsomics.io.formats import base


def named(values):
    n, p = values.shape
    return pd.DataFrame(values, [f"s{i:04}" for i in range(n)], [f"f{j:04}" for j in range(p)], dtype=float)


@pytest.fixture(params=["dense", "sparse"])
def counts(request):
    rng = np.random.default_rng(1)
    values = rng.poisson(20, (40, 60)) * (rng.random((40, 60)) < (0.8 if request.param == "dense" else 0.15))
    values[0] += 1
    return named(values)


@pytest.fixture
def gappy(counts):
    return counts.mask(np.random.default_rng(2).random(counts.shape) < 0.03)


@pytest.mark.parametrize(
    ("settings", "total"),
    [
        ({"transform": "log"}, None),
        ({"transform": "log_cpm"}, 1e6),
        ({"transform": "log_cpm", "target_sum": 500}, 500),
        ({"transform": "tfidf"}, 1e4),
    ],
)
def test_as_scanpy(settings, total, counts, read, as_frame):
    data = anndata.AnnData(counts.to_numpy(copy=True))
    if total:
        scanpy.pp.normalize_total(data, target_sum=total)
    scanpy.pp.log1p(data)
    block = read(counts, **settings)
    np.testing.assert_allclose(as_frame(block), data.X, rtol=1e-12)
    assert block.idf == (settings["transform"] == "tfidf")
    assert sparse.issparse(block.values) == (block.idf or (counts == 0).mean(axis=None) > 0.75)


def centred(logs):
    return logs.sub(logs.mean(axis=1), axis=0)


def test_by_definition_with_missing_values(gappy, read, as_frame):
    shares = gappy.div(gappy.sum(axis=1), axis=0)
    replaced = shares.mask(shares == 0, shares[shares > 0].min(axis=1) / 2, axis=0)
    beta = shares.clip(0.001, 0.999)
    for table, settings, expected in [
        (gappy, {"transform": "log", "pseudocount": 0.5}, np.log(gappy + 0.5)),
        (gappy + 1, {"transform": "log", "pseudocount": 0}, np.log(gappy + 1)),
        (gappy, {"transform": "log_cpm"}, np.log1p(shares * 1e6)),
        (gappy, {"transform": "clr"}, centred(np.log(gappy + 1))),
        (shares, {"transform": "clr"}, centred(np.log(replaced))),
        (shares, {"transform": "m_values"}, np.log2(beta / (1 - beta))),
    ]:
        np.testing.assert_allclose(as_frame(read(table, **settings)), expected, atol=1e-12)


@pytest.mark.parametrize("transform", ["log", "log_cpm", "clr", "tfidf"])
def test_a_sample_does_not_depend_on_the_others(transform, counts, read, as_frame):
    changed = counts.copy()
    changed[20:] = changed[20:] * 7 + 3
    first, second = (as_frame(read(table, transform=transform))[:20] for table in (counts, changed))
    np.testing.assert_allclose(first, second, atol=1e-12)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda x: x, {"transform": None}, "raw counts"),
        (lambda x: x - 1, {"transform": "log"}, "is -1, but `transform: log` takes no negative"),
        (lambda x: x, {"transform": "m_values"}, "beta values from 0 to 1"),
        (lambda x: x, {"transform": "clr", "pseudocount": 0}, "has no logarithm"),
        (lambda x: x, {"transform": "log_cpm", "pseudocount": 2}, "`pseudocount` applies only"),
        (lambda x: x * 1e6, {"transform": "log"}, "`missing_values: [0]`"),
    ],
)
def test_values_that_do_not_suit_the_transform(change, settings, message, counts, read):
    with pytest.raises(InputError, match=re.escape(message)):
        read(change(counts), **settings)


def test_genotypes_are_not_raw_counts(counts, read, assert_holds):
    assert_holds(read(counts % 3, transform=None), counts % 3)


@pytest.mark.parametrize("transform", ["log_cpm", "clr"])
def test_empty_samples_and_features_are_dropped_and_counted(transform, counts, read, as_frame):
    counts["f0003"], counts["f0004"] = 0.0, np.nan
    expected = as_frame(read(counts, transform=transform))
    counts.loc["s0005"], counts.loc["s0006"] = np.nan, counts.loc["s0006"] * 0
    block = read(counts, transform=transform, keep_constant=False)
    assert block.dropped == [
        ("sample", "s0005", "no values"),
        ("sample", "s0006", "only zeros"),
        ("feature", "f0003", "constant"),
        ("feature", "f0004", "no values"),
    ]
    pd.testing.assert_frame_equal(
        as_frame(block), expected.drop(index=["s0005", "s0006"], columns=["f0003", "f0004"])
    )


@pytest.mark.parametrize("transform", ["none", "clr"])
def test_quality_table(transform, gappy, read, as_frame):
    block = read(gappy, transform=transform)
    values = as_frame(block)
    distance = np.log((((values - values.mean()) / values.std()) ** 2).mean(axis=1)) / 2
    distance -= distance.median()
    spread = max(1.4826 * distance.abs().median(), 0.05)
    np.testing.assert_allclose(block.quality["outlier_score"], distance / spread, atol=1e-9)
    np.testing.assert_allclose(block.quality["total"], gappy.sum(axis=1))
    np.testing.assert_allclose(block.quality["missing_fraction"], gappy.isna().mean(axis=1))


def test_a_planted_outlier_is_flagged_and_kept(read):
    table = named(np.random.default_rng(3).standard_normal((50, 200)))
    table.iloc[7] += 2
    assert read(table).quality["outlier"] == [row == 7 for row in range(50)]


@pytest.mark.parametrize("n", [10, 300])
def test_standardised_data_are_recognised(n, read):
    noise = named(np.random.default_rng(4).standard_normal((n, 100)))
    assert not read(noise).standardised
    assert not read(noise - noise.mean()).standardised
    for ddof in (0, 1):
        block = read(((noise - noise.mean()) / noise.std(ddof=ddof)).round(3))
        assert block.standardised
        assert "variance filter is not applied" in block.notes[-1]


def test_sparse_input_is_never_made_dense(tmp_path):
    values = sparse.random_array((5000, 20_000), density=0.001, format="csr", rng=0)
    anndata.AnnData(values).write_h5ad(tmp_path / "cells.h5ad")
    tracemalloc.start()
    block = read_block(tmp_path / "cells.h5ad", transform="clr")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert block.values.nnz == values.nnz
    assert peak < 5000 * 20_000 * 8 / 20


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_matrix, np.asarray])
def test_an_h5ad_is_read_in_runs(form, counts, tmp_path, monkeypatch, assert_holds):
    monkeypatch.setattr(base, "CHUNK_CELLS", 100)
    data = anndata.AnnData(counts)
    data.X = form(counts.to_numpy(np.uint16))
    data.write_h5ad(path := tmp_path / "cells.h5ad")
    block = read_block(path, transform="none", keep_constant=True)
    assert_holds(block, counts)
    assert block.values.dtype == np.float64


def test_a_block_opens_as_anndata(counts, read):
    data = read(counts, transform="clr").to_anndata()
    np.testing.assert_allclose(
        data.to_df().loc[counts.index, counts.columns], centred(np.log1p(counts)), atol=1e-12
    )
