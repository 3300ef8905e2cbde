"""Made format_1/, and is kept to say how. It needs release 0.1.0 (commit 9e50607), not today's code:

PYTHONPATH=RELEASE/scripts python tests/release/make_format_1.py RELEASE
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from sparsomics import JointSparsePLS, SparsePCA, SparsePLS, project, simulate

TARGET = Path(__file__).parent / "format_1"
CONFIG = {
    "blocks": {"rna": {"path": "first/rna.tsv", "transform": "log"}, "protein": "first/protein.tsv"},
    "samples": "first/samples.tsv",
    "design": {"outcome": "subtype", "covariates": ["batch"]},
    "spls": {"components": 2, "keep": [3, 5]},
    "spca": {"components": 2, "keep": 4},
    "validation": {"permutations": 39, "stability_pairs": 6, "outer_folds": 3},
    "replication": {
        "blocks": {"rna": "second/rna.tsv", "protein": "second/protein.tsv"},
        "samples": "second/samples.tsv",
    },
}


def write_cohorts():
    cohort = simulate.planted_cohort(56, (12, 10, 8), support=3, strengths=(2, 1.5), batches=2, seed=1)
    rows = np.arange(56)
    ids = pd.Index([f"{row + 1:03}" for row in rows], name="sample")
    tables = {
        name: pd.DataFrame(values, ids).add_prefix(name)
        for name, values in zip(("rna", "protein", "lipid"), cohort.blocks, strict=True)
    }
    tables["rna"] = 2 ** (tables["rna"] / 2 + 6)
    tables["protein"].iloc[::9, 2::3] = np.nan
    sheet = {
        "subtype": pd.cut(cohort.factors[:, 0], [-9, -0.4, 0.4, 9], labels=["low", "middle", "high"]),
        "weight": 70 + 8 * cohort.factors[:, 1] + np.random.default_rng(0).normal(size=56),
        "batch": cohort.covariates["batch"],
        "donor": [f"donor{row // 2}" for row in rows],
    }
    tables["samples"] = pd.DataFrame(sheet, ids)
    for folder, kept in ("first", rows < 36), ("second", rows >= 36):
        (TARGET / folder).mkdir(parents=True)
        for name, table in tables.items():
            table[kept].to_csv(TARGET / folder / f"{name}.tsv", sep="\t", float_format="%.3f")


def run_workflow(release):
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(TARGET, scratch, dirs_exist_ok=True)
        Path(scratch, "config.yaml").write_text(yaml.safe_dump(CONFIG))
        command = [sys.executable, "-m", "snakemake", "-q", "--cores", "1", "-s", release / "Snakefile"]
        subprocess.run([*command, "--configfile", "config.yaml"], cwd=scratch, check=True)
        unread = shutil.ignore_patterns(".*", "logs", "figures", "report.html", "cohort.h5mu")
        shutil.copytree(Path(scratch, "results"), TARGET / "results", ignore=unread)


def save_models():
    rna, protein, lipid, sheet = (
        pd.read_csv(TARGET / "first" / f"{name}.tsv", sep="\t", dtype={"sample": str}).set_index("sample")
        for name in ("rna", "protein", "lipid", "samples")
    )
    blocks = {"rna": rna, "protein": protein, "lipid": lipid}
    models = {
        "pair": SparsePLS(2, keep=(4, 3), deflation="regression").fit(protein, lipid),
        "paired_design": JointSparsePLS(2, keep=3).fit(
            {"protein": protein, "lipid": lipid}, groups=sheet["donor"], covariates=sheet[["donor"]]
        ),
        "paired_number": JointSparsePLS(2, keep=3).fit(
            blocks, sheet["weight"], groups=sheet["donor"], covariates=sheet[["donor", "batch"]]
        ),
        "joint": JointSparsePLS(2, keep=3).fit(blocks),
        "number": JointSparsePLS(2, keep=3).fit(blocks, sheet["weight"], covariates=sheet[["batch"]]),
        "pca": SparsePCA(2, keep=3).fit(protein),
    }
    for name, estimator in models.items():
        (folder := TARGET / "models" / name).mkdir(parents=True)
        estimator.save(folder / "model.json")
        files = {"x": "protein", "y": "lipid"} | {block: block for block in blocks}
        second = {b.name: TARGET / "second" / f"{files[b.name]}.tsv" for b in estimator.model_.measured}
        for table, rows in project(folder / "model.json", second, TARGET / "second/samples.tsv").items():
            rows.to_csv(folder / f"{table}.tsv", sep="\t", index=False, float_format="%.12g")


if __name__ == "__main__":
    shutil.rmtree(TARGET, ignore_errors=True)
    write_cohorts()
    save_models()
    run_workflow(Path(sys.argv[1]))
