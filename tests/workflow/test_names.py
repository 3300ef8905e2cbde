"""Awkward names stay text from the files to the tables, the report and cohort.h5mu."""

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sparsomics.names import path_safe
from sparsomics.results.folder import load_results

pytestmark = pytest.mark.slow

MARKUP = "<script>alert('é')</script>"
BLOCK = '=a/b "é" $(>made) {x} <script>alert'
FILE = '=it\'s "é" $(touch made) {x} <b>.tsv'


def awkward(names):
    return [f'={name} "a/b", {MARKUP} $x_$' for name in names]


@pytest.fixture(scope="module")
def run(once):
    def first(project):
        gene, lipid, sheet = (
            pd.read_csv(project.folder / f"{name}.tsv", sep="\t", index_col=0).pipe(
                lambda table: table.set_axis(awkward(table.index)).set_axis(awkward(table.columns), axis=1)
            )
            for name in ("gene", "lipid", "samples")
        )
        gene[4:].to_csv(project.folder / FILE, sep="\t")
        sheet.to_csv(project.folder / "sheet.csv")
        data = anndata.AnnData(lipid.where(lipid > 0.5, 0))
        data.X = sparse.csc_matrix(data.X)
        data.write_h5ad(project.folder / "lipid.h5ad")
        blocks = {BLOCK: FILE, "lipid": "lipid.h5ad"}
        return project.configure(blocks=blocks, samples="sheet.csv", spls={"components": 2, "keep": 5}).run()

    return once("awkward names", first)


def test_no_name_becomes_a_command_a_formula_or_markup(run):
    assert not list(run.folder.rglob("made"))
    page = (run.results / "report.html").read_text()
    assert "<script>alert" not in page and "&lt;script&gt;alert" in page
    for path in run.results.rglob("*.tsv"):
        cells = pd.read_csv(path, sep="\t", header=None, dtype=str).stack()
        assert not cells.str.startswith("=").any(), path


def test_the_h5mu_holds_the_data_the_scores_and_the_weights(run):
    [(name, tables)] = load_results(run.results).analyses.items()
    cohort, key = mudata.read_h5mu(run.results / "cohort.h5mu"), name.replace("/", "_")
    given = {
        BLOCK: pd.read_csv(run.folder / FILE, sep="\t", index_col=0),
        "lipid": anndata.read_h5ad(run.folder / "lipid.h5ad").to_df(),
    }
    for block, values in given.items():
        data = cohort[path_safe(block)]
        assert set(data.obs_names) == set(values.index) and sparse.issparse(data.X) == (block == "lipid")
        np.testing.assert_allclose(data.to_df(), values.loc[data.obs_names, data.var_names], rtol=1e-6)
        scores, weights = (tables[key][tables[key]["block"] == block] for key in ("scores", "weights"))
        rows = data.obs_names.get_indexer(scores["sample"])
        np.testing.assert_allclose(data.obsm[f"X_{key}"][rows, scores["component"] - 1], scores["score"])
        rows = data.var_names.get_indexer(weights["feature"])
        np.testing.assert_allclose(data.varm[key][rows, weights["component"] - 1], weights["weight"])
        assert np.count_nonzero(data.varm[key]) == 10
    assert np.isnan(cohort["lipid"].obsm[f"X_{key}"]).all(1).sum() == 4  # the samples that BLOCK lacks
