"""Cohorts made of real blocks: subsamples, and plasmodes, which plant a factor in two unrelated ones."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from sparsomics.simulate import PlantedCohort, planted_cohort

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FILES = {
    "cll": ("cll/mrna.tsv.gz", "cll/drugs.tsv.gz"),
    "breast_tcga": ("breast_tcga/train_mrna.tsv.gz", "breast_tcga/train_protein.tsv.gz"),
    "microbiome_kim2020": (
        "microbiome_kim2020/genera_counts.tsv.gz",
        "microbiome_kim2020/metabolites.tsv.gz",
    ),
    "tcga_bladder": ("tcga_bladder/rna.tsv.gz", "breast_tcga/train_protein.tsv.gz"),
    "liver_toxicity": ("liver_toxicity/gene.tsv.gz", "liver_toxicity/clinic.tsv.gz"),
    "nutrimouse": ("nutrimouse/gene.tsv.gz", "nutrimouse/lipid.tsv.gz"),
}
PLANTED = 20


@cache
def real_blocks(name):
    first, second = (pd.read_csv(DATA / file, sep="\t", index_col=0) for file in FILES[name])
    if name == "cll":
        first = first[first.var().nlargest(1000).index]
    if name == "microbiome_kim2020":
        logs = np.log(first.loc[:, (first > 0).mean() >= 0.1] + 1)
        first = logs.sub(logs.mean(axis=1), axis=0)
    return first, second


def subsample(name, n_samples, seed):
    """Matched rows, and up to 150 features of each block."""
    rng, blocks = np.random.default_rng(seed), real_blocks(name)
    rows = rng.choice(blocks[0].index.intersection(blocks[1].index), n_samples, replace=False)
    return _cohort([block.loc[rows].to_numpy()[:, rng.permutation(block.shape[1])[:150]] for block in blocks])


def plasmode(name, weight, seed, *, in_module=False):
    """100 rows of each block, drawn independently, and up to 300 features. `weight` is in SDs.

    With `in_module`, the factor lies on a random feature and those that correlate most with it.
    """
    rng = np.random.default_rng(seed)
    factor, blocks, weights = rng.standard_normal((100, 1)), [], []
    for block in real_blocks(name):
        values = block.to_numpy(float)[rng.permutation(len(block))[:100]]
        values = values[:, rng.permutation(np.flatnonzero(np.nanstd(values, axis=0) > 0))[:300]]
        spread, members = np.nanstd(values, axis=0), np.arange(PLANTED)
        if in_module:
            standard = np.nan_to_num((values - np.nanmean(values, axis=0)) / spread)
            members = np.argsort(-np.abs(standard.T @ standard[:, 0]))[:PLANTED]
        weights.append(np.zeros((1, values.shape[1])))
        weights[-1][0, members] = weight * rng.choice([-1, 1], PLANTED)
        blocks.append(values + factor @ weights[-1] * spread)
    return _cohort(blocks, factor, weights)


def marker_and_gene(seed):
    """One pair that correlates at 0.8 among 60 samples, in blocks with strong modules of their own."""
    cohort = planted_cohort(60, (150, 80), strengths=(), modules=3, module_strength=1.5, seed=seed)
    rng, (markers, genes) = np.random.default_rng(seed), cohort.blocks
    marker, gene = markers[:, 0] / markers[:, 0].std(), genes[:, 0] / genes[:, 0].std()
    genes[:, 0] = 0.8 * marker + 0.6 * rng.permutation(gene)
    return _cohort([markers, genes], marker[:, None], [np.eye(1, 150), np.eye(1, 80)])


def _cohort(blocks, factors=None, weights=None):
    population = planted_cohort(1, [block.shape[1] for block in blocks], strengths=()).population
    population.weights[:] = weights or population.weights
    return PlantedCohort(blocks, factors, None, {}, population)
