"""Run the whole default workflow on planted cohorts, and watch each job's time and memory."""

import contextlib
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import anndata
import numpy as np
import pandas as pd
import psutil
from scipy import sparse

from sparsomics.simulate import planted_cohort

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"
STEPS = ("prepare", "fit", "validate", "summarise", "collect", "report")
_POLL_SECONDS = 0.1


class JobCost(NamedTuple):
    step: str
    seconds: float
    own_gb: float  # without memory-mapped files
    resident_gb: float


class Run(NamedTuple):
    wall: float
    cpu: float
    jobs: list[JobCost]


def run_workflow(folder, cores=1, *, fresh=True, watch=False, pinned=False, snakefile=SNAKEFILE):
    """`pinned` keeps Snakemake itself to those cores too."""
    for made in ("results", ".snakemake") if fresh else ():
        shutil.rmtree(folder / made, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "snakemake", "-s", snakefile, "-d", folder, "--cores", str(cores)]
    if pinned:
        command = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores])), *command]
    used, begun, jobs = _children_seconds(), time.monotonic(), {}
    with (folder / "run.log").open("w") as log, psutil.Popen(command, stdout=log, stderr=log) as process:
        while watch and process.poll() is None:
            _look(process, jobs)
            time.sleep(_POLL_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Run(time.monotonic() - begun, _children_seconds() - used, list(jobs.values()))


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _look(process, jobs):
    with contextlib.suppress(psutil.Error):
        for child in process.children(recursive=True):
            if step := next((word for word in child.cmdline() if word in STEPS), None):
                memory, last = child.memory_info(), jobs.get(child.pid, JobCost(step, 0, 0, 0))
                private, resident = (memory.rss - memory.shared) / 1e9, memory.rss / 1e9
                seconds = sum(child.cpu_times()[:2])
                jobs[child.pid] = JobCost(
                    step, seconds, max(private, last.own_gb), max(resident, last.resident_gb)
                )


def write_cohort(folder, blocks, transforms=None, **settings):
    """Each block as an h5ad file, and a config that is the default but for `settings`."""
    folder.mkdir(parents=True, exist_ok=True)
    config = {"blocks": {}, **settings}
    for name, values in blocks.items():
        samples, features = (
            [f"{axis}{i:06}" for i in range(n)] for axis, n in zip("sf", values.shape, strict=True)
        )
        data = anndata.AnnData(
            values.astype(np.float32), pd.DataFrame(index=samples), pd.DataFrame(index=features)
        )
        data.write_h5ad(folder / f"{name}.h5ad")
        config["blocks"][name] = {"path": f"{name}.h5ad", "transform": (transforms or {}).get(name, "none")}
    (folder / "config.yaml").write_text(json.dumps(config))
    return folder


def three_factors(n_samples, features, seed):
    blocks = planted_cohort(n_samples, features, support=50, strengths=(1.0, 0.8, 0.6), seed=seed).blocks
    return {f"block{b}": values for b, values in enumerate(blocks)}


def single_cells(n_cells, seed, n_genes=20_000, density=0.05):
    """Sparse gene counts and 200 proteins. Three factors each drive 50 common genes and 10 proteins."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(3, n_cells))
    detected = rng.beta(0.5, 0.5 / density - 0.5, n_genes)
    driven = dict(zip(np.flatnonzero(detected > 0.2)[:150], np.arange(150) % 3, strict=True))
    columns = []
    for gene, share in enumerate(detected):
        rate = -np.log1p(-share) * (np.exp(factors[driven[gene]] - 0.5) if gene in driven else 1)
        columns.append(sparse.csr_array(rng.poisson(rate, (1, n_cells)).astype(np.float32)))
    proteins = rng.normal(size=(n_cells, 200))
    proteins[:, :30] += np.repeat(factors.T, 10, axis=1)
    return {"genes": sparse.vstack(columns).T.tocsr(), "proteins": proteins}
