import mudata
import numpy as np
import pandas as pd
import pytest

from sparsomics import load_results

pytestmark = pytest.mark.slow


def test_a_rotation_is_added_and_withdrawn_without_refitting(project):
    blocks = {"lipid": {"path": "lipid.tsv", "samples_in": "rows"}}

    def run(rotation):
        spca = {"components": 2, "keep": 5, "rotation": rotation}
        return project.configure(spls=False, spca=spca, blocks=blocks).run("collect")

    assert "grid points" in run("varimax").text
    assert "grid points" not in run({"criterion": "geomin", "n_starts": 5}).text
    tables = load_results(project.results).analyses["spca/lipid"]
    assert tables["rotation_summary"].loc[0, ["criterion", "starts"]].tolist() == ["geomin", 5]
    block = mudata.read_h5mu(project.results / "cohort.h5mu")["lipid"]
    observed = np.corrcoef(block.X.T, block.obsm["X_spca_lipid_rotated"].T)[:-2, -2:]
    structure = tables["rotation_loadings"].pivot(index="feature", columns="component", values="structure")
    np.testing.assert_allclose(structure.loc[block.var_names], observed, atol=1e-5)

    assert "grid points" not in run(False).text
    assert not list(project.results.glob("spca/*/rotation_*"))


def test_the_battery_runs_without_a_cohort(project):
    notes = project.results / "battery/60x6/cases/notes.txt"
    notes.parent.mkdir(parents=True)
    notes.write_text("mine")
    project.run("battery_small")
    assert notes.read_text() == "mine"
    runs = pd.read_csv(project.results / "battery/60x6/conditioning.tsv", sep="\t")
    assert (
        runs.query("method == 'quartimin' and case.str.startswith('B4')")["outcome"].tolist()
        == ["recovered"] * 4
    )
