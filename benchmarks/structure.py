"""What groups and graphs gain, lose and cost. Prints the figures of docs/benchmarks.md.

python benchmarks/structure.py [recovery] [pca_recovery] [nulls] [genome] [speed] [--cohorts 10] [--seed 0]
"""

import argparse
import resource
import time
import warnings

import numpy as np
import pandas as pd
from real_cohorts import DATA, PLANTED, plasmode
from scipy import sparse

from sparsomics import SparsePCACV, SparsePLSCV, plots, validate
from sparsomics.simulate import planted_cohort

BACKGROUNDS = ("cll", "breast_tcga", "microbiome_kim2020")
WEIGHT = 0.35


def planted(background, weight, seed):
    """A plasmode whose factor lies on a run of features with one sign, from a multiple of ten on."""
    cohort, rng = plasmode(background, weight or 1e-12, seed), np.random.default_rng([seed, 1])
    blocks, truths = [], []
    for block, weights in zip(cohort.blocks, cohort.population.weights, strict=True):
        shift = 10 * rng.integers((block.shape[1] - PLANTED) // 10)
        blocks.append(np.roll(block * np.where(weights[0] < 0, -1, 1), shift, axis=1))
        truths.append(np.roll(weights[0] != 0, shift))
    return blocks, truths


def structure(kind, blocks, rng=None):
    """Groups of ten, or a chain, in each block; shuffled by `rng`."""
    places = [rng.permutation(block.shape[1]) if rng else np.arange(block.shape[1]) for block in blocks]
    if kind == "groups":
        return {"feature_groups": tuple(place // 10 for place in places)}
    return {"graph": tuple(pd.DataFrame({"chromosome": 1, "position": place}) for place in places)}


def settings(blocks, seed):
    found = {"plain": {}}
    for kind in ("groups", "graph"):
        found[kind] = structure(kind, blocks)
        found[f"{kind} shuffled"] = structure(kind, blocks, np.random.default_rng(seed))
    return found


def f1(model, truths):
    selected = model.x_weights_[:, 0] != 0, model.y_weights_[:, 0] != 0
    return np.mean([2 * (s & t).sum() / (s.sum() + t.sum()) for s, t in zip(selected, truths, strict=True)])


def recovery(seeds):
    rows = []
    for background in BACKGROUNDS:
        for seed in seeds:
            blocks, truths = planted(background, WEIGHT, seed)
            scores = {
                name: f1(SparsePLSCV(1, **given).fit(*blocks), truths)
                for name, given in settings(blocks, seed).items()
            }
            rows.append({"background": background, **scores})
    table = pd.DataFrame(rows).set_index("background")
    print(f"F1 at a weight of {WEIGHT}, {len(seeds)} cohorts each")
    print(pd.concat([table.groupby("background").mean(), table.mean().to_frame("all").T]).round(2))


def pca_recovery(seeds):
    """Real blocks have stronger modules of their own, so the factor is planted in independent noise."""
    rows, truth = [], np.arange(400) // 40 == 3
    for seed in seeds:
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((60, 400)) + 0.4 * rng.standard_normal((60, 1)) * truth
        rows.append({})
        for name, given in settings([X], seed).items():
            selected = (
                SparsePCACV(1, **{key: known[0] for key, known in given.items()}).fit(X).components_[0] != 0
            )
            rows[-1][name] = 2 * (selected & truth).sum() / (selected.sum() + truth.sum())
    print(f"Sparse PCA, {len(seeds)} cohorts", pd.DataFrame(rows).mean().round(2).to_dict())


def nulls(seeds):
    for kind in ("groups", "graph"):
        held = []
        for background in BACKGROUNDS:
            for seed in seeds:
                blocks, _ = planted(background, 0, seed)
                model = SparsePLSCV(1, **structure(kind, blocks))
                tables = validate(model, *blocks, permutations=99, stability_pairs=2)
                held.append(tables["components"]["status"].iloc[0] == "holds")
        print(f"{kind}: a component holds in {sum(held)} of {len(held)} unrelated pairs of blocks")


def genome(_):
    dna = pd.read_csv(DATA / "chin2006_dna/dna.tsv.gz", sep="\t", index_col=0)
    places = pd.read_csv(DATA / "chin2006_dna/features_dna.tsv", sep="\t", index_col=0)
    for smoothness in (0, 30, "auto"):
        tables = validate(SparsePCACV(6, graph=places, smoothness=smoothness), dna, stability_pairs=10)
        found = tables["genome"].groupby("component")
        summary = found.agg(
            features=("feature", "size"), stretches=("stretch", "max"), on=("chromosome", set)
        )
        print(f"smoothness {smoothness}", summary, sep="\n")
        plots.genome_figure(tables).savefig(f"genome_{smoothness}.png", dpi=150)


def speed(_, width=20_000):
    X, Y = planted_cohort(200, (width, 500), support=50, strengths=(1.0, 0.8, 0.6), seed=0).blocks
    rng = np.random.default_rng(0)
    edges = sparse.coo_array((np.ones(500_000), rng.integers(width, size=(2, 500_000))), (width, width))
    sets = {group: rng.choice(width, rng.integers(10, 200), replace=False).tolist() for group in range(5000)}
    # These load the kernels.
    SparsePLSCV(1, graph=(edges.tocsr()[:3000, :3000], None), smoothness=1).fit(X[:, :3000], Y)
    SparsePCACV(1).fit(X)
    cases = {"plain": {}, "500,000 edges": {"graph": edges}, "5,000 groups": {"feature_groups": sets}}
    for name, given in cases.items():
        for model, blocks in (
            (SparsePLSCV(3, **{key: (value, None) for key, value in given.items()}), (X, Y)),
            (SparsePCACV(3, **given), (X,)),
        ):
            start = time.process_time()
            model.fit(*blocks)
            seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(f"{name}, {type(model).__name__}: {seconds:.1f} s; peak so far {peak / 2**10:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (recovery, pca_recovery, nulls, genome, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--cohorts", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in arguments.parts:
        parts[name](range(arguments.seed, arguments.seed + arguments.cohorts))
