"""The example gives the same findings wherever its jobs run."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
from snakemake.cli import parse_args

from sparsomics.home import ROOT
from workflow.runs import SNAKEMAKE, findings


@pytest.mark.slow
def test_conda_environments_on_a_host_with_only_snakemake(example, project, require, tmp_path):
    require(shutil.which("conda") and shutil.which("uv"), "needs conda and uv")
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, tmp_path / "host"], check=True)
    python = tmp_path / "host/bin/python"
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", python, "snakemake"], check=True, cwd=ROOT)
    assert subprocess.run([python, "-c", "import numba"], capture_output=True).returncode == 1

    # With shards, every environment is used.
    options = ("--config", "jobs={shards: 2}", "--conda-prefix", tmp_path / "envs", "--sdm", "conda")
    run = project.run(*options, launcher=(python, "-m", "snakemake"))
    assert run.jobs["validate_shard"] == 6
    assert run.text.count("Activating conda environment") == sum(run.jobs.values()) + 1  # and `report`
    assert findings(project.results) == findings(example.results)


@pytest.mark.slow
def test_shuffled_files_on_one_core_with_one_thread_a_job(example, project):
    for name in ("gene", "lipid", "samples"):
        table = pd.read_csv(project.folder / f"{name}.tsv", sep="\t", index_col=0, dtype=str)
        shuffled = table.sample(frac=1, random_state=len(name)).sample(frac=1, axis=1, random_state=0)
        shuffled.to_csv(project.folder / f"{name}.tsv", sep="\t")
    config = {"blocks": {"lipid": "lipid.tsv", "gene": "gene.tsv"}, "samples": "samples.tsv"}
    (project.folder / "config.yaml").write_text(json.dumps(config))
    threads = []
    with project.start("--cores", "1", "collect", environment={"OPENBLAS_NUM_THREADS": "4"}) as run:
        while run.process.poll() is None:
            with suppress(psutil.Error):
                for job in psutil.Process(run.process.pid).children(recursive=True):
                    if "--fit" in job.cmdline():
                        threads.append(job.num_threads())
            time.sleep(0.1)
        run.finish()
    assert max(threads) == 1
    assert findings(project.results) == findings(example.results)


CANCEL_A_FIT = """
"$@" &
while [ -z "$id" ]; do
  kill -0 $! || exit 1
  sleep 0.2
  id=$(squeue --noheader --states running --format '%i %k' | awk '/rule_sparse_pls/ {print $1}')
done
scancel "$id"
wait $!
status=$?
squeue --noheader --states all --sort i --format 'listed: %k %T %m %l'
exit $status
"""


@pytest.mark.slow
def test_slurm_retries_a_cancelled_job_with_more_memory_and_time(example, project, require):
    programs = ("slurmctld", "slurmd", "munged", "unshare", "ip")
    require(
        os.geteuid() == 0 and all(map(shutil.which, programs)), "needs root, slurm-wlm, munge and iproute2"
    )
    cluster = ("bash", Path(__file__).with_name("with-slurm.sh"), "bash", "-c", CANCEL_A_FIT, "bash")
    quick = ("--slurm-init-seconds-before-status-checks", "5", "--seconds-between-status-checks", "1")
    run = project.run("--profile", ROOT / "profiles/slurm", *quick, launcher=(*cluster, *SNAKEMAKE))

    first, second = re.findall(r"listed: rule_sparse_pls\S* (\w+) (\d+)M (\d+):00", run.text)
    assert (first[0], second[0]) == ("CANCELLED", "COMPLETED")
    assert [int(amount) for amount in second[1:]] == [2 * int(amount) for amount in first[1:]]
    assert findings(project.results) == findings(example.results)


# A queue that loses its first job, as a real one does with a job that exceeds its memory.
QSUB = """#!/bin/bash
echo "$*" >>submitted
id=$(wc -l <submitted)
touch "queued-$id"
( [ "$id" = 1 ] || { sleep 3; bash "${@: -1}"; }; rm "queued-$id" ) >/dev/null 2>&1 &
echo "$id"
"""
# Its server is too busy to answer every other question.
QSTAT = """#!/bin/bash
echo >>asked
(($(wc -l <asked) % 2)) && { echo "qstat: cannot connect to server" >&2; exit 1; }
test -e "queued-$1" || { echo "qstat: Unknown Job Id $1" >&2; exit 153; }
"""


@pytest.mark.slow
def test_the_generic_profile_retries_only_the_job_that_the_scheduler_killed(project, quick_tables, tmp_path):
    for name, text in {"qsub": QSUB, "qstat": QSTAT}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    quick = ("--latency-wait", "1", "--seconds-between-status-checks", "1")
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    project.configure(jobs={"shards": 2})
    project.run("collect", "--profile", ROOT / "profiles/generic", *quick, environment=path)

    memory = [
        int(amount) for amount in re.findall(r"mem=(\d+)mb", (project.folder / "submitted").read_text())
    ]
    assert len(memory) == 7 and memory[1] == 2 * memory[0]
    assert project.tables() == quick_tables


@pytest.mark.parametrize(("storage", "command"), [("slurmdbd", "sacct"), ("none", "squeue")])
def test_slurm_is_asked_through_its_accounting_where_it_has_any(tmp_path, monkeypatch, storage, command):
    (tmp_path / "scontrol").write_text(
        f"#!/bin/sh\necho AccountingStorageType = accounting_storage/{storage}\n"
    )
    (tmp_path / "scontrol").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    _, options = parse_args(["--profile", str(ROOT / "profiles/slurm")])
    assert options.slurm_status_command == command
