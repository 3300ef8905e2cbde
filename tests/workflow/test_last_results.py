"""No run leaves a stale result that looks current, and none loses an earlier one."""

import json
import os
import shutil
import signal

import pandas as pd
import pytest

from sparsomics import load_results
from sparsomics.config import load
from sparsomics.errors import InputError
from sparsomics.files import NOT_CURRENT
from sparsomics.workflow.plan import RunPlan
from sparsomics.workflow.steps.jobs import run_job


def shuffle_rows(file):
    table = pd.read_csv(file, sep="\t", index_col=0)
    table.sample(frac=1, random_state=0).set_axis(table.index).to_csv(file, sep="\t")


@pytest.mark.parametrize("when", ["before the job", "during the job", "and back during the job"])
def test_a_job_keeps_nothing_if_its_input_is_swapped(project, monkeypatch, when):
    monkeypatch.chdir(project.configure().folder)
    plan, lipid = RunPlan(load("config.yaml")), project.folder / "lipid.tsv"
    job = json.loads((project.folder / plan.command("prepare", plan.cohort_settings).split()[-1]).read_text())

    def prepare(settings, cohort):
        original = lipid.read_bytes()
        shuffle_rows(lipid)
        plan.manifest.write_bytes(lipid.read_bytes())
        if "back" in when:
            lipid.write_bytes(original)

    if when == "before the job":
        shuffle_rows(lipid)
    with pytest.raises(InputError, match="changed during the run"):
        run_job("prepare", job, prepare, plan.prepared)
    assert not plan.prepared.exists() and not plan.manifest.exists()


@pytest.mark.slow
def test_an_input_swapped_just_after_the_start_gives_no_stale_verdict(project, quick_tables):
    lipid = project.configure().folder / "lipid.tsv"
    original = lipid.read_bytes()
    with project.start("collect") as run:
        run.await_text("Job stats")
        os.killpg(run.process.pid, signal.SIGSTOP)
        shuffle_rows(lipid)
        os.killpg(run.process.pid, signal.SIGCONT)
        run.process.wait()
    lipid.write_bytes(original)
    project.run("collect")
    assert project.tables() == quick_tables


@pytest.mark.slow
def test_a_failed_run_leaves_the_last_results_whole_and_marked(finished):
    project = finished
    project.run()
    good = project.files()
    (project.folder / "second.tsv").write_text("sample\tnothing\na\toops\n")
    mistakes = [{"report": {"colour_by": "deit"}}, {"replication": {"blocks": {"gene": "second.tsv"}}}]
    for mistake in mistakes:
        run = project.configure(**mistake).run(succeeds=False)
        left = project.files()
        assert left.pop(NOT_CURRENT) and left == good and "not current" in run.text
        with pytest.warns(UserWarning, match="not current"):
            load_results(project.results)
    run = project.configure().run()
    assert "sparse_pls" not in run.jobs and project.files().keys() == good.keys()


@pytest.mark.slow
def test_the_results_of_another_cohort_are_kept(finished):
    project = finished
    first = project.files()
    for name in ("gene", "lipid"):
        table = pd.read_csv(project.folder / f"{name}.tsv", sep="\t", index_col=0)
        table[5:].to_csv(project.folder / f"{name}.tsv", sep="\t")
    run = project.run("collect")
    (kept,) = (project.results / "earlier").iterdir()
    assert f"kept in results/earlier/{kept.name}" in run.text
    assert {name: (kept / name).read_bytes() for name in first} == first
    assert len(load_results(project.results).cohort["samples"]) == 35

    shutil.rmtree(kept.parent)
    shuffle_rows(project.folder / "lipid.tsv")
    project.run("collect")
    assert not kept.parent.exists(), "one changed block is the same cohort"


@pytest.mark.slow
def test_a_users_own_work_folder_is_left_alone(project):
    mine = [project.folder / ".work" / name / "mine/notes.txt" for name in ("analyses", "cohort", "store")]
    for file in mine:
        file.parent.mkdir(parents=True)
        file.write_text("mine")
    project.configure(results=".").run("collect")
    assert [file.read_text() for file in mine] == ["mine"] * 3
