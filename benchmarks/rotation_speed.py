"""Time `rotate` beside GPArotation at 500 × 20, from the same starts and to the same tolerance.

    OPENBLAS_NUM_THREADS=1 python benchmarks/rotation_speed.py [--rscript PATH] [--micromass FOLDER]

Each side is warmed up first, and its fastest of three turns counts. Ours includes the checks on the input,
the grouping of starts and the check for collapse.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from sparsomics import rotate
from sparsomics.rotation.descent import random_start
from sparsomics.simulate import planted_cohort

FEATURES, COMPONENTS, STARTS, TURNS = 500, 20, 20, 3
TOLERANCE = 1e-5  # GPArotation's default
CRITERIA = {"varimax": None, "quartimin": None, "oblimin": -0.5, "geomin": None}  # with their gamma


def principal_loadings(block):
    """Rows of mean squared length 1, the scale on which the two tolerances mean the same."""
    variances, axes = np.linalg.eigh(np.corrcoef(block.T))
    loadings = (axes * np.sqrt(np.abs(variances)))[:, ::-1][:, :COMPONENTS]
    return loadings * np.sqrt(FEATURES) / np.linalg.norm(loadings)


def blocks(micromass, seed):
    options = {"support": 25, "factor_correlation": 0.3, "cross_share": 0.3, "noise": 0.6, "seed": seed}
    for name, strengths in ("planted, equal", [0.8] * 20), ("planted, unequal", np.linspace(1.2, 0.3, 20)):
        yield name, planted_cohort(1000, FEATURES, strengths=strengths, **options).blocks[0]
    if micromass:
        spectra = np.log1p(pd.read_csv(micromass / "pure.tsv.gz", sep="\t", index_col=0))
        yield "MicroMass", spectra[spectra.var().nlargest(FEATURES).index].to_numpy()


def time_ours(loadings, starts, criterion):
    rotate(loadings, criterion, gamma=CRITERIA[criterion], init=starts[:2], tol=TOLERANCE)
    began = time.process_time()
    rotation = rotate(loadings, criterion, gamma=CRITERIA[criterion], init=starts, tol=TOLERANCE)
    return time.process_time() - began, rotation.criterion_value


def time_peer(rscript, folder, criterion):
    script = Path(__file__).with_suffix(".R")
    command = [rscript, script, folder, criterion, str(TOLERANCE), str(CRITERIA[criterion])]
    seconds, *values = map(float, subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split())
    return seconds, min(values)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rscript", default="Rscript", help="an Rscript that has GPArotation")
    parser.add_argument("--micromass", type=Path, help="the folder that holds pure.tsv.gz")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    starts = np.array([random_start(COMPONENTS, arguments.seed, index) for index in range(STARTS)])
    print("| Loadings | Criterion | Ours, ms a start | GPArotation | Ratio | Difference in best criterion |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "starts.txt"), np.vstack(starts))
        for name, block in blocks(arguments.micromass, arguments.seed):
            loadings = principal_loadings(block)
            np.savetxt(Path(folder, "loadings.txt"), loadings)
            for criterion in CRITERIA:
                turns = [
                    (
                        *time_ours(loadings, starts, criterion),
                        *time_peer(arguments.rscript, folder, criterion),
                    )
                    for _ in range(TURNS)
                ]
                ours, our_best, theirs, their_best = np.min(turns, axis=0)
                print(
                    f"| {name} | {criterion} | {1000 * ours / STARTS:.1f} | {1000 * theirs / STARTS:.1f} "
                    f"| {theirs / ours:.1f} | {our_best - their_best:.0e} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
