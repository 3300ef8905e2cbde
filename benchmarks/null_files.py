"""How often unrelated blocks pass the permutation test when their files hold undeclared twins or blanks.

    python benchmarks/null_files.py [--cohorts 200]

A verdict of shared signal needs this test and more, so its rate is at most this one.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from sparsomics import SparsePLSCV
from sparsomics.cohort.reading import read_cohort
from sparsomics.fitting.build import build_study
from sparsomics.validation import evidence, significance


def twins(rng):
    """20 pairs, alike within each block."""
    pairs = np.arange(40) // 2
    blocks = [rng.normal(size=(20, p))[pairs] + 0.5 * rng.normal(size=(40, p)) for p in (25, 20)]
    return blocks, pd.DataFrame({"twin_pair": pairs})


def blanks(rng):
    """24 samples, then 7 far weaker ones that the sheet lacks."""
    blocks = [rng.normal(size=(31, p)) - 6 * (np.arange(31) >= 24)[:, None] for p in (20, 16)]
    return blocks, pd.DataFrame({"group": np.arange(24) % 2})


def p_value(draw, seed, folder):
    blocks, sheet = draw(np.random.default_rng(seed))
    tables = {name: pd.DataFrame(block).add_prefix(name) for name, block in zip("xy", blocks, strict=True)}
    for name, table in (tables | {"sheet": sheet}).items():
        table.add_prefix("S", axis=0).to_csv(folder / f"{name}.csv")
    cohort = read_cohort({name: folder / f"{name}.csv" for name in tables}, folder / "sheet.csv")
    x, y = map(cohort.load, tables)
    subjects = cohort.sheet.design(x.samples)["subject"]
    model = SparsePLSCV(1)
    study = build_study(
        *model.resolve(model.read_blocks(x.values, y.values), subjects and subjects["values"], None)
    )
    statistics = [task() for task in evidence.permutation_tasks(study).values()]
    return significance.permutation_test(np.concatenate(statistics)).p_value


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=200)
    cohorts = parser.parse_args().cohorts
    with tempfile.TemporaryDirectory() as folder:
        for draw in (twins, blanks):
            passed = sum(p_value(draw, seed, Path(folder)) <= 0.05 for seed in range(cohorts))
            print(f"{draw.__name__}: {passed} of {cohorts}", flush=True)


if __name__ == "__main__":
    main()
