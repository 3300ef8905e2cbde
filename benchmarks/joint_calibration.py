"""Error rates and power of joint models, outcomes and replication, on planted cohorts.

    uv run python benchmarks/joint_calibration.py [KIND ...]

Rates of the first component run only the permutations. The others run the outer folds as well.
"""

import argparse
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from sparsomics import JointSparsePLS, JointSparsePLSCV, SparsePLSDACV, project, validate
from sparsomics.simulate import planted_cohort
from sparsomics.validation import significance

FIRST_SEED = 7_100_000
ALPHA = 0.05
WIDTHS = (30, 30, 30)


def first_holds(model, blocks, y=None, cohort=None):
    design = (None, None) if cohort is None else (cohort.subjects, cohort.covariates)
    study = model.make_study(model.read_blocks(blocks, y), *design)
    measures = significance.Permutations(study).measures(range(significance.FIRST_PERMUTATIONS))
    return significance.permutation_test(measures).p_value <= ALPHA


def related(seed, n_samples=36, **options):
    return planted_cohort(n_samples, WIDTHS, support=8, strengths=1.0, seed=seed, **options)


def shuffled_classes(seed):
    cohort = related(seed)
    classes = np.random.default_rng(seed).permutation(np.digitize(cohort.factors[:, 0], [-0.5, 0.3]))
    return first_holds(SparsePLSDACV(), cohort.blocks, classes)


def shuffled_number(seed):
    cohort = related(seed)
    number = np.random.default_rng(seed).permutation(cohort.factors[:, 0])
    return first_holds(JointSparsePLSCV(), cohort.blocks, number)


def confounded_classes(seed):
    """The class belongs to the subject and leans on the batch, as the blocks do."""
    cohort = related(seed, 48, subject_sizes=2, batches=2)
    _, first, subject = np.unique(cohort.subjects, return_index=True, return_inverse=True)
    batch = np.unique(cohort.covariates["batch"], return_inverse=True)[1][first]
    classes = np.random.default_rng(seed).random(len(first)) < 0.25 + 0.5 * batch
    return first_holds(SparsePLSDACV(), cohort.blocks, classes[subject], cohort)


def independent_blocks(seed):
    cohort = planted_cohort(36, WIDTHS, support=8, strengths=(), modules=1, module_size=8, seed=seed)
    return first_holds(JointSparsePLSCV(), cohort.blocks)


def joint_tables(blocks):
    return validate(JointSparsePLS(2, keep=8), blocks, permutations=39, stability_pairs=1)


def second_component(seed):
    """One factor spans more features than are kept."""
    cohort = planted_cohort(60, WIDTHS, support=24, strengths=1.0, seed=seed)
    return joint_tables(cohort.blocks)["components"]["significant"][1]


def bystander_joined(seed):
    noise = np.random.default_rng(seed).normal(size=(60, 30))
    return (
        joint_tables([*related(seed, 60).blocks[:2], noise])["blocks"].query("block == '2'")["joined"].any()
    )


def replicates(seed, *, shared, first=0):
    """Whether any component from `first` on replicates in 40 new samples."""
    cohort = planted_cohort(60, WIDTHS, support=24, strengths=1.0, seed=seed)
    model = JointSparsePLS(keep=8, n_starts=1).fit(cohort.blocks).model_
    blocks = [cohort.fresh(40, seed + (0 if shared else b * FIRST_SEED)).blocks[b] for b in range(3)]
    tables = project(model, {str(b): block for b, block in enumerate(blocks)})
    return tables["replication"]["replicates"][first:].any()


KINDS = {
    "shuffled-classes": shuffled_classes,
    "shuffled-number": shuffled_number,
    "independent-blocks": independent_blocks,
    "confounded-classes": confounded_classes,
    "second-component": second_component,
    "bystander-joined": bystander_joined,
    "replication-of-unrelated": partial(replicates, shared=False),
    "replication-of-leftovers": partial(replicates, shared=True, first=1),
    "replication-of-signal": partial(replicates, shared=True),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--cohorts", type=int, default=400)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for name in arguments.kinds or KINDS:
            first = FIRST_SEED + 10_000 * list(KINDS).index(name)
            count = sum(bool(KINDS[name](first + index)) for index in range(arguments.cohorts))
            print(f"{name}: {count} of {arguments.cohorts} ({count / arguments.cohorts:.1%})", flush=True)


if __name__ == "__main__":
    main()
