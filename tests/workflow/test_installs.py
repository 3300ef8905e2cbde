"""The workflow outside its checkout."""

import json
import shutil
import signal
import subprocess
import sys

import pytest

from sparsomics.home import ROOT
from workflow.runs import QUICK, SNAKEMAKE, Run, findings

pytestmark = pytest.mark.slow


def uv(*words):
    """Run in the checkout, so that its tested versions apply."""
    done = subprocess.run(["uv", *words], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("source", "python"), [("wheel", "3.11"), ("git", ">=3.12")])
def test_an_install_runs_the_example_and_a_cohort(example, project, require, tmp_path, source, python):
    require(shutil.which("uv") and (ROOT / ".git").exists(), "needs uv and a git checkout")
    found = subprocess.run(
        ["uv", "python", "find", "--system", "--no-project", python], capture_output=True, text=True
    )
    require(found.returncode == 0, f"needs Python {python}")
    if source == "wheel":
        uv("build", "--out-dir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    uv("venv", "--python", found.stdout.strip(), tmp_path / "venv")
    uv("pip", "install", "--no-compile-bytecode", "--python", tmp_path / "venv", package)
    command = tmp_path / "venv/bin/sparsomics"

    Run([command, "run"], project.folder).finish()
    assert findings(project.results) == findings(example.results)

    Run([command, "init", "lipid.tsv", "--output", "mine.yaml"], project.folder).finish()
    Run([command, "run", "mine.yaml", "collect"], project.folder).finish()
    assert list(json.loads((project.results / "run.json").read_text())["settings"]["blocks"]) == ["lipid"]


def test_another_directory(project, quick_tables):
    project.configure()
    command = [*SNAKEMAKE, "collect", "--cores", "2", "--snakefile", ROOT / "Snakefile"]
    Run([*command, "--directory", project.folder], project.folder.parent).finish()
    assert project.tables() == quick_tables
    assert not (project.folder.parent / "results").exists()


def test_as_a_module(project, quick_tables):
    (project.folder / "host.yaml").write_text(json.dumps({"omics": QUICK, "unrelated": 1}))
    (project.folder / "Snakefile").write_text(
        f"module omics:\n    snakefile: {str(ROOT / 'workflow/Snakefile')!r}\n    config: config['omics']\n"
        "use rule * from omics as omics_*\n"
        "rule all:\n    input: rules.omics_all.input\n    default_target: True\n"
    )
    run = Run(
        [sys.executable, "-m", "snakemake", "--cores", "2", "--configfile", "host.yaml"], project.folder
    )
    assert run.finish().jobs["omics_sparse_pls"] == 1
    assert project.tables() == quick_tables and (project.results / "report.html").exists()


def test_as_a_remote_module_with_its_own_library_and_a_lock(project, quick_tables, require, tmp_path):
    """As snakedeploy writes it, with the default profile, which turns Snakemake's own lock off."""
    require(shutil.which("git"), "needs git")
    remote = tmp_path / "remote/lab/sparsomics"
    for name in ("workflow", "envs", "scripts"):
        shutil.copytree(ROOT / name, remote / name, ignore=shutil.ignore_patterns("__pycache__"))
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for words in [("init",), ("add", "."), (*identity, "commit", "-m", "Release"), ("tag", "v1")]:
        subprocess.run(["git", *words], cwd=remote, check=True, capture_output=True)
    shutil.copytree(ROOT / "profiles", project.configure().folder / "profiles")
    (project.folder / "Snakefile").write_text(
        "configfile: 'config.yaml'\n"
        "module omics:\n    snakefile: github('lab/sparsomics', path='workflow/Snakefile', tag='v1')\n"
        "    config: config\n"
        "use rule * from omics\n"
    )
    # git takes the local folder for GitHub, and may use no other transport.
    environment = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{(tmp_path / 'remote').as_uri()}/.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://github.com/",
        "GIT_ALLOW_PROTOCOL": "file",
        "GITHUB_TOKEN": "",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    command = [*SNAKEMAKE, "--cores", "2", "--printshellcmds"]
    with Run(command, project.folder, environment) as first:
        first.await_text("Reading the cohort")
        first.process.send_signal(signal.SIGSTOP)
        second = Run(command, project.folder, environment).finish(succeeds=False)
        first.process.send_signal(signal.SIGCONT)
        first.finish()
    assert "Another run is already writing" in second.text
    assert ".snakemake/sparsomics/source/" in first.text and str(ROOT / "scripts") not in first.text
    assert project.tables() == quick_tables and (project.results / "report.html").exists()
