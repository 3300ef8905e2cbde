"""Sparse PCA on the published benchmark, beside scikit-learn, mixOmics and elasticnet.

    python benchmarks/sparse_pca.py ../shared/data --rscript Rscript [--parts quality speed]

Each run is a fresh process on one thread. Times are CPU seconds of the second fit, and start-up is everything
before it: imports, loading the kernels, the first fit. Memory is the process's peak, as Linux gives it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import linalg, sparse

CASES = {
    "mtcars": ("mtcars.tsv.gz", 3, 4),
    "pitprops": ("correlation.tsv.gz", 6, 4),
    "riboflavin": ("expression.tsv.gz", 2, 20),
    "aml": ("methylation.tsv.gz", 3, 20),
}
OURS = ("orthogonal", "unconstrained", "uncorrelated")
IN_R = ("mixOmics", "elasticnet")
SEEDS = range(5)
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def fitter(method: str, X: Any, n_components: int, setting: float, seed: int) -> Callable[[], np.ndarray]:
    """A call that returns the weights. `setting` is the count, or scikit-learn's alpha."""
    if method == "scikit-learn":
        from sklearn.decomposition import SparsePCA as Peer

        return lambda: Peer(n_components, alpha=setting, random_state=seed).fit(X).components_
    if method == "scanpy":
        import scanpy

        return lambda: scanpy.pp.pca(X, n_components, random_state=seed, return_info=True)[1]
    from sparsomics import SparsePCA

    constraint = None if method == "unconstrained" else method
    return lambda: (
        SparsePCA(n_components, keep=int(setting), constraint=constraint, random_state=seed)
        .fit(X)
        .components_
    )


def one_run(method: str, data: str, n_components: str, setting: str, seed: str, output: str) -> None:
    X = sparse.load_npz(data) if data.endswith(".npz") else np.load(data)
    fit = fitter(method, X, int(n_components), float(setting), int(seed))
    fit()
    start_up = time.process_time()
    weights = fit()
    seconds = time.process_time() - start_up
    np.savetxt(output, weights)
    # getrusage would count the parent's peak too.
    peak = float(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    print(json.dumps({"seconds": seconds, "start-up": start_up, "MB": peak / 1024}))


def runs(method: str, data: Path, n_components: int, setting: float, options: Any) -> list[dict[str, Any]]:
    """One for each seed, or none if the first passes the time limit."""
    results, output = [], data.with_name("weights.txt")
    command = [sys.executable, __file__, "--run", method, data]
    if method in IN_R:
        command = [options.rscript, Path(__file__).with_suffix(".R"), method, data.with_suffix(".txt")]
    for seed in SEEDS:
        try:
            done = subprocess.run(
                list(map(str, [*command, n_components, setting, seed, output])),
                stdout=subprocess.PIPE,
                check=True,
                timeout=options.limit,
                env=os.environ | ONE_THREAD,
            )
        except subprocess.TimeoutExpired:
            break
        results.append(json.loads(done.stdout.splitlines()[-1]) | {"weights": np.loadtxt(output, ndmin=2)})
    return results


def measures(weights: np.ndarray, Z: np.ndarray) -> dict[str, float]:
    """The published ones, computed here from the weights alone. `Z` is standardised."""
    unit = weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-300)
    scores = Z @ unit.T / np.sqrt((len(Z) - 1) * Z.shape[1])
    return {
        "FVE": np.square(scores).sum(),
        "adjusted": np.square(np.linalg.qr(scores)[1].diagonal()).sum(),
        "orthogonality": np.abs(np.triu(unit @ unit.T, 1)).sum(),
        "correlation": np.abs(np.triu(scores.T @ scores, 1)).sum(),
        "most kept": np.count_nonzero(weights, axis=1).max(),
    }


def row(label: str, method: str, results: list[dict[str, Any]], columns: dict[str, str]) -> str:
    """The median and range of each column; of a violation or a count, the worst."""
    cells = []
    for name, form in columns.items() if results else []:
        low, median, high = (
            format(quantile, form) for quantile in np.quantile([run[name] for run in results], [0, 0.5, 1])
        )
        is_limit = name in ("orthogonality", "correlation", "most kept")
        cells.append(high if is_limit or low == high else f"{median} ({low} to {high})")
    return "| " + " | ".join([label, method, *(cells or ["past the time limit"])]) + " |"


def nearest_alpha(Z: np.ndarray, n_components: int, keep: int) -> float:
    """scikit-learn has no count, so its penalty is searched, untimed, for the total that is asked for."""
    low, high, tried = 0.0, float(np.sqrt(len(Z))), {}
    for _ in range(8):
        alpha = (low + high) / 2
        counts = np.count_nonzero(fitter("scikit-learn", Z, n_components, alpha, 0)(), axis=1)
        tried[alpha] = (not counts.all(), abs(counts.sum() - n_components * keep))
        low, high = (alpha, high) if counts.all() and counts.sum() > n_components * keep else (low, alpha)
    return min(tried, key=tried.__getitem__)


def read(path: Path) -> np.ndarray:
    import pandas as pd

    return pd.read_csv(path, sep="\t", index_col=0, engine="pyarrow").to_numpy(np.float64)


def quality(folder: Path, options: Any) -> None:
    columns = {
        "FVE": ".4g",
        "adjusted": ".4g",
        "orthogonality": ".0e",
        "correlation": ".0e",
        "most kept": ".0f",
    }
    columns |= {"seconds": ".2g", "start-up": ".1f", "MB": ".0f"}
    print("| Data | Method |", " | ".join(columns), "|", flush=True)
    for name, (file, n_components, keep) in CASES.items():
        X = read(options.data / name / file)
        if name == "pitprops":
            # Only the correlations exist. Every method gets 180 samples that have exactly these.
            X = linalg.helmert(180)[: len(X)].T @ np.linalg.cholesky(X).T
        Z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
        np.save(data := folder / "data.npy", Z)
        np.savetxt(data.with_suffix(".txt"), Z)
        for method in options.methods or (*OURS, "scikit-learn", *IN_R):
            setting = nearest_alpha(Z, n_components, keep) if method == "scikit-learn" else keep
            results = [
                run | measures(run["weights"], Z)
                for run in runs(method, data, n_components, setting, options)
            ]
            print(row(name, method, results, columns), flush=True)


def speed(folder: Path, options: Any) -> None:
    from sparsomics.simulate import speed_cohort

    np.save(folder / "speed.npy", speed_cohort().blocks[0])
    counts = sparse.csr_matrix(read(options.data / "pbmc3k" / "rna_counts.tsv.gz"), dtype=np.float32)
    logged = sparse.csr_matrix(counts.multiply(1e4 / counts.sum(axis=1)), dtype=np.float32).log1p()
    sparse.save_npz(folder / "pbmc3k.npz", logged, compressed=False)
    columns = {"seconds": ".3g", "start-up": ".1f", "MB": ".0f"}
    print("| Data | Method |", " | ".join(columns), "|", flush=True)
    for file, n_components, peer, setting in (
        ("speed.npy", 3, "scikit-learn", 5),
        ("pbmc3k.npz", 10, "scanpy", 0),
    ):
        for method, sparsity in (("unconstrained", 50), (peer, setting)):
            results = runs(method, folder / file, n_components, sparsity, options)
            print(row(Path(file).stem, method, results, columns), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that has a folder for each data set")
    parser.add_argument("--rscript", default="Rscript", help="of an R with mixOmics and elasticnet")
    parser.add_argument("--parts", nargs="+", choices=["quality", "speed"], default=["quality", "speed"])
    parser.add_argument("--methods", nargs="+", choices=[*OURS, "scikit-learn", *IN_R], help="for quality")
    parser.add_argument("--limit", type=float, default=120, help="seconds after which a run is given up")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in options.parts:
            {"quality": quality, "speed": speed}[part](Path(folder), options)


if __name__ == "__main__":
    one_run(*sys.argv[2:]) if sys.argv[1:2] == ["--run"] else main()
