"""The Python programs in the docs, run as they are printed."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sparsomics
from sparsomics.home import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::FutureWarning")]

# running.md shows a Snakefile, which tests/workflow runs.
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if "```python" in page.read_text() and page.name not in ("running.md", "library.md")
]


def run(page, names):
    for program in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
        exec(program, names)


def test_the_librarys_page_runs_from_top_to_bottom(tmp_path, monkeypatch):
    (tmp_path / "resources").symlink_to(ROOT / "resources")
    monkeypatch.chdir(tmp_path)
    run(ROOT / "docs/library.md", names := {})
    assert names["results"]["components"]["status"][0] == "holds"
    assert names["data"]["lipid"].varm["spls"].any() and (tmp_path / "mice.html").exists()
    assert (names["model"].x_weights_ == names["tuned"].x_weights_).all()


def what_the_pages_assume():
    """The example, under each name that a page gives to a reader's own data."""
    gene, lipid, sheet = (pd.read_table(f"{name}.tsv", index_col=0) for name in ("gene", "lipid", "samples"))
    lipid.to_csv("lipid.csv")
    (10 * np.exp(gene)).round().astype(int).T.to_csv("counts.tsv", sep="\t")
    rng, first, second = np.random.default_rng(0), gene.iloc[:, :60], gene.iloc[:, 60:]
    clinical = {"months": rng.exponential(20, 40), "died": rng.random(40) < 0.8, "age": rng.normal(60, 9, 40)}
    return {
        **{name: getattr(sparsomics, name) for name in sparsomics.__all__},
        **dict.fromkeys(["X", "gene", "new_gene"], gene),
        **dict.fromkeys(["rna", "mrna", "new", "frame"], first),
        **dict.fromkeys(["mirna", "methylation", "cnv"], second),
        **dict.fromkeys(["Y", "protein"], lipid),
        "drugs": lipid[:32],
        "sheet": sheet.assign(**clinical, stage=["I", "II"] * 20),
        "cell_type": sheet["genotype"],
        "study": sheet["diet"],
        "model": sparsomics.JointSparsePLS(1, keep=5).fit({"mrna": first, "lipid": lipid}),
        "loadings": sparsomics.SparsePCA(3).fit(lipid).components_.T,
        "pathways": np.arange(120) // 10,
        "edges": np.eye(120, k=1) + np.eye(120, k=-1),
    }


def test_the_other_pages_run_on_the_example(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "resources/nutrimouse", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for words in ["init", "gene.tsv", "lipid.tsv", "samples.tsv"], ["run"]:
        subprocess.run([Path(sys.executable).with_name("sparsomics"), *words], check=True)
    assumed = what_the_pages_assume()
    for page in PAGES:
        run(page, dict(assumed))
    assert all((tmp_path / name).stat().st_size for name in ("example.png", "circos.pdf", "model.json"))
