"""Planted cohorts for benchmarks/patterns.py: factors that all, some or one of the blocks have."""

from itertools import combinations

import numpy as np
import pandas as pd

WIDTHS = {"a": 300, "b": 200, "c": 100}
N_SAMPLES, SUPPORT, ABSENT = 150, 20, 0.3


def planted(seed):
    """The blocks, the factors, and each factor's blocks: one in all, one or two in a pair, one or two in one.

    A factor has its own 20 features in each of its blocks, with weights of 0.6 to 1 noise SD. Each sample
    lacks each block with a chance of 30%, but keeps at least one.
    """
    rng, names = np.random.default_rng(seed), list(WIDTHS)
    homes = [tuple(names)]
    for size in 2, 1:
        choices = list(combinations(names, size))
        homes += [choices[index] for index in rng.choice(3, rng.integers(1, 3), replace=False)]
    samples = pd.Index([f"s{row:03}" for row in range(N_SAMPLES)], name="sample")
    factors, strengths = rng.normal(size=(N_SAMPLES, len(homes))), rng.uniform(0.6, 1, len(homes))
    present = rng.random((N_SAMPLES, len(names))) > ABSENT
    present[np.flatnonzero(bare := ~present.any(axis=1)), rng.integers(len(names), size=bare.sum())] = True
    blocks = {}
    for (name, width), has in zip(WIDTHS.items(), present.T, strict=True):
        values, features = rng.normal(size=(N_SAMPLES, width)), rng.permutation(width)
        for k in (k for k, home in enumerate(homes) if name in home):
            weights = strengths[k] * rng.choice([-1, 1], SUPPORT)
            values[:, features[k * SUPPORT : (k + 1) * SUPPORT]] += np.outer(factors[:, k], weights)
        blocks[name] = pd.DataFrame(values, samples).add_prefix(name)[has]
    return blocks, pd.DataFrame(factors, samples), homes
