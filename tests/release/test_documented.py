"""The programs and configs that the user docs of release 0.1.0 show, on small data.

Change one only together with an upgrade step in CHANGELOG.md.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from sparsomics import (
    JointSparsePLSCV,
    SparsePCA,
    SparsePCACV,
    SparsePLS,
    SparsePLSCV,
    SparsePLSDACV,
    load_results,
    plots,
    project,
    rotate,
    simulate,
    validate,
)
from sparsomics.cli import main
from sparsomics.cohort.reading import read_block, read_cohort
from sparsomics.config import load

STORED = Path(__file__).parent / "format_1"
LITTLE = {"permutations": 19, "stability_pairs": 4, "outer_folds": 3}
CONFIGS = list(yaml.safe_load_all((Path(__file__).parent / "documented_configs.yaml").read_text()))


def read(name, cohort="first"):
    return pd.read_csv(STORED / cohort / f"{name}.tsv", sep="\t", index_col=0)


def test_sparse_pls(tmp_path):
    X, Y = read("protein"), read("lipid")
    tuned = SparsePLSCV(n_components=2, keep=([3, 5, 8], [3, 5])).fit(X, Y)
    model = SparsePLS(n_components=2, **tuned.best_params_).fit(X, Y)
    np.testing.assert_allclose(model.x_weights_, tuned.x_weights_, atol=1e-8)
    assert model.transform(X).shape == (36, 2) and model.predict(X).shape == Y.shape
    components = validate(tuned, X, Y, **LITTLE)["components"]
    assert components[["heldout_correlation", "p_value", "verdict"]].notna().all(axis=None)

    model.save(tmp_path / "model.json")
    second = {"x": read("protein", "second"), "y": read("lipid", "second")}
    tables = project(tmp_path / "model.json", second, read("samples", "second"))
    assert tables["replication"]["replicates"].all()


def test_joint_models():
    blocks, subtype = {"protein": read("protein"), "lipid": read("lipid")}, read("samples")["subtype"]
    assert len(JointSparsePLSCV().fit(blocks).weights_["lipid"]) == 8
    predicted = SparsePLSDACV().fit(blocks, subtype).predict({"lipid": read("lipid", "second")})
    assert len(predicted) == 20 and set(predicted) <= set(subtype)
    assert len(validate(SparsePLSDACV(), blocks, subtype, **LITTLE)["performance"])


def test_sparse_pca_and_rotation():
    X = read("lipid")
    model = SparsePCA(3, keep=[3, 2, 2], constraint="orthogonal").fit(X)
    assert model.components_.shape == (3, 8) and model.inverse_transform(model.transform(X)).shape == X.shape
    assert model.explained_variance_ratio_[0] <= model.upper_bound(X) + 1e-9
    assert len(model.variance_path(X))
    assert SparsePCA(2, keep=3).fit_covariance(X.corr()).components_.shape == (2, 8)
    assert len(validate(SparsePCACV(3), X, **LITTLE)["components"]) == 3

    rotation = rotate(model.components_.T, criterion="quartimin")
    np.testing.assert_allclose(rotation.pattern @ rotation.factor_correlation, rotation.structure, atol=1e-10)
    assert rotation.transform.shape == (3, 3) and len(rotation.trace)


def test_simulation():
    cohort = simulate.planted_cohort(60, (60, 40), support=10, strengths=1.5, seed=0)
    model = SparsePLSCV(n_components=1).fit(*cohort.blocks)
    assert cohort.support_recovery(model.x_weights_.T)["f1"] > 0.8


def test_results_and_figures(tmp_path):
    results = load_results(STORED / "results")
    tables = results.analyses["spls/protein__rna"]
    assert len(tables["weights"][tables["weights"].stable])
    batch = results.cohort["samples"].set_index("sample")["batch"]
    plots.scores_figure(tables, colour_by=batch).savefig(tmp_path / "scores.pdf")
    assert len(plots.weights_figure(plots.View(tables, components=[2]), most_features=40).table)


def test_readers_and_init(tmp_path, monkeypatch):
    shutil.copytree(STORED / "first", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    assert read_block("rna.tsv", samples_in="rows", transform="log_cpm").to_anndata().shape == (36, 12)
    lipid = read_cohort({"rna": "rna.tsv", "lipid": {"path": "lipid.tsv"}}, samples="samples.tsv").load(
        "lipid"
    )
    assert lipid.values.shape == (len(lipid.samples), len(lipid.features)) == (36, 8)
    assert all(hasattr(lipid, name) for name in ("annotation", "quality", "dropped", "notes"))
    assert not main(["init", "rna.tsv", "lipid.tsv", "samples.tsv"])
    assert set(yaml.safe_load(Path("config.yaml").read_text())["blocks"]) == {"rna", "lipid"}


@pytest.mark.parametrize("config", CONFIGS)
def test_a_config_is_accepted(config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = {"blocks": {"gene": "gene.tsv", "lipid": "lipid.tsv"}, "samples": "samples.tsv"} | config
    for word in yaml.safe_dump(config).split():
        if Path(word).suffix in (".tsv", ".csv", ".txt", ".gz", ".gct", ".xlsx", ".h5mu", ".gmt"):
            Path(word).parent.mkdir(exist_ok=True)
            Path(word).touch()
    assert load(config, "config.yaml")
