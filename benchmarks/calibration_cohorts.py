"""The kinds of cohort that calibration.py analyses."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from real_cohorts import marker_and_gene, plasmode, subsample

from sparsomics.simulate import planted_cohort, recovery_cohort

BACKGROUNDS = ("cll", "breast_tcga", "microbiome_kim2020")
SUBSAMPLES = {
    "breast_tcga": (15, 20),
    "nutrimouse": (20,),
    "liver_toxicity": (15,),
    "microbiome_kim2020": (30,),
    "cll": (30,),
}


class Kind(NamedTuple):
    draw: Callable
    factors: int | None = 0  # None for a real cohort
    cohorts: int = 400
    components: int | str = "auto"
    keep: int | None = None
    has_fresh_samples: bool = False
    is_counts: bool = False


def simulated(draw, *arguments, factors=0, cohorts=400, keep=None, **options):
    return Kind(partial(draw, *arguments, **options), factors, cohorts, keep=keep, has_fresh_samples=True)


def unrelated(n_samples, features=(50, 50), **options):
    return simulated(planted_cohort, n_samples, features, strengths=(), **options)


def unevenly_noisy(seed):
    """Each sample's noise has one size in both blocks."""
    cohort = unrelated(40).draw(seed=seed)
    sizes = np.random.default_rng(seed).lognormal(0, 0.4, (40, 1))
    return replace(cohort, blocks=[block * sizes for block in cohort.blocks])


def shared_depth(seed):
    """Overdispersed counts, many of them zero, whose samples were sequenced as deeply in both blocks."""
    cohort, rng = unrelated(50, (150, 80)).draw(seed=seed), np.random.default_rng(seed)
    depths = rng.lognormal(0, 0.7, (50, 1))
    means = [depths * rng.lognormal(1, 1.5, block.shape[1]) * np.exp(0.4 * block) for block in cohort.blocks]
    return replace(cohort, blocks=[rng.poisson(mean).astype(float) for mean in means])


def shuffled(seed):
    return plasmode(BACKGROUNDS[seed % len(BACKGROUNDS)], 0, seed)


def narrow_noise(seed):
    return unrelated(60, (4 + seed % 2,)).draw(seed=seed)


def one_wide_factor(**options):
    return simulated(
        planted_cohort, 60, (100, 100), support=60, strengths=1.0, factors=1, cohorts=200, keep=10, **options
    )


def many_factors(count, features):
    strengths = np.linspace(1.0, 0.8, count)
    return simulated(
        planted_cohort, 120, features, support=15, strengths=strengths, factors=count, cohorts=10
    )


def strong(**options):
    return simulated(recovery_cohort, 0.7, factors=1, cohorts=20, **options)


KINDS = {
    **{f"weak plasmode, {name}": Kind(partial(plasmode, name, 0.5), 1, 60) for name in BACKGROUNDS},
    **{
        f"weak plasmode inside a module, {name}": Kind(partial(plasmode, name, 0.5, in_module=True), 1, 20)
        for name in BACKGROUNDS
    },
    "weak plasmode with heavy tails, tcga_bladder": Kind(partial(plasmode, "tcga_bladder", 0.5), 1, 20),
    **{
        f"subsample, {name}, {size}": Kind(partial(subsample, name, size), None, 20)
        for name, sizes in SUBSAMPLES.items()
        for size in sizes
    },
    "marker and gene": Kind(marker_and_gene, 1, 40),
    "null: real blocks, rows shuffled": Kind(shuffled, cohorts=200),
    "null: shared depth": Kind(shared_depth, is_counts=True),
    "null: shared noise level": Kind(unevenly_noisy),
    "null: noise": unrelated(30),
    "null: modules": unrelated(100, (200, 200), modules=1, cohorts=200),
    "null: 20 subjects x 3": unrelated(60, subject_sizes=3),
    "null: subjects of 1 to 5": unrelated(60, subject_sizes=(1, 2, 3, 4, 5)),
    "null: subjects of 1 to 16, all unlike": unrelated(136, subject_sizes=tuple(range(1, 17)), cohorts=200),
    "null: 2 batches": unrelated(40, batches=2),
    "null: 8 batches": unrelated(40, batches=8),
    "null: numeric covariate": unrelated(30, covariate_effect=1.0),
    "null: sparse PCA of narrow noise": Kind(narrow_noise),
    **{f"planted factors: {count}": many_factors(count, (300, 200)) for count in range(9)},
    **{f"sparse PCA factors: {count}": many_factors(count, (300,)) for count in range(0, 9, 2)},
    "one wide factor": one_wide_factor(),
    "one wide factor, subjects": one_wide_factor(subject_sizes=3),
    "recovery: two factors": simulated(recovery_cohort, (0.7, 0.7), factors=2, cohorts=20),
    "recovery: weak": simulated(recovery_cohort, 0.5, factors=1, cohorts=40),
    "recovery: strong, 12": strong(support=12),
    "recovery: strong, 20": strong(),
    "recovery: strong, 60": strong(support=60),
    "recovery: strong, noise correlated at 0.5": strong(noise_correlation=0.5),
    "recovery: strong, noise correlated at 0.8": strong(noise_correlation=0.8),
}
