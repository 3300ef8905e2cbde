"""Print the tables of speed in docs/benchmarks.md. Run it on an idle machine with at least two cores.

    uv run --group benchmark python benchmarks/speed.py --mixomics DIR/bin/Rscript

Name parts to run only those. A peer whose Rscript is not given is left out.
"""

import argparse
import os
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import speed_library as library
from speed_cohorts import SEED, load_case
from speed_workflow import STEPS, run_workflow, single_cells, three_factors, write_cohort
from threadpoolctl import threadpool_limits

from sparsomics.solvers.warm_up import compile_kernels

SHARED = Path(__file__).parents[2] / "shared/data"
TUNINGS = {
    "Tuning, default starts and both searches": {"n_starts": "auto"},
    "Tuning, one start": {},
    "Tuning, one start, the peer's penalty": {"penalty": "l1_bound"},
}


def show(*cells):
    print("| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |")


def begin(*headings):
    print()
    show(*headings)
    print("|---" * len(headings) + "|")


@cache
def peer_tuning_seconds(name, data):
    return library.cpu_seconds(library.peer_tuning(load_case(name, data)))


def estimators(options, folder):
    case = partial(load_case, data=options.data)

    def compare(work, name, ours, peer, seconds):
        ours = library.cpu_seconds(ours(case(name)))
        show(work, name, ours, peer, seconds, seconds / ours)

    begin("Work", "Cohort", "Ours, s", "Peer", "Peer, s", "Times faster")
    for name in ("speed", "cll", "liver_toxicity"):
        for work, settings in TUNINGS.items():
            ours = partial(library.our_tuning, **settings)
            compare(work, name, ours, "cca-zoo", peer_tuning_seconds(name, options.data))
    for name in ("speed", "cll", "liver_toxicity", "nutrimouse"):
        peers = {"cca-zoo": library.cpu_seconds(library.peer_fit(case(name)))}
        if options.mixomics and name in ("liver_toxicity", "nutrimouse"):
            peers["mixOmics"] = library.r_seconds(options.mixomics, case(name))
        compare("One fit", name, library.our_fit, *min(peers.items(), key=lambda peer: peer[1]))
    begin("Tuning", "Multiple of its full passes")
    for name in ("speed", "cll", "liver_toxicity"):
        show(name, library.multiple_of_products(library.our_tuning(case(name))))


def workflow(options, folder):
    example, case = folder / "example", load_case("speed", options.data)
    speed = write_cohort(folder / "speed", {"x": case.x, "y": case.y})
    (empty := folder / "Snakefile").write_text("rule all:\n    input: []\n")
    run_workflow(example, 2)
    runs = {
        "example": np.median([run_workflow(example, 2)[:2] for _ in range(3)], axis=0),
        "example, nothing to do": np.median(
            [run_workflow(example, 2, fresh=False)[:2] for _ in range(3)], axis=0
        ),
        "empty Snakefile": np.median([run_workflow(folder, snakefile=empty)[:2] for _ in range(3)], axis=0),
        "speed, 1 core": run_workflow(speed, 1, pinned=True)[:2],
        "speed, 2 cores": run_workflow(speed, 2, pinned=True)[:2],
    }
    begin("Workflow", "Wall, s", "CPU, s")
    for name, seconds in runs.items():
        show(name, *seconds)
    begin("Ratio", "Measured")
    show(
        "speed, CPU over cca-zoo's tuning",
        runs["speed, 1 core"][1] / peer_tuning_seconds("speed", options.data),
    )
    show("speed, 1 core over 2", runs["speed, 1 core"][0] / runs["speed, 2 cores"][0])
    for idle in ("example, nothing to do", "empty Snakefile"):
        show(f"example over {idle}", runs["example"][0] / runs[idle][0])


def growth(options, folder):
    def measure(name, n_samples=300, features=(1000, 1000), grid=(25, 50)):
        blocks = three_factors(n_samples, features, SEED)
        settings = {"spls": {"keep": {name: [25] for name in blocks} | {"block0": list(grid)}}}
        cohort = write_cohort(folder / name, blocks, preprocess={"top_variance": None}, **settings)
        run = run_workflow(cohort, 2, watch=True)
        show(name, run.cpu, max(job.own_gb for job in run.jobs))

    begin("Cohort", "CPU, s", "Largest job, GB")
    measure("base")
    measure("samples x 10", n_samples=3000)
    measure("features x 10", features=(10_000, 10_000))
    measure("grid x 10", grid=range(5, 105, 5))
    measure("blocks x 10", features=(1000,) * 20)


def wide(options, folder):
    blocks = three_factors(500, (450_000, 20_000), SEED)
    show_jobs("wide", write_cohort(folder / "wide", blocks, preprocess={"top_variance": None}))


def tall(options, folder):
    show_jobs("tall", write_cohort(folder / "tall", single_cells(100_000, SEED), {"genes": "log_cpm"}))


def show_jobs(name, cohort):
    run = run_workflow(cohort, 2, watch=True)
    begin(name, "Jobs", "CPU, s", "Longest, s", "Most memory, GB", "With mapped files, GB")
    for step in sorted({job.step for job in run.jobs}, key=STEPS.index):
        _, seconds, private, resident = zip(*(job for job in run.jobs if job.step == step), strict=True)
        show(step, len(seconds), round(sum(seconds)), round(max(seconds)), max(private), max(resident))
    print(f"The report has {(cohort / 'results/report.html').stat().st_size / 1e6:.1f} MB.")


PARTS = {part.__name__: part for part in (estimators, workflow, growth, wide, tall)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--data", type=Path, default=SHARED, help="holds liver_toxicity/ and cll/")
    parser.add_argument("--mixomics", help="an Rscript that has mixOmics")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the cohorts and results")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    compile_kernels()
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for name in options.parts or PARTS:
            PARTS[name](options, options.keep or Path(folder))


if __name__ == "__main__":
    main()
