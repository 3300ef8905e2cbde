import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from workflow.runs import EXAMPLE_FILES, SNAKEMAKE

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("stage", "latest", "victim"),
    [
        ("Reading the cohort", 1.0, "everything"),
        ("Tuning and fitting", 1.5, "everything"),
        ("Validating", 0.5, "the scheduler"),
        ("Writing the tables", 1.2, "everything"),
        ("Drawing the report", 0.5, "the scheduler"),
        ("Putting the results in place", 0.1, "everything"),
    ],
)
def test_the_next_plain_run_finishes_after_kill_9(project, quick_tables, stage, latest, victim):
    project.configure(jobs={"shards": 2 if stage == "Validating" else 1})
    project.results.mkdir()
    (project.results / "notes.txt").write_text("mine")
    with project.start() as run:
        run.await_text(stage)
        time.sleep(random.Random(stage + victim).uniform(0, latest))
        if victim == "everything":
            run.kill()
        else:
            run.process.kill()
        assert run.process.wait() == -signal.SIGKILL
        project.run()
    assert project.tables() == quick_tables
    assert (project.results / "report.html").read_text().rstrip().endswith("</html>")
    assert (project.results / "notes.txt").read_text() == "mine"
    for file in EXAMPLE_FILES.glob("*.tsv"):
        assert (project.folder / file.name).read_bytes() == file.read_bytes()


def test_a_second_run_is_refused_and_the_first_is_unharmed(project, quick_tables):
    with project.configure().start("collect") as first:
        first.await_text("Tuning and fitting")
        first.process.send_signal(signal.SIGSTOP)
        second = project.run(succeeds=False)
        first.process.send_signal(signal.SIGCONT)
        first.finish()
    assert "Another run is already writing" in second.text and "Traceback" not in second.text
    assert second.jobs == {}
    assert project.tables() == quick_tables


@pytest.mark.parametrize("kilobytes", [64, 400])
def test_the_next_plain_run_finishes_after_a_full_disk(project, quick_tables, require, kilobytes):
    can_mount = os.geteuid() == 0 and shutil.which("unshare")
    require(
        can_mount and subprocess.run(["unshare", "--mount", "true"]).returncode == 0,
        "needs to mount, as root",
    )
    project.configure().results.mkdir()
    # The small disk exists in a private mount namespace. What was written to it is then moved to a roomy one.
    script = f'mount -t tmpfs -o size={kilobytes}k small results; trap "cp -a results kept" EXIT; "$@"'
    run = project.run(launcher=("unshare", "--mount", "sh", "-c", script, "sh", *SNAKEMAKE), succeeds=False)
    assert "No space left on device" in run.text and "Traceback" not in run.text
    (project.folder / "kept").replace(project.results)
    project.run()
    assert project.tables() == quick_tables


@pytest.mark.parametrize("stage", ["Reading the cohort", "Validating"])
def test_ctrl_c_gives_no_traceback(project, stage):
    with project.configure().command("run") as run:
        run.await_text(stage)
        time.sleep(0.3)
        os.killpg(run.process.pid, signal.SIGINT)
        run.finish(succeeds=False)
    assert "Traceback" not in run.text and "KeyboardInterrupt" not in run.text
