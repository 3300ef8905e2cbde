"""Print the recovery tables of a finished `snakemake battery`.

python benchmarks/battery_tables.py results/battery
"""

import sys
from functools import reduce
from pathlib import Path

import pandas as pd

SIZES = ("60x6", "500x20", "2000x50")
RUN = ["size", "case", "method", "oblique"]
MISSES = {"converged elsewhere": "elsewhere", "not converged": "not converged", "collapsed": "collapsed"}


def read(folder, name):
    return pd.concat(pd.read_csv(folder / size / f"{name}.tsv", sep="\t").assign(size=size) for size in SIZES)


def read_runs(folder):
    """The four kinds of result side by side. Oblimin at γ = 0 is left out, as it repeats quartimin."""
    tables = [read(folder, name) for name in ("recovery", "simplicity", "conditioning", "optimisation")]
    runs = reduce(lambda left, right: left.merge(right, how="left", on=RUN), tables)
    return runs.query("method not in ('oblimin', 'unrotated')").drop_duplicates(RUN[:3], keep="last")


def by_size(runs, case, column, form):
    """For each method, a figure at each size."""
    rows = runs[runs["case"] == case].dropna(subset=column)
    cells = rows[column].map(form.format).mask(rows["outcome"] == "collapsed", "c")
    return cells.groupby(rows["method"], sort=False).agg(" / ".join)


def ladder_cell(run):
    if run.method == "truth":
        return f"({run.condition_number:.3g})"
    cell = f"{run.congruence:.4f} ({run.condition_number:.3g})"
    return cell if run.outcome == "recovered" else f"**{MISSES[run.outcome]}** {cell}"


def show(title, columns):
    order = next(iter(columns.values())).index
    table = pd.DataFrame(columns).reindex(order).fillna("").reset_index()
    print(f"\n{title}\n")
    for row in [table.columns.str.replace("_", " "), ["---"] * table.shape[1], *table.to_numpy()]:
        print(f"| {' | '.join(map(str, row))} |")


def main(folder):
    runs = read_runs(folder)
    methods = runs.query("method != 'truth'")
    show(
        "B0 to B2",
        {
            "B0 largest RMSE": methods.query("case == 'B0'")
            .groupby("method", sort=False)["rmse"]
            .max()
            .map("{:.0e}".format),
            "B1 congruence": by_size(methods, "B1", "congruence", "{:.4f}"),
            "B2 cross-loadings kept": by_size(methods, "B2", "cross_loading_kept", "{:.2f}"),
            "B2 RMSE": by_size(methods, "B2", "rmse", "{:.4f}"),
        },
    )
    show(
        "B3 and B5",
        {
            "B3 Hofmann": by_size(runs, "B3", "hofmann", "{:.1f}"),
            "B3 Gini": by_size(runs, "B3", "gini", "{:.2f}"),
            "B3 mean congruence": by_size(runs, "B3", "mean_congruence", "{:.2f}"),
            "B5 equally good families": by_size(runs, "B5", "equally_good_families", "{:.0f}"),
        },
    )
    ladder = runs[runs["case"].str.startswith("B4")].set_index(["size", "method"], drop=False)
    show("B4", {case: rows.apply(ladder_cell, axis=1) for case, rows in ladder.groupby("case", sort=False)})

    starts = read(folder, "starts").query("method == 'quartimin' and case.str.startswith('B4')")
    starts = starts.query("kind != 'whitened'").assign(recovered=lambda rows: rows["outcome"] == "recovered")
    show(
        "B4: starts of quartimin, other than the whitened one, that recover the truth",
        {
            case: rows.groupby("size", sort=False)["recovered"].agg(
                lambda hits: f"{hits.sum()} of {len(hits)}"
            )
            for case, rows in starts.groupby("case", sort=False)
        },
    )
    sampled = methods.loc[methods["case"].str.startswith("B6"), "case"].unique()
    show("B6 RMSE", {case: by_size(methods, case, "rmse", "{:.3f}") for case in sampled})
    forms = {
        "precision": "{:.2f}",
        "recall": "{:.2f}",
        "correlation_error": "{:.2f}",
        "iterations": "{:.0f}",
        "cpu_seconds": "{:.2f}",
    }
    show(
        "B6 at 500 samples",
        {column: by_size(methods, "B6-500", column, form) for column, form in forms.items()},
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
