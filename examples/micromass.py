"""Do components learnt from pure bacterial cultures follow two-species mixtures of unseen strains?

    python examples/micromass.py FOLDER [--figure micromass.png]

FOLDER holds pure.tsv.gz, mixed.tsv.gz, samples_pure.tsv and samples_mixed.tsv, from the MicroMass study:
Mahé et al. (2014), Bioinformatics 30, 1280-1286; doi:10.24432/C5T61S. docs/rotation.md reads the results.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sparsomics

COMPONENTS = 20  # the number of species, which need not be the number of dimensions
FEWEST_SPECTRA = 5  # that must show a peak for its bin to be used
KEEP = 30
DIFFICULTY = (
    dict.fromkeys("ABCD", "same genus")
    | dict.fromkeys("EF", "same Gram type")
    | dict.fromkeys("GHIJ", "different Gram type")
)


def read(folder, name):
    """The spectra, as square roots of relative intensities, and their sample sheet."""
    spectra = pd.read_csv(folder / f"{name}.tsv.gz", sep="\t", index_col=0)
    sheet = pd.read_csv(folder / f"samples_{name}.tsv", sep="\t", index_col=0).loc[spectra.index]
    return np.sqrt(spectra.div(spectra.sum(axis=1), axis=0)), sheet


def component_scores(pure, mixed):
    """For each method, the scores of the pure spectra that it learns from, and of the mixed ones."""
    pipeline = make_pipeline(StandardScaler(), PCA(COMPONENTS, whiten=True, svd_solver="full")).fit(pure)
    dense = pipeline.transform(pure), pipeline.transform(mixed)
    yield "PCA", dense
    loadings = pipeline[-1].components_.T * np.sqrt(pipeline[-1].explained_variance_)
    for criterion in "varimax", "quartimin", "geomin", "lp":
        rotation = sparsomics.rotate(loadings, criterion)
        yield criterion, [scores @ rotation.transform for scores in dense]
    sparse = sparsomics.SparsePCA(COMPONENTS, keep=KEEP).fit(pure)
    yield "sparse PCA", (sparse.transform(pure), sparse.transform(mixed))


def species_scores(pure_scores, mixed_scores, species):
    """Name each species' own component from the pure cultures: that on which its mean is most extreme.

    Returns the mixtures' standardised scores, their scores on each species' own component (signed so that
    the species is positive), and that component's number and sign.
    """
    scaler = StandardScaler().fit(pure_scores)
    means = pd.DataFrame(scaler.transform(pure_scores)).groupby(species.to_numpy()).mean()
    component_of = {
        name: (number, np.sign(means.at[name, number])) for name, number in means.abs().idxmax(axis=1).items()
    }
    standard = scaler.transform(mixed_scores)
    signed = {name: standard[:, number] * sign for name, (number, sign) in component_of.items()}
    return standard, pd.DataFrame(signed), component_of


def judge(standard, by_species, component_of, sheet):
    """A row for each series: one pair of strains, at nine ratios with two replicates."""
    sheet = sheet.reset_index(drop=True)
    series = sheet.groupby(["Mixture_Label", "Mixture_Id"])
    # Each component's rank correlation with the nominal share, in each series.
    order = {
        key: pd.DataFrame(standard).corrwith(rows["Proportion"], method="spearman") for key, rows in series
    }
    for (label, pair), rows in series:
        share = rows["Proportion"]
        first, second = (by_species.loc[rows.index, rows[f"Species_{side}"].iloc[0]] for side in (1, 2))
        apart = component_of[first.name] != component_of[second.name]
        contrast = first - second
        replicates = (
            pd.DataFrame({"contrast": contrast})
            .join(rows)
            .pivot(index="Ratio", columns="Replicate", values="contrast")
        )
        largest = np.abs(standard[rows.index]).max(axis=1)
        other_pair = order[label, 3 - pair]
        chosen = other_pair.abs().idxmax()
        minority = [
            first[rows["Ratio"] == "1:10"] > first[share == 0].max(),
            second[rows["Ratio"] == "10:1"] > second[share == 1].max(),
        ]
        yield {
            "difficulty": DIFFICULTY[label],
            "apart": apart,
            "endpoints": pd.concat([(first == largest)[share == 1], (second == largest)[share == 0]]).mean(),
            "ordering": contrast.corr(share, method="spearman") if apart else np.nan,
            "replicates": replicates[1].corr(replicates[2]) if apart else np.nan,
            "other strains": order[label, pair][chosen] * np.sign(other_pair[chosen]),
            "minority": pd.concat(minority).mean() if apart else np.nan,
        }


def paths_figure(by_species, sheet):
    figure = Figure(figsize=(12, 5), layout="constrained")
    panels = figure.subplots(2, 5, sharex=True, sharey=True)
    for axes, (label, rows) in zip(panels.flat, sheet.reset_index().groupby("Mixture_Label"), strict=True):
        for side, marker in (1, "o"), (2, "x"):
            scores = by_species.loc[rows.index, rows[f"Species_{side}"].iloc[0]]
            axes.plot(rows["Proportion"], scores, marker, ms=4, label=rows[f"Species_name_{side}"].iloc[0])
        axes.set_title(f"{label}: {DIFFICULTY[label]}", fontsize="medium")
        axes.legend(fontsize="x-small", loc="upper center")
    panels[0, 0].margins(y=0.3)
    figure.supxlabel("Nominal share of the first species")
    figure.supylabel("Score on the species' own quartimin component")
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--figure", type=Path, help="where to draw quartimin's scores along each mixture")
    arguments = parser.parse_args()

    (pure, pure_sheet), (mixed, mixed_sheet) = read(arguments.folder, "pure"), read(arguments.folder, "mixed")
    # Split by strain: no culture of a strain that occurs in any mixture is learnt from.
    training = ~pure_sheet["Strain"].isin([*mixed_sheet["Strain_1"], *mixed_sheet["Strain_2"]])
    bins = (pure[training] > 0).sum() >= FEWEST_SPECTRA
    print(f"Learning from {training.sum()} of {len(pure)} pure spectra, on {bins.sum()} bins.\n")

    results = []
    for method, scores in component_scores(pure.loc[training, bins], mixed.loc[:, bins]):
        standard, by_species, component_of = species_scores(*scores, pure_sheet.loc[training, "Species"])
        results += [
            row | {"method": method} for row in judge(standard, by_species, component_of, mixed_sheet)
        ]
        if method == "quartimin" and arguments.figure:
            paths_figure(by_species, mixed_sheet).savefig(arguments.figure, dpi=90)
    table = pd.DataFrame(results).groupby(["difficulty", "method"], sort=False).mean()
    print(
        table.loc[list(dict.fromkeys(DIFFICULTY.values()))].to_string(
            float_format="{:.2f}".format, na_rep="-"
        )
    )


if __name__ == "__main__":
    main()
