"""Joint models on real cohorts, and how their tuning time grows with the number of blocks.

    uv run python benchmarks/joint.py ../shared/data [--rscript PATH] [tcga] [cll] [blocks] [correlation]

`--rscript` names an Rscript that has mixOmics, to predict the same test samples with block.splsda.
"""

import argparse
import io
import subprocess
import time
from pathlib import Path

import pandas as pd
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from threadpoolctl import threadpool_limits

from sparsomics import JointSparsePLSCV, SparsePLSCV, SparsePLSDACV, validate
from sparsomics.model_selection.tuning import tune
from sparsomics.simulate import planted_cohort


def read(path):
    """Sorted, so that the resamples are the workflow's."""
    return pd.read_csv(path, sep="\t", index_col=0).sort_index().sort_index(axis=1)


def tcga(arguments):
    folder = arguments.data / "breast_tcga"
    subtype = read(folder / "samples.tsv")["subtype"]
    train = {name: read(folder / f"train_{name}.tsv.gz") for name in ("mirna", "mrna", "protein")}
    test = {name: read(folder / f"test_{name}.tsv.gz") for name in ("mrna", "mirna")}
    samples = test["mrna"].index
    predicted = {"sparsomics": SparsePLSDACV().fit(train, subtype).predict(test)}
    if arguments.rscript:
        command = [arguments.rscript, Path(__file__).with_name("joint_diablo.R"), folder]
        votes = read(io.BytesIO(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))
        predicted["mixOmics"] = votes["predicted"][samples].fillna("tie")
    for name, classes in predicted.items():
        print(f"tcga, {name}: balanced accuracy {balanced_accuracy_score(subtype[samples], classes):.3f}")


def cll(arguments):
    folder = arguments.data / "cll"
    blocks = {name: read(folder / f"{name}.tsv.gz") for name in ("drugs", "methylation", "mrna")}
    ighv, tables = read(folder / "samples.tsv")["IGHV"].dropna(), validate(JointSparsePLSCV(), blocks)
    for row in tables["components"].itertuples():
        scores = tables["scores"].query(f"component == {row.component}")
        scores = scores.pivot(index="sample", columns="block", values="heldout_score")
        scores = scores.assign(mean=(scores / scores.std()).mean(axis=1)).reindex(ighv.index).dropna()
        areas = scores.apply(lambda score: roc_auc_score(ighv[score.index], score))
        areas = areas if areas["mean"] > 0.5 else 1 - areas
        print(f"cll {row.component}, {row.verdict}: AUC in {len(scores)} patients {areas.round(3).to_dict()}")


def tuning_seconds(n_blocks, grid):
    cohort = planted_cohort(100, [500] * n_blocks, strengths=(1.0, 0.8, 0.6))
    model, seconds = JointSparsePLSCV(keep=grid and [grid] * n_blocks), []
    for _ in range(3):
        study, start = model.make_study(model.read_blocks(cohort.blocks)), time.process_time()
        tune(study)
        seconds.append(time.process_time() - start)
    return min(seconds)


def blocks(_):
    for grid in (None, [5, 10, 25, 50, 100]):
        two, ten = tuning_seconds(2, grid), tuning_seconds(10, grid)
        print(f"grid {grid}: two blocks {two:.2f} s, ten {ten:.2f} s, {ten / two:.1f} times as long")


def correlation(arguments):
    X, Y = (read(arguments.data / "breast_tcga" / f"train_{name}.tsv.gz") for name in ("mrna", "protein"))
    for objective in ("covariance", "correlation"):
        start = time.process_time()
        found = validate(SparsePLSCV(objective=objective), X, Y)["components"]["heldout_correlation"]
        seconds = time.process_time() - start
        print(f"{objective}: held-out correlations {found.round(3).tolist()}, {seconds:.0f} s")


def main():
    parts = {part.__name__: part for part in (tcga, cll, blocks, correlation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--rscript")
    arguments = parser.parse_intermixed_args()
    with threadpool_limits(1):
        for name in arguments.parts or parts:
            parts[name](arguments)


if __name__ == "__main__":
    main()
