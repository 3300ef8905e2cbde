"""The real prediction tasks of outcomes.py, with their folds, and the peers' predictions on them."""

import io
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold


class Task(NamedTuple):
    kind: str  # "class", "number" or "survival"
    blocks: dict[str, pd.DataFrame]
    y: pd.Series | pd.DataFrame
    groups: np.ndarray | None
    repeats: list[list[tuple[np.ndarray, np.ndarray]]]  # of training and test rows


@cache
def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def crossed(kind, blocks, y, groups=None):
    """Two repeats of five folds, on the samples that have the outcome and every block."""
    y = y.dropna()
    for block in blocks.values():
        y = y[y.index.isin(block.index)]
    y = y.astype(float) if kind == "survival" else y
    strata = y.iloc[:, 1] if kind == "survival" else y
    groups = None if groups is None else groups[y.index].to_numpy()
    splitter = GroupKFold if groups is not None else KFold if kind == "number" else StratifiedKFold
    repeats = [list(splitter(5, shuffle=True, random_state=seed).split(y, strata, groups)) for seed in (0, 1)]
    return Task(kind, {name: block.loc[y.index] for name, block in blocks.items()}, y, groups, repeats)


def second_cohort(kind, first, second, y, groups=None):
    tested = second[next(iter(second))].index
    for block in second.values():
        tested = tested.intersection(block.index)
    trained = first[next(iter(first))].index
    blocks = {name: pd.concat([first[name].loc[trained], second[name].loc[tested]]) for name in first}
    rows, groups = (
        np.arange(len(trained) + len(tested)),
        None if groups is None else groups[trained].to_numpy(),
    )
    return Task(kind, blocks, y[[*trained, *tested]], groups, [[tuple(np.split(rows, [len(trained)]))]])


def tasks(data):
    """Those on which the signature's design was chosen, and those that were scored only afterwards."""

    def blocks(cohort, *names, prefix=""):
        return {name: read(data / cohort / f"{prefix}{name}.tsv.gz") for name in names}

    def sheet(cohort, name="samples"):
        return read(data / cohort / f"{name}.tsv")

    cll, kim, bladder = sheet("cll"), sheet("microbiome_kim2020"), sheet("tcga_bladder")
    labor, subtype = sheet("labor_onset", "train_samples"), sheet("breast_tcga")["subtype"]
    clinic, aml = blocks("liver_toxicity", "clinic")["clinic"], sheet("aml")["category"]
    liver, stool = blocks("liver_toxicity", "gene"), blocks("microbiome_kim2020", "metabolites")
    cll_omics, tumours = blocks("cll", "drugs", "methylation", "mrna"), blocks("tcga_bladder", "cnv", "rna")
    blood = blocks("labor_onset", "cytof", "proteomics", prefix="train_")
    breast = blocks("breast_tcga", "mirna", "mrna", prefix="train_")
    published = [
        (np.flatnonzero(bladder["fold"] != k), np.flatnonzero(bladder["fold"] == k)) for k in range(5)
    ]
    design = {
        "cll: IGHV from drugs": crossed("class", blocks("cll", "drugs"), cll["IGHV"]),
        "cll: trisomy 12 from drugs": crossed("class", blocks("cll", "drugs"), cll["trisomy12"]),
        "aml: cell of origin": crossed("class", blocks("aml", "methylation"), aml[aml.str.startswith("AML")]),
        "stool: carcinoma": crossed("class", stool, kim["Study.Group"][kim["Study.Group"] != "Adenoma"]),
        "breast: subtype from miRNA": crossed("class", {"mirna": breast["mirna"]}, subtype),
        "nutrimouse: diet from genes": crossed(
            "class", blocks("nutrimouse", "gene"), sheet("nutrimouse")["diet"]
        ),
        "riboflavin": crossed("number", blocks("riboflavin", "expression"), sheet("riboflavin")["q_RIBFLV"]),
        "labor: days, by woman": crossed("number", blood, labor["DOS"], labor["subject"]),
        "liver: albumin": crossed("number", liver, clinic["ALB.g.dL."]),
        "bladder: age": crossed("number", {"rna": tumours["rna"]}, bladder["age"]),
        "breast: a protein from mRNA": crossed(
            "number", {"mrna": breast["mrna"]}, read(data / "breast_tcga/train_protein.tsv.gz")["PR"]
        ),
        "cll: time to treatment": crossed("survival", cll_omics, cll[["TTT", "treatedAfter"]]),
        "bladder: survival": crossed("survival", tumours, bladder[["survival_months", "died"]])._replace(
            repeats=[published]
        ),
    }
    days = pd.concat([labor["DOS"], sheet("labor_onset", "validation_samples")["DOS"]])
    later = {
        "breast: second cohort": second_cohort(
            "class", breast, blocks("breast_tcga", "mirna", "mrna", prefix="test_"), subtype
        ),
        "stemcells: cell type": crossed("class", blocks("stemcells", "gene"), sheet("stemcells")["celltype"]),
        "stool: sex": crossed("class", stool, kim["Gender"]),
        "cll: trisomy 12 from methylation": crossed("class", blocks("cll", "methylation"), cll["trisomy12"]),
        "liver: dose": crossed("class", liver, sheet("liver_toxicity")["Dose.Group"]),
        "labor: second cohort": second_cohort(
            "number", blood, blocks("labor_onset", *blood, prefix="validation_"), days, labor["subject"]
        ),
        "liver: urea": crossed("number", liver, clinic["BUN.mg.dL."]),
        "liver: cholesterol": crossed("number", liver, clinic["Cholesterol.mg.dL."]),
        "cll: a drug from mRNA": crossed("number", blocks("cll", "mrna"), cll_omics["drugs"]["D_002_3"]),
        "nutrimouse: a lipid from genes": crossed(
            "number", blocks("nutrimouse", "gene"), read(data / "nutrimouse/lipid.tsv.gz")["C16.0"]
        ),
        "cll: time to death": crossed("survival", cll_omics, cll[["TTD", "died"]]),
    }
    return design, later


def peer(task, l1_ratio, program):
    """A row for each repeat and test sample: `repeat`, `row`, `size`, `seconds` and the predictions."""
    x = pd.concat(task.blocks, axis=1).to_numpy(np.float64)
    y = pd.DataFrame(np.unique(task.y, return_inverse=True)[1] if task.kind == "class" else task.y)
    tested = [
        np.isin(np.arange(len(x)), test) * (1 + repeat)
        for repeat, folds in enumerate(task.repeats)
        for _, test in folds
    ]
    groups = np.arange(len(x)) if task.groups is None else np.resize(task.groups, len(x))
    with tempfile.TemporaryDirectory() as folder:
        x.T.tofile(f"{folder}/x")
        np.savetxt(f"{folder}/y", y.astype(float))
        np.savetxt(f"{folder}/folds", np.column_stack([groups, *tested]))
        script = "outcomes_sksurv.py" if task.kind == "survival" else "outcomes_glmnet.R"
        command = [program, Path(__file__).with_name(script), folder, task.kind, str(l1_ratio)]
        return pd.read_csv(io.BytesIO(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))
