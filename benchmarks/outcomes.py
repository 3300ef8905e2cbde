"""Signatures beside glmnet and scikit-survival on real cohorts, and false findings in simulated ones.

    uv run python benchmarks/outcomes.py ../shared/data prediction --rscript PATH --python PATH [--cache DIR]
    uv run python benchmarks/outcomes.py ../shared/data nulls [--cohorts 400]
    uv run python benchmarks/outcomes.py ../shared/data cost

`--rscript` has glmnet and `--python` has scikit-survival. `--cache` keeps their predictions for the next run.
"""

import argparse
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from outcomes_tasks import peer, tasks
from scipy import special
from sklearn import metrics
from threadpoolctl import threadpool_limits

from sparsomics import JointSparsePLSCV, SparsePLSDACV, SparsePLSSurvivalCV, validate
from sparsomics.model_selection import held_out

ESTIMATORS = {"class": SparsePLSDACV, "number": JointSparsePLSCV, "survival": SparsePLSSurvivalCV}


def ours(task):
    """In the form of `peer`."""
    parts = []
    for repeat, folds in enumerate(task.repeats):
        for train, test in folds:
            given, new = (
                {name: block.iloc[rows] for name, block in task.blocks.items()} for rows in (train, test)
            )
            start, groups = time.process_time(), None if task.groups is None else task.groups[train]
            model = ESTIMATORS[task.kind]("auto").fit(given, task.y.iloc[train], groups=groups)
            seconds = time.process_time() - start
            predicted = model.predict_proba(new) if task.kind == "class" else model.predict(new)
            size = len(model.signature_.query("not standby").drop_duplicates(["block", "feature"]))
            outputs = pd.DataFrame(predicted).add_prefix("output")
            parts.append(outputs.assign(repeat=repeat, row=test, size=size, seconds=seconds))
    return pd.concat(parts)


def scored(task, predictions):
    """Means over the repeats. Concordance is within folds, as the peers' risks have no common scale."""
    rows = []
    for repeat, table in predictions.groupby("repeat"):
        table = table.set_index("row").filter(like="output")
        y, predicted = task.y.iloc[table.index], table.to_numpy()
        if task.kind == "class":
            members = pd.get_dummies(y).to_numpy()
            brier = np.square(members - predicted).sum(axis=1).mean() / 2
            rows.append({"auc": metrics.roc_auc_score(members, predicted), "brier": brier})
        elif task.kind == "number":
            rows.append({"r_squared": metrics.r2_score(y, predicted)})
        else:
            folds = (test for _, test in task.repeats[repeat])
            rows += [{"concordance": concordance(task.y.iloc[test], table.loc[test])} for test in folds]
    effort = {"size": predictions["size"].median(), "seconds": predictions["seconds"].mean()}
    return pd.DataFrame(rows).mean().to_dict() | effort


def concordance(y, risks):
    (times, events), (risks,) = y.to_numpy(float).T, risks.to_numpy().T
    comparable = (times[:, None] < times) & (events[:, None] > 0)
    return ((np.sign(risks[:, None] - risks) + 1) / 2)[comparable].mean()


def prediction(arguments):
    def cached(name, task, l1_ratio):
        file = arguments.cache and arguments.cache / f"{name} {l1_ratio}.csv"
        if file and file.exists():
            return pd.read_csv(file)
        found = peer(task, l1_ratio, arguments.python if task.kind == "survival" else arguments.rscript)
        if file:
            found.to_csv(file, index=False)
        return found

    rows = {}
    for stage, chosen in zip(("design", "later"), tasks(arguments.data), strict=True):
        for name, task in chosen.items():
            if not rows:
                ours(task._replace(repeats=[task.repeats[0][:1]]))  # loads the compiled kernels
            found = {"ours": ours(task), "net": cached(name, task, 0.5)}
            if task.kind == "survival":
                found["ridge"] = cached(name, task, 0)
            rows[stage, name] = pd.DataFrame(
                {who: scored(task, table) for who, table in found.items()}
            ).stack()
    table = pd.DataFrame(rows).T
    survival = table[table["concordance", "ours"].notna()]
    for part in (table.drop(survival.index), survival):
        print(part.dropna(axis=1, how="all").round(3).to_string(na_rep=""), end="\n\n")
    table = table.drop(survival.index).dropna(axis=1, how="all")
    for stage, part in [*table.groupby(level=0), ("all", table)]:
        means, medians = part[["auc", "brier", "r_squared"]].mean(), part[["size", "seconds"]].median()
        print(stage, pd.concat([means, medians]).unstack().round(3), sep="\n")


def nulls(arguments):
    """Cohorts of 130 with 40 features, of which ten follow one factor."""

    def finding(scenario, seed):
        rng = np.random.default_rng(seed)
        factor, block = rng.normal(size=130), rng.normal(size=(130, 40))
        block[:, :10] += factor[:, None]
        risk = factor * scenario.startswith("the omics")
        event, end = (
            rng.exponential(np.exp(-risk)),
            rng.exponential(np.exp(1.5 * factor * ("censoring" in scenario))),
        )
        y, kind = pd.DataFrame({"time": np.minimum(event, end), "event": event < end}), "survival"
        if scenario.endswith("classes"):
            y, kind = rng.random(130) < special.expit(1.5 * risk - 1), "class"
        covariates = pd.DataFrame({"stage": factor}) if risk.any() else None
        effort = {"permutations": 19 if risk.any() else 199, "stability_pairs": 1}
        tables = validate(ESTIMATORS[kind](1), block, y, covariates=covariates, **effort)
        return tables["summary"]["omics_add"][0] if risk.any() else tables["components"]["p_value"][0] <= 0.05

    for scenario in (
        "significant, with unrelated survival",
        "significant, with censoring that follows the block",
        "the omics add, repeating a clinical variable: survival",
        "the omics add, repeating a clinical variable: classes",
    ):
        count = sum(finding(scenario, seed) for seed in range(arguments.cohorts))
        print(f"{scenario}: {count} of {arguments.cohorts}", flush=True)


def cost(arguments):
    """The share of a default validation that the baselines take."""
    spent = []

    def timed(function):
        def wrapper(*given):
            start, result = time.process_time(), function(*given)
            spent.append(time.process_time() - start)
            return result

        return wrapper

    design, _ = tasks(arguments.data)
    baselines = {name: timed(getattr(held_out, name)) for name in ("elastic_net", "clinical_models")}
    for name in (
        "nutrimouse: diet from genes",
        "breast: subtype from miRNA",
        "riboflavin",
        "bladder: survival",
    ):
        task, start = design[name], time.process_time()
        with mock.patch.multiple(held_out, **baselines):
            validate(ESTIMATORS[task.kind]("auto"), task.blocks, task.y)
        rest = time.process_time() - start - sum(spent)
        print(f"{name}: the baselines add {sum(spent) / rest:.0%} to {rest:.1f} s")
        spent.clear()


if __name__ == "__main__":
    parts = {part.__name__: part for part in (prediction, nulls, cost)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--python", default="python")
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--cohorts", type=int, default=400)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        parts[arguments.part](arguments)
