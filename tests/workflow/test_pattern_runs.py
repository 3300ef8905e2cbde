import mudata
import numpy as np
import pandas as pd
import pytest

from sparsomics import find_patterns, load_results

pytestmark = pytest.mark.slow


def test_a_run_scores_and_imputes_the_samples_that_lack_a_block(project):
    lipid = pd.read_csv(project.folder / "lipid.tsv", sep="\t", index_col=0)
    lipid.drop(lacking := lipid.index[::8]).to_csv(project.folder / "lipid.tsv", sep="\t")
    project.configure(samples="samples.tsv", impute_blocks=["lipid"]).run("collect")
    results = load_results(project.results)
    assert list(results.analyses) == ["spls/gene__lipid"]
    assert results.analyses["spls/gene__lipid"]["summary"]["n_samples"][0] == 35

    scores = results.patterns["scores"]
    assert set(scores["sample"][scores["n_blocks"] == 1]) == set(lacking) and scores["n_blocks"].min() == 1
    again = find_patterns(results.analyses, results.cohort["samples"].set_index("sample"))
    np.testing.assert_allclose(again["scores"]["measured_score"], scores["measured_score"], atol=1e-8)
    cohort = mudata.read_h5mu(project.results / "cohort.h5mu")
    expected = scores.pivot(index="sample", columns="pattern", values="score").loc[cohort.obs_names]
    np.testing.assert_allclose(cohort.obsm["X_sparsomics"], expected, atol=1e-8)

    values = results.imputed["values"].pivot(index="sample", columns="feature", values="value")
    assert set(values.index) == set(lacking) and results.imputed["quality"]["r_squared"].mean() > 0.2
    assert ((values - lipid.loc[lacking]) ** 2).sum().sum() < (
        (lipid.mean() - lipid.loc[lacking]) ** 2
    ).sum().sum()
