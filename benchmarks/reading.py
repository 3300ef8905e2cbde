"""Time and peak memory of reading one table into a matrix and of preparing it, beside pandas and pyarrow.

    python benchmarks/reading.py [--cases NAME...] [--peers pandas pyarrow] [--folder DIR]

Each measurement is a new process on one thread, and includes its imports.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# name: samples, features, where the samples are, kind of value
CASES = {
    "small": (100, 2_000, "rows", "decimals"),
    "10MB": (200, 7_000, "columns", "decimals"),
    "100MB": (500, 28_000, "columns", "decimals"),
    "1GB": (2_000, 70_000, "columns", "decimals"),
    "tall": (500, 450_000, "columns", "decimals"),
    "wide": (500, 450_000, "rows", "decimals"),
    "counts": (10_000, 30_000, "rows", "counts"),
    "long": (1_000, 20_000, "long", "decimals"),
}
READERS = {
    "matrix": """
from sparsomics.cohort.assembly import read_values
from sparsomics.cohort.reading import read_cohort
read_values(read_cohort({"block": {"path": path, "samples_in": samples_in}}).plans["block"])
""",
    "prepared": """
from pathlib import Path
from sparsomics.workflow.steps import prepare
block = {"path": path, "samples_in": samples_in, "transform": "log_cpm" if kind == "counts" else "none"}
prepare.run({"blocks": {"block": block}}, Path(path).with_suffix(".prepared"))
""",
    "pandas": "import pandas; pandas.read_csv(path, sep='\\t', index_col=0).to_numpy()",
    "pyarrow": """
from pyarrow import csv
csv.read_csv(path, csv.ReadOptions(use_threads=False, block_size=1 << 26), csv.ParseOptions(delimiter="\\t"))
""",
}


def write_table(path, n_samples, n_features, samples_in, kind):
    """Shuffled names over cells cut from one long random row, which is quick to write."""
    rng = np.random.default_rng(0)
    samples = [f"sample{number}" for number in rng.permutation(n_samples)]
    features = [f"cg{number:08}" for number in rng.permutation(n_features)]
    rows, columns = (samples, features) if samples_in != "columns" else (features, samples)
    size = len(columns) + 100_000
    if kind == "counts":
        cells = [str(count) for count in rng.geometric(0.3, size) * (rng.random(size) < 0.05)]
    else:
        cells = ["NA" if value < 0.01 else f"{value:.4f}" for value in rng.random(size)]
    with path.open("w") as file:
        if samples_in == "long":
            print("sample", "feature", "value", sep="\t", file=file)
            for sample, start in zip(samples, rng.integers(100_000, size=n_samples), strict=True):
                pairs = map("\t".join, zip(features, cells[start:], strict=False))
                file.write(f"{sample}\t" + f"\n{sample}\t".join(pairs) + "\n")
            return
        print("id", *columns, sep="\t", file=file)
        for name, start in zip(rows, rng.integers(100_000, size=len(rows)), strict=True):
            file.write("\t".join([name, *cells[start : start + len(columns)]]) + "\n")


def measure(code, **variables):
    """CPU seconds and peak gigabytes."""
    preamble = "".join(f"{name} = {value!r}\n" for name, value in variables.items())
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    process = subprocess.Popen([sys.executable, "-c", preamble + code], env=os.environ | threads)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        sys.exit("The reader failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--peers", nargs="*", choices=["pandas", "pyarrow"], default=["pandas", "pyarrow"])
    parser.add_argument("--folder", type=Path, help="for the tables, which take up to 4 GB")
    arguments = parser.parse_args()
    readers = ["matrix", "prepared", *arguments.peers]
    print("| Samples × features | Samples in | File |", " | ".join(readers), "|")
    for name in arguments.cases:
        n_samples, n_features, samples_in, kind = CASES[name]
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            write_table(path := Path(folder) / "table.tsv", *CASES[name])
            costs = [
                measure(
                    READERS[reader], path=str(path), samples_in=samples_in.replace("long", "rows"), kind=kind
                )
                for reader in readers
            ]
            cells = [
                f"{n_samples:,} × {n_features:,} {kind}",
                samples_in,
                f"{path.stat().st_size / 1e6:,.0f} MB",
            ]
        print(
            "|",
            " | ".join([*cells, *(f"{time:.1f} s, {memory:.2f} GB" for time, memory in costs)]),
            "|",
            flush=True,
        )


if __name__ == "__main__":
    main()
