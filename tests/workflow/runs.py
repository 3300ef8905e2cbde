"""Running the workflow as a user does, and reading what it did."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pandas as pd
import yaml

from sparsomics.home import ROOT

SNAKEMAKE = (sys.executable, "-m", "snakemake")
SPARSOMICS = (sys.executable, "-c", "from sparsomics.cli import main; main()")
EXAMPLE_FILES = ROOT / "resources" / "nutrimouse"
# One analysis with little resampling, for tests of the workflow rather than of the statistics.
QUICK = {
    "blocks": {"gene": "gene.tsv", "lipid": "lipid.tsv"},
    "spls": {"components": 2, "keep": {"gene": [10, 25], "lipid": [3, 5]}},
    "spca": False,
    "validation": {"permutations": 39, "stability_pairs": 6, "outer_folds": 3},
}
_TIMEOUT = 900


class Run:
    """A command in a process group of its own, which ends with the `with` block."""

    def __init__(self, command, folder, environment=None):
        self._log = folder / f"terminal-{time.monotonic_ns()}.txt"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                cwd=folder,
                env=os.environ | (environment or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # A shell's background job, as in CI, would hand down that Ctrl-C is ignored.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @property
    def text(self):
        return self._log.read_text()

    @property
    def jobs(self):
        """How many jobs finished, of each rule that computes something."""
        rules = Counter(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", self.text))
        instant = ("all", "default", "collect", "report")
        return {rule: count for rule, count in rules.items() if rule not in instant}

    def await_text(self, words):
        deadline = time.monotonic() + _TIMEOUT
        while words not in self.text:
            assert self.process.poll() is None and time.monotonic() < deadline, self.text
            time.sleep(0.02)

    def finish(self, succeeds=True):
        with self:
            status = self.process.wait(_TIMEOUT)
        assert (status == 0) == succeeds, self.text
        return self


class Project:
    """A user's folder, with copies of the example's files."""

    def __init__(self, folder):
        self.folder, self.results = Path(folder), Path(folder) / "results"
        self.folder.mkdir(parents=True, exist_ok=True)
        for file in EXAMPLE_FILES.glob("*.tsv"):
            if not (self.folder / file.name).exists():
                shutil.copy(file, self.folder)

    def configure(self, **sections):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(QUICK | sections))
        return self

    def start(self, *words, root=ROOT, launcher=SNAKEMAKE, environment=None):
        cores = () if {"--cores", "--profile"} & set(words) else ("--cores", "2")
        return Run([*launcher, "--snakefile", root / "Snakefile", *cores, *words], self.folder, environment)

    def run(self, *words, succeeds=True, **options):
        return self.start(*words, **options).finish(succeeds)

    def tables(self):
        """The text of every table that `collect` writes."""
        paths = {str(path.relative_to(self.results)): path for path in self.results.rglob("*.tsv")}
        others = ("figures/", ".work/", "earlier/")
        return {name: path.read_text() for name, path in paths.items() if not name.startswith(others)}

    def files(self):
        """The bytes of everything that a user sees in the results, other than logs."""
        paths = {str(path.relative_to(self.results)): path for path in self.results.rglob("*")}
        shown = (
            name for name, path in paths.items() if path.is_file() and not name.startswith((".", "logs/"))
        )
        return {name: paths[name].read_bytes() for name in shown}

    def command(self, *words, **options):
        """Start `sparsomics` with these words."""
        return Run([*SPARSOMICS, *words], self.folder, **options)


def findings(results):
    """Each analysis's selected and stable features and its verdicts, which rounding must not change."""
    found = {}
    for file in results.glob("sp*/*/weights.tsv"):
        weights = pd.read_csv(file, sep="\t").query("weight != 0")
        components = pd.read_csv(file.with_name("components.tsv"), sep="\t")
        found[file.parent.relative_to(results)] = (
            sorted(weights[["component", "block", "feature", "stable"]].itertuples(index=False, name=None)),
            components.filter(["component", "significant", "converged", "verdict"]).to_dict("list"),
        )
    assert found
    return found
