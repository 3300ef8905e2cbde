"""The workflow outside its checkout."""

import json
import shutil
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
    assert run.finish().jobs["omics_analyse"] == 1
    assert project.tables() == quick_tables and (project.results / "report.html").exists()
