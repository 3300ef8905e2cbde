"""Error rates, power and feature recovery of the default analysis, on planted and on real cohorts.

    uv run python benchmarks/calibration.py calibration.jsonl

Each cohort adds a line to the file, so an interrupted run goes on where it stopped. The first cohorts of each
kind get the whole analysis. The others skip the half-samples, which decide nothing in sparse PLS, and end
where a permutation test has failed, since nothing can then hold.
"""

import argparse
import json
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from calibration_cohorts import KINDS
from threadpoolctl import threadpool_limits

from sparsomics import SparsePCACV, SparsePLSCV
from sparsomics.analysis.fit import tune_and_fit
from sparsomics.design.samples import encode_covariates
from sparsomics.fitting.build import build_study
from sparsomics.results.analysis import Analysis
from sparsomics.results.tables import tabulate
from sparsomics.results.verdicts import give_verdicts
from sparsomics.solvers.operators.projector import deflated_scores
from sparsomics.validation import evidence, significance

FRESH_SAMPLES = 2000


def analyse(name, seed, in_full):
    warnings.simplefilter("ignore")
    kind, row = KINDS[name], {"kind": name, "seed": seed}
    cohort, study = make_study(kind, seed)
    parts = {key: task() for key, task in evidence.permutation_tasks(study).items()}
    if (
        parts
        and not in_full
        and significance.permutation_test(np.concatenate([*parts.values()])).p_value > 0.05
    ):
        return row | {"significant": False, "right_number": kind.factors == 0, "too_many": False}
    tuning, fit = tune_and_fit(study)
    skipped = ["permutations"] if in_full or study.is_pca else ["permutations", "halves"]
    parts |= {key: task() for key, task in evidence.tasks(study, fit).items() if key[0] not in skipped}
    study = study.settled(fit.flattened)
    if "halves" in skipped:
        found = evidence.Evidence(parts["sensitivity", 0], evidence.component_tests(study, fit, parts))
    else:
        found = evidence.summarise_validation(study, fit, parts)
    names, features = ["x", "y"][: len(cohort.blocks)], [np.arange(block.shape[1]) for block in cohort.blocks]
    tables = tabulate(Analysis(names, range(study.n_samples), features, study, tuning, fit, found))
    give_verdicts([tables], study.plan.alpha)
    holds = tables["components"]["significant"].to_numpy()
    row |= {
        "significant": bool(holds.any() if not kind.factors else holds[0]),
        "right_number": bool(holds.sum() == kind.factors),
        "too_many": bool(kind.factors is not None and holds.sum() > kind.factors),
        "components": tables["components"]
        .filter(regex="p_value|heldout_(correlation|agreement)$|search")
        .to_dict("list"),
    }
    if kind.factors and kind.keep is None:
        row |= recovery(cohort, fit, tables)
    if in_full and not study.is_pca:
        row |= of_whole_analysis(kind, cohort, study, fit, found, tables)
    return row


def make_study(kind, seed):
    cohort = kind.draw(seed=seed)
    model = (SparsePCACV if len(cohort.blocks) == 1 else SparsePLSCV)(kind.components, keep=kind.keep)
    blocks = [log_cpm(block) for block in cohort.blocks] if kind.is_counts else cohort.blocks
    spec, data = model.resolve(model.read_blocks(*blocks), cohort.subjects, cohort.covariates)
    if kind.is_counts:  # as the workflow's readers would leave them
        pairs = zip(data.blocks, cohort.blocks, strict=True)
        data = replace(data, blocks=[replace(block, depth=counts.sum(axis=1)) for block, counts in pairs])
    return cohort, build_study(spec, data)


def log_cpm(counts):
    return np.log2(1 + 1e6 * counts / counts.sum(axis=1, keepdims=True))


def recovery(cohort, fit, tables):
    n_factors = cohort.factors.shape[1]
    recovered = [
        cohort.support_recovery(weights[:n_factors], b)["f1"] for b, weights in enumerate(fit.weights)
    ]
    figures = {"f1": np.mean(recovered)}
    if tables["components"]["significant"][0]:
        agreement = np.corrcoef(cohort.factors.T, fit.scores[0].mean(axis=0))[-1, :-1]
        is_true = is_planted(
            cohort, tables["features"].query("associated").drop_duplicates(["block", "feature"])
        )
        figures |= {
            "is_the_factor": bool(np.abs(agreement).max() > 0.6),
            "true_associated": is_true.sum() / sum(map(np.count_nonzero, cohort.weights)),
            "false_share": (~is_true).sum() / max(len(is_true), 1),
        }
    return figures


def is_planted(cohort, rows):
    truth = dict(zip("xy", (weights.any(axis=0) for weights in cohort.weights), strict=False))
    return np.array([truth[row.block][row.feature] for row in rows.itertuples()], bool)


def of_whole_analysis(kind, cohort, study, fit, found, tables):
    stable = tables["weights"].query("stable").drop_duplicates(["block", "feature"])
    is_true, n_true = is_planted(cohort, stable), sum(map(np.count_nonzero, cohort.weights))
    figures = {"heldout": found.held_out.correlation[0]}
    if kind.factors is not None:
        figures |= {
            "false_stable": max(int((stable["block"][~is_true] == block).sum()) for block in "xy"),
            "bound": found.stability.bound.min(),
            "true_stable": is_true.sum() / n_true if n_true else np.nan,
        }
    if kind.has_fresh_samples:
        fresh, (low, high) = fresh_correlations(study, fit, cohort), found.held_out.interval.T
        figures["covered"] = np.mean(((low <= fresh) & (fresh <= high))[: max(kind.factors, 1)])
    return figures


def fresh_correlations(study, fit, cohort):
    fresh = cohort.fresh(FRESH_SAMPLES)
    covariates = encode_covariates(fresh.covariates, study.design.levels)
    direct = [
        standardiser.project(block, weights.T, covariates)
        for standardiser, block, weights in zip(fit.standardisers, fresh.blocks, fit.weights, strict=True)
    ]
    scores = zip(
        deflated_scores(fit.deflation_matrix, direct, 0).T,
        deflated_scores(fit.deflation_matrix, direct, 1).T,
        strict=True,
    )
    return np.array([np.corrcoef(first, second)[0, 1] for first, second in scores])


def summary(rows):
    table = pd.DataFrame(rows).drop(columns=["seed", "components"], errors="ignore")
    groups = table.set_index("kind").astype(float).groupby("kind")
    return groups.mean().assign(cohorts=groups.size()).reindex(KINDS).dropna(how="all").round(3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--kinds", default="", help="only those whose name has one of these, comma-separated")
    parser.add_argument("--cohorts", type=int, default=400, help="at most this many of each kind")
    parser.add_argument("--in-full", type=int, default=4, help="how many of them get the whole analysis")
    parser.add_argument("--first-seed", type=int, default=600_000)
    parser.add_argument("--processes", type=int, default=2)
    arguments = parser.parse_args()
    arguments.file.touch()
    rows = [json.loads(line) for line in arguments.file.read_text().splitlines()]
    done = {(row["kind"], row["seed"]) for row in rows}
    wanted = [
        (name, seed, index < arguments.in_full)
        for index, seed in enumerate(range(arguments.first_seed, arguments.first_seed + arguments.cohorts))
        for name, kind in KINDS.items()
        if index < kind.cohorts and (name, seed) not in done
        if any(part in name for part in arguments.kinds.split(","))
    ]
    with ProcessPoolExecutor(arguments.processes, initializer=threadpool_limits, initargs=(1,)) as pool:
        for row in pool.map(analyse, *zip(*wanted, strict=True)) if wanted else []:
            rows.append(row)
            with arguments.file.open("a") as file:
                print(json.dumps(row), file=file)
    print(summary(rows).to_string(na_rep=""))


if __name__ == "__main__":
    main()
