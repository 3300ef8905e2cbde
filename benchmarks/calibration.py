"""Error rates, power, support recovery and coverage of the default analysis, on planted cohorts.

    uv run python benchmarks/calibration.py calibration.jsonl

Each cohort adds a line to the file, so an interrupted run goes on where it stopped. The first cohorts of each
kind get the whole analysis. The others skip the half-samples and the components that their rate does not
concern, neither of which changes a p-value.
"""

import argparse
import json
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from sparsomics import SparsePLSCV, defaults
from sparsomics.design.samples import encode_covariates
from sparsomics.fitting.final import fit_final
from sparsomics.model_selection.tuning import tune
from sparsomics.simulate import planted_cohort, recovery_cohort
from sparsomics.solvers.operators.projector import mix
from sparsomics.validation import evidence, nested, significance

FIRST_SEED = 300_000
SKIPPED = ("halves", "sensitivity")
FRESH_SAMPLES = 2000


class Kind(NamedTuple):
    draw: Callable
    judged: int = 1  # the rate is of cohorts in which this many components are significant
    cohorts: int = 400
    keep: int | None = None


def unrelated(n_samples, **options):
    return Kind(partial(planted_cohort, n_samples, (50, 50), strengths=(), **options))


def unevenly_noisy(n_samples, seed):
    """Each sample's noise has one size in both blocks, as with a shared sequencing depth."""
    cohort = unrelated(n_samples).draw(seed=seed)
    sizes = np.random.default_rng(seed).lognormal(0, 0.4, (n_samples, 1))
    return replace(cohort, blocks=[block * sizes for block in cohort.blocks])


def one_wide_factor(**options):
    return Kind(partial(planted_cohort, 60, (100, 100), support=60, strengths=1.0, **options), 2, keep=10)


def strong(**options):
    return Kind(partial(recovery_cohort, 0.7, **options), cohorts=40)


KINDS = {
    "noise": unrelated(30),
    "modules": Kind(partial(planted_cohort, 100, (200, 200), strengths=(), modules=1)),
    "20 subjects x 3": unrelated(60, subject_sizes=3),
    "subjects of 1 to 5": unrelated(60, subject_sizes=(1, 2, 3, 4, 5)),
    "subjects of 1 to 16, all unlike": unrelated(136, subject_sizes=tuple(range(1, 17))),
    "shared noise level": Kind(partial(unevenly_noisy, 40)),
    "2 batches": unrelated(40, batches=2),
    "8 batches": unrelated(40, batches=8),
    "numeric covariate": unrelated(30, covariate_effect=1.0),
    "one wide factor": one_wide_factor(),
    "one wide factor, subjects": one_wide_factor(subject_sizes=3),
    "two factors": Kind(partial(recovery_cohort, (0.7, 0.7)), 2),
    "weak": Kind(partial(recovery_cohort, 0.5)),
    "strong, 12": strong(support=12),
    "strong, 20": strong(),
    "strong, 60": strong(support=60),
    "strong, noise correlated at 0.5": strong(noise_correlation=0.5),
    "strong, noise correlated at 0.8": strong(noise_correlation=0.8),
}


def analyse(name, index, in_full):
    kind = KINDS[name]
    cohort = kind.draw(seed=FIRST_SEED + index)
    model = SparsePLSCV(defaults.COMPONENTS if in_full else kind.judged, keep=kind.keep)
    study = model.make_study(model.read_blocks(*cohort.blocks), cohort.subjects, cohort.covariates)
    fit = fit_final(study, tune(study).values)
    found = (
        evidence.summarise_validation(study, fit, evidence.run_tasks(study, fit))
        if in_full
        else without_halves(study, fit)
    )
    truth = np.concatenate([own.any(axis=0) for own in cohort.weights])
    fresh, (low, high) = fresh_correlations(study, fit, cohort), found.held_out.interval.T
    figures = {
        "significant": bool(significance.holding(found.p_values[: kind.judged], study.plan.alpha).all()),
        "heldout": found.held_out.correlation[0],
        "covered": np.mean(((low <= fresh) & (fresh <= high))[: kind.judged]),
    }
    if truth.any() and kind.keep is None:
        recovered = [
            cohort.support_recovery(own[: kind.judged], b)["f1"] for b, own in enumerate(fit.weights)
        ]
        figures["f1"] = np.mean(recovered)
    if in_full:
        stable = found.stability.stable.any(axis=0)
        figures |= {
            "false_stable": max(int((stable & ~truth)[span].sum()) for span in study.spans),
            "bound": found.stability.bound.min(),
            "true_stable": stable[truth].mean() if truth.any() else np.nan,
        }
    return {"kind": name, "index": index, "p_values": found.p_values.tolist(), **figures}


def without_halves(study, fit):
    parts = {name: task() for name, task in evidence.tasks(study, fit).items() if name[0] not in SKIPPED}
    test, p_values = evidence.component_tests(study, fit, parts)
    folds = [part for name, part in parts.items() if name[0] == "outer fold"]
    n_holding = significance.holding(p_values, study.plan.alpha).sum()
    return evidence.Evidence([], folds, nested.held_out(study, folds, fit.scores, n_holding), test, p_values)


def fresh_correlations(study, fit, cohort):
    fresh = cohort.fresh(FRESH_SAMPLES)
    covariates = encode_covariates(fresh.covariates, study.design.levels)
    direct = [
        standardiser.project(block, weights.T, covariates)
        for standardiser, block, weights in zip(fit.standardisers, fresh.blocks, fit.weights, strict=True)
    ]
    scores = zip(mix(fit.mixing, direct, 0).T, mix(fit.mixing, direct, 1).T, strict=True)
    return np.array([np.corrcoef(first, second)[0, 1] for first, second in scores])


def summary(rows):
    groups = (
        pd.DataFrame(rows).drop(columns=["index", "p_values"]).set_index("kind").astype(float).groupby("kind")
    )
    counts = groups.count()[["significant", "bound"]].set_axis(["cohorts", "in_full"], axis=1)
    return counts.join(groups.mean()).reindex(KINDS).round(3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--cohorts", type=int, default=400, help="at most this many of each kind")
    parser.add_argument("--in-full", type=int, default=40, help="how many of them get the whole analysis")
    parser.add_argument("--processes", type=int, default=2)
    arguments = parser.parse_args()
    arguments.file.touch()
    rows = [json.loads(line) for line in arguments.file.read_text().splitlines()]
    done = {(row["kind"], row["index"]) for row in rows}
    wanted = [
        (name, index, index < arguments.in_full)
        for index in range(arguments.cohorts)
        for name, kind in KINDS.items()
        if index < kind.cohorts and (name, index) not in done
    ]
    with ProcessPoolExecutor(arguments.processes, initializer=threadpool_limits, initargs=(1,)) as pool:
        for row in pool.map(analyse, *zip(*wanted, strict=True)) if wanted else []:
            rows.append(row)
            with arguments.file.open("a") as file:
                print(json.dumps(row), file=file)
    print(summary(rows).to_string())


if __name__ == "__main__":
    main()
