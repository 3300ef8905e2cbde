import numpy as np
import pandas as pd
import pytest

from sparsomics import load_results

pytestmark = pytest.mark.slow


def test_groups_and_graphs_come_from_files_and_annotation(project):
    rng = np.random.default_rng(0)
    factor, samples = rng.normal(size=(60, 1)), [f"s{i}" for i in range(60)]
    for name, width in (("rna", 80), ("dna", 60)):
        values = rng.normal(size=(60, width)) + factor * (np.arange(width) // 10 == 2)
        table = pd.DataFrame(values, samples, [f"{name}{j}" for j in range(width)])
        table.to_csv(project.folder / f"{name}.tsv", sep="\t")
    probes = {"id": [f"rna{j}" for j in range(80)], "symbol": [f"G{j // 2}" for j in range(80)]}
    spots = {"id": [f"dna{j}" for j in range(60)], "chrom": np.repeat(["1", "X"], 30), "start": range(60)}
    for name, columns in (("probes", probes), ("spots", spots)):
        pd.DataFrame(columns).to_csv(project.folder / f"{name}.tsv", sep="\t", index=False)

    def write_sets(prefix):
        sets = (["<b>set" + str(k), "", *(f"{prefix}{j}" for j in range(5 * k, 5 * k + 5))] for k in range(9))
        (project.folder / "sets.gmt").write_text("".join("\t".join(cells) + "\n" for cells in sets))

    blocks = {
        "rna": {"path": "rna.tsv", "features": "probes.tsv", "feature_groups": "sets.gmt"},
        "dna": {"path": "dna.tsv", "features": "spots.tsv", "graph": ["chrom", "start"]},
    }
    spca = {"components": 1, "keep_groups": 1, "smoothness": 3}
    write_sets("G")
    project.configure(blocks=blocks, spls={"components": 1, "keep_groups": [1, 4]}, spca=spca).run(
        "--cores", 1
    )
    analyses = load_results(project.results).analyses
    for name in ("spls/dna__rna", "spca/rna"):
        chosen = analyses[name]["groups"].query("selected")
        assert chosen[["group", "n_selected", "selection_frequency"]].to_numpy().tolist() == [
            ["<b>set2", 10, 1]
        ]
    assert analyses["spca/rna"]["structure_coverage"]["n_unmatched"].tolist() == [5]
    assert set(analyses["spca/dna"]["genome"]["position"]) == set(range(20, 30))
    page = (project.results / "report.html").read_text()
    assert all(
        words in page for words in ("Weights along the genome", "&lt;b&gt;set2", "normalised Laplacian")
    )

    write_sets("ENSG")
    assert "It has 'ENSG0'" in project.run("--cores", 1, succeeds=False).text
