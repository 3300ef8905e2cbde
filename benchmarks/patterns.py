"""The catalogue of patterns and the imputation of a block, beside MOFA+.

    uv run python benchmarks/patterns.py DATA [--mofa PYTHON] [--cohorts 40] [cll] [imputation] [planted]

`--mofa` names a Python that has mofapy2. Ours runs the workflow's steps with their defaults, in this process.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from patterns_cohorts import planted
from scipy import optimize
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedKFold
from threadpoolctl import threadpool_limits

from sparsomics import impute_block, load_results
from sparsomics.config import load
from sparsomics.workflow.steps import collect, fit, prepare, summarise, validate

MARKERS = ["IGHV", "trisomy12"]
MOFA_FACTORS = {"cll": 15, "planted": 10}
# A factor of MOFA+ counts as active in a block from this share of its variance.
MOFA_THRESHOLDS = 0.01, 0.02


def catalogue(blocks):
    """Samples × patterns, each pattern's blocks, and the CPU seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, files = Path(scratch), {}
        for name, block in blocks.items():
            block.to_csv(folder / f"{name}.csv", index_label="sample")
            files[name] = {"path": str(folder / f"{name}.csv"), "samples_in": "rows", "transform": "none"}
        settings, start, summaries = load({"blocks": files}), time.process_time(), []
        prepare.run(settings, cohort := folder / "cohort")
        for number, analysis in enumerate(settings["analyses"].values()):
            fitted, part, summary = (folder / f"{name}{number}" for name in ("fit", "part", "summary"))
            fit.run(analysis, cohort, folder / "store", fitted)
            validate.run(analysis, cohort, folder / "store", fitted, 0, 1, part)
            summarise.run(analysis, cohort, fitted, [part], summary)
            summaries.append(summary)
        collect.run(settings, cohort, summaries, folder / "results")
        tables = load_results(folder / "results").patterns
        scores = tables["scores"].pivot(index="sample", columns="pattern", values="score")
        homes = tables["patterns"].groupby("pattern")["block"].agg(tuple).tolist()
    return scores, homes, time.process_time() - start


def mofa(python, blocks, n_factors):
    """Samples × factors, each factor's share of each block, the fitted blocks, and the CPU seconds."""
    samples = sorted(set().union(*(block.index for block in blocks.values())))
    with tempfile.TemporaryDirectory() as scratch:
        given, found = Path(scratch, "blocks.npz"), Path(scratch, "found.npz")
        np.savez(given, *(block.reindex(samples).to_numpy(float) for block in blocks.values()))
        script = Path(__file__).with_name("patterns_mofa.py")
        subprocess.run([python, script, given, str(n_factors), found], check=True, stdout=subprocess.DEVNULL)
        arrays = dict(np.load(found))
    fitted = {
        name: pd.DataFrame(arrays[f"arr_{b}"], samples, block.columns)
        for b, (name, block) in enumerate(blocks.items())
    }
    shares = pd.DataFrame(arrays["shares"], list(blocks))
    return pd.DataFrame(arrays["scores"], samples), shares, fitted, float(arrays["seconds"])


def read_cll(data):
    names = "drugs", "methylation", "mrna", "mutations"
    blocks = {name: pd.read_csv(data / f"cll/{name}.tsv.gz", sep="\t", index_col=0) for name in names}
    blocks["mutations"] = blocks["mutations"].drop(columns=MARKERS)
    return blocks, pd.read_csv(data / "cll/samples.tsv", sep="\t", index_col=0)


def cox_concordance(scores, times, events):
    """Of a ridge Cox model (penalty 10 on standardised scores), as the mean over 10 × 5 folds."""
    values, found = ((scores - scores.mean()) / scores.std().clip(1e-12)).to_numpy(), []

    def loss(slopes, rows):
        risks, at_risk = values[rows] @ slopes, times[rows] >= times[rows, None]
        return (np.log(at_risk @ np.exp(risks)) - risks) @ events[rows] + 10 * slopes @ slopes / 2

    for training, test in RepeatedKFold(n_splits=5, n_repeats=10, random_state=0).split(values):
        risks = values[test] @ optimize.minimize(loss, np.zeros(values.shape[1]), (training,)).x
        comparable = events[test, None] & (times[test, None] < times[test])
        found.append(np.mean(np.sign(risks[:, None] - risks)[comparable]) / 2 + 0.5)
    return np.mean(found)


def cll(arguments):
    blocks, sheet = read_cll(arguments.data)
    scores, _, seconds = catalogue(blocks)
    found = {"sparsomics": (scores, seconds)}
    if arguments.mofa:
        scores, *_, seconds = mofa(arguments.mofa, blocks, MOFA_FACTORS["cll"])
        found["MOFA+"] = scores, seconds
    followed = sheet.dropna(subset=["TTT", "treatedAfter"])
    for method, (scores, seconds) in found.items():
        print(f"cll, {method}: {scores.shape[1]} patterns, {len(scores.dropna())} patients, {seconds:.0f} s")
        for marker in MARKERS:
            known = sheet[marker].dropna()
            areas = scores.loc[known.index].apply(lambda score, known=known: roc_auc_score(known, score))
            best, second = np.maximum(areas, 1 - areas).nlargest(2)
            print(f"  {marker}: AUC {best:.3f}, and {second:.3f} for the next best ({len(known)} patients)")
        times, events = followed["TTT"].to_numpy(), followed["treatedAfter"].to_numpy(bool)
        print(
            f"  concordance {cox_concordance(scores.loc[followed.index], times, events):.3f} ({len(times)})"
        )


def imputation(arguments):
    """R² pools the hidden cells, against the other patients' means."""
    blocks = read_cll(arguments.data)[0]
    for seed in range(3):
        hidden = blocks["drugs"].sample(frac=0.2, random_state=seed)
        given = blocks | {"drugs": blocks["drugs"].drop(hidden.index)}
        start, imputed = time.process_time(), impute_block(given, "drugs")
        seconds = time.process_time() - start
        print(f"mask {seed}: stated mean R² {imputed.r_squared.mean():.3f}, {seconds:.1f} s")
        found = {"sparsomics": imputed.values}
        if arguments.mofa:
            found["MOFA+"] = mofa(arguments.mofa, given, MOFA_FACTORS["cll"])[2]["drugs"]
        for method, values in found.items():
            left, total = (
                ((hidden - guess) ** 2).sum() for guess in (values.loc[hidden.index], given["drugs"].mean())
            )
            pooled, by_feature = 1 - left.sum() / total.sum(), 1 - (left / total).mean()
            print(f"  {method}: R² {pooled:.3f}, and {by_feature:.3f} on average by feature")


def is_right(scores, homes, factors, true_homes):
    """As many patterns as factors, and each has the blocks of the factor that it matches."""
    if len(homes) != len(true_homes):
        return False
    likeness = scores.apply(factors.corrwith).abs().fillna(0)
    return [homes[k] for k in optimize.linear_sum_assignment(likeness, maximize=True)[1]] == true_homes


def planted_cohorts(arguments):
    rows = []
    for seed in range(arguments.cohorts):
        blocks, *truth = planted(seed)
        scores, homes, seconds = catalogue(blocks)
        rows.append({"sparsomics": is_right(scores, homes, *truth), "sparsomics, s": seconds})
        if arguments.mofa:
            scores, shares, _, rows[-1]["MOFA+, s"] = mofa(arguments.mofa, blocks, MOFA_FACTORS["planted"])
            for threshold in MOFA_THRESHOLDS:
                active = (shares >= threshold).loc[:, lambda table: table.any()]
                homes = [tuple(active.index[column]) for _, column in active.items()]
                rows[-1][f"MOFA+ at {threshold:.0%}"] = is_right(scores[active.columns], homes, *truth)
        print(seed, rows[-1], flush=True)
    print(pd.DataFrame(rows).mean().round(3).to_string())


if __name__ == "__main__":
    parts = {"cll": cll, "imputation": imputation, "planted": planted_cohorts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--mofa")
    parser.add_argument("--cohorts", type=int, default=40)
    arguments = parser.parse_intermixed_args()
    with threadpool_limits(1):
        for part in arguments.parts:
            parts[part](arguments)
