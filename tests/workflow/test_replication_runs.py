import numpy as np
import pandas as pd
import pytest

from sparsomics import load_results
from sparsomics.simulate import planted_cohort

pytestmark = pytest.mark.slow


def write(cohort, folder, prefix):
    """Two blocks of values and one of counts, with a class that some samples lack."""
    samples = pd.Index([f"{prefix}{index}" for index in range(len(cohort.factors))], name="sample")
    a, b, c = cohort.blocks
    for name, values in {"a": a, "b": b, "c": np.round(200 * np.exp(c / 2))}.items():
        pd.DataFrame(values, samples).add_prefix(name).to_csv(folder / f"{prefix}_{name}.csv")
    state = pd.Series(np.where(cohort.factors[:, 0] > 0, "case", "control"), samples, name="state")
    state.mask(np.arange(len(state)) < 4).to_csv(folder / f"{prefix}_sheet.csv")


def test_models_are_replicated_by_the_workflow_and_by_the_command(project):
    folder, planted = project.folder, planted_cohort(60, (30, 25, 20), support=6, strengths=1.3)
    write(planted, folder, "old")
    write(planted.fresh(40), folder, "new")
    project.configure(
        blocks={"a": "old_a.csv", "b": "old_b.csv", "c": {"path": "old_c.csv", "transform": "clr"}},
        samples="old_sheet.csv",
        design={"outcome": "state"},
        spls={"components": 2, "keep": 6, "pairs": "none"},
        replication={"blocks": {"a": "new_a.csv", "c": "new_c.csv"}, "samples": "new_sheet.csv"},
    ).run("collect")
    analyses = load_results(project.results).analyses
    joint, outcome = analyses["spls/joint"], analyses["spls/outcome"]
    assert (outcome["left_out"]["reason"] == "no outcome").sum() == 3 * 4
    assert outcome["performance"]["value"][0] > 0.8 and outcome["replication_performance"]["value"][0] > 0.8
    assert len(outcome["replication_predictions"]) == 40
    assert joint["replication"]["replicates"].tolist() == [True, False]

    def command(output, *words):
        project.command("project", "results", *words, "-o", output).finish()
        return folder / output / "spls" / "joint"

    again = command("again", "config.yaml") / "replication.tsv"
    assert again.read_text() == (project.results / "spls/joint/replication.tsv").read_text()

    for name in "abc":
        table = pd.read_csv(folder / f"old_{name}.csv", index_col=0)
        table.sample(frac=1, axis=1, random_state=0).to_csv(folder / f"shuffled_{name}.csv")
    projected = command("training", *(f"{name}=shuffled_{name}.csv" for name in "abc")) / "scores.tsv"
    both = joint["scores"].merge(pd.read_csv(projected, sep="\t"), on=["block", "sample", "component"])
    assert len(both) == 3 * 60 * 2 and both["in_training"].all()
    np.testing.assert_allclose(both["score_x"], both["score_y"], atol=1e-9)

    write(planted.fresh(30, seed=1), folder, "new")
    assert project.run("collect").jobs == {"collect_tables": 1}
    assert load_results(project.results).analyses["spls/joint"]["replication"]["n_samples"][0] == 30
