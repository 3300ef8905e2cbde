"""Absent blocks, several studies and repeated samples: false findings, stem cells, and what each costs.

uv run python benchmarks/cohorts.py ../shared/data [--cohorts 400] [nulls] [stemcells] [costs]
"""

import argparse
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from threadpoolctl import threadpool_limits

from sparsomics import JointSparsePLSCV, SparsePLSCV, SparsePLSDACV, validate
from sparsomics.fitting.permuting import can_permute
from sparsomics.simulate import planted_cohort
from sparsomics.validation.significance import Permutations, permutation_test

N = 60
# The level of a permutation test does not depend on their number, and half-samples play no part in it.
QUICK = {"permutations": 99, "stability_pairs": 1}


def unrelated(rng, n_blocks=3):
    """Each block has a module of its own, and its factor."""
    factors = rng.normal(size=(n_blocks, N))
    return rng.normal(size=(n_blocks, N, 30)) + factors[:, :, None] * (np.arange(30) < 10), factors


def without(blocks, absent):
    """A sample that would lack every block keeps its first."""
    absent[0] &= ~absent.all(axis=0)
    return list(np.where(absent[:, :, None], np.nan, blocks))


def absent_at_random(rng):
    return JointSparsePLSCV(1), without(unrelated(rng)[0], rng.random((3, N)) < 0.3), {}


def absent_by_own_values(rng):
    blocks, factors = unrelated(rng)
    return JointSparsePLSCV(1), without(blocks, factors + 0.5 * rng.normal(size=(3, N)) < -0.6), {}


def absent_by_batch(rng):
    batch = np.arange(N) % 3
    blocks = unrelated(rng)[0] + rng.normal(size=(3, 3, 30))[:, batch]
    absent = rng.random((3, N)) < np.where(np.arange(3)[:, None] == batch, 0.7, 0.1)
    return JointSparsePLSCV(1), without(blocks, absent), {"covariates": {"batch": batch.astype(str)}}


def absent_by_outcome(rng):
    """Nearly every case was assayed, and half of the controls. The blocks are related to each other."""
    is_case, (blocks, factors) = np.arange(N) < 18, unrelated(rng)
    blocks[:, :, 10:20] += factors[0, :, None]
    return (
        SparsePLSDACV(1),
        without(blocks, rng.random((3, N)) < np.where(is_case, 0.05, 0.45)),
        {"y": is_case},
    )


def shifts_and_scales(rng):
    studies = np.repeat(np.arange(4), [10, 12, 16, 22])
    scales = np.exp(rng.normal(0, 0.7, (4, 1)) + rng.normal(0, 0.3, (2, 4, 30)))
    x, y = unrelated(rng, 2)[0] * scales[:, studies] + rng.normal(0, 3, (2, 4, 30))[:, studies]
    return SparsePLSCV(1), x, {"y": y, "studies": studies}


def entered_twice(rng, error):
    values = rng.normal(size=(40, 300))
    values[-3:] = values[:3] + error * rng.normal(size=(3, 300))
    return SparsePLSCV(1), values[:, :200], {"y": values[:, 200:]}


NULLS = {
    "absent at random": absent_at_random,
    "absent by the block's own values": absent_by_own_values,
    "absent by a declared batch": absent_by_batch,
    "absent by the outcome": absent_by_outcome,
    "shifts and scales of four studies": shifts_and_scales,
    "three samples entered twice, exactly": partial(entered_twice, error=0),
    "three samples entered twice, with an error of 0.3 SD": partial(entered_twice, error=0.3),
}


def p_value(model, X, whole, y=None, **design):
    """Component 1's. Where the design allows permutations it is theirs, which needs no tuning."""
    study = model.make_study(model.read_blocks(X, y), **design)
    if whole or not can_permute(study):
        return validate(model, X, y, **design, **QUICK)["components"]["p_value"].iloc[0]
    return permutation_test(Permutations(study).measures(range(100))).p_value


def nulls(arguments):
    for number, (name, make) in enumerate(NULLS.items()):
        if arguments.only not in name:
            continue
        cohorts = (make(np.random.default_rng([number, seed])) for seed in range(arguments.cohorts))
        found = [p_value(model, X, arguments.whole, **more) <= 0.05 for model, X, more in cohorts]
        print(f"{name}: significant in {sum(found)} of {len(found)} ({np.mean(found):.1%})", flush=True)


def stemcells(arguments):
    gene, sheet = (
        pd.read_csv(arguments.data / "stemcells" / name, sep="\t", index_col=0)
        for name in ("gene.tsv.gz", "samples.tsv")
    )
    tables = validate(SparsePLSDACV(), gene, sheet["celltype"], studies=sheet["study"])
    predictions = tables["predictions"].join(sheet["study"], on="sample")
    by_study = [
        (1 - balanced_accuracy_score(part["observed"], part["predicted"]), len(part))
        for _, part in predictions.groupby("study")
    ]
    errors, sizes = np.transpose(by_study)
    pooled = 1 - balanced_accuracy_score(predictions["observed"], predictions["predicted"])
    print(
        f"stemcells, balanced error: {np.average(errors, weights=sizes):.3f} over the studies by size, "
        f"as MINT counts it; {pooled:.3f} pooled; by study {errors.round(2)}"
    )


def cost(model, X, **more):
    """CPU seconds, and the peak of the megabytes allocated beyond the input."""
    start = time.process_time()
    validate(model, X, **more)
    seconds = time.process_time() - start
    tracemalloc.start()
    validate(model, X, **more)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds, peak / 1e6])


def costs(_):
    validate(
        JointSparsePLSCV(1),
        without(*[unrelated(np.random.default_rng(0))[0], np.eye(3, N, dtype=bool)]),
        **QUICK,
    )
    rng, model = np.random.default_rng(0), JointSparsePLSCV(2)
    blocks = planted_cohort(200, (2000, 1000, 500), support=20, strengths=(1.0, 0.8), seed=0).blocks
    absent = rng.random((3, 200)) < 0.3
    lacking = [np.where(rows[:, None], np.nan, block) for block, rows in zip(blocks, absent, strict=True)]
    plain = cost(model, list(blocks))
    for name, changed in [
        ("30% of blocks absent", cost(model, lacking)),
        ("four studies", cost(model, list(blocks), studies=np.arange(200) % 4)),
    ]:
        print(
            f"{name}: {changed[0]:.1f} s and {changed[1]:.0f} MB, against {plain[0]:.1f} and {plain[1]:.0f}"
        )


def main():
    parts = {part.__name__: part for part in (nulls, stemcells, costs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", choices=list(parts))
    parser.add_argument("--cohorts", type=int, default=400)
    parser.add_argument("--only", default="", help="the nulls whose name holds this text")
    parser.add_argument("--whole", action="store_true", help="run all of `validate` on each null cohort")
    arguments = parser.parse_intermixed_args()
    warnings.simplefilter("ignore", UserWarning)
    with threadpool_limits(1):
        for name in arguments.parts or parts:
            parts[name](arguments)


if __name__ == "__main__":
    main()
