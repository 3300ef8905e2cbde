"""Impute a block for the samples that lack it, from their other blocks. No analysis reads the result."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sparsomics import defaults
from sparsomics.cohort.prepared import PreparedBlock, all_samples
from sparsomics.design.samples import make_design
from sparsomics.errors import InputError
from sparsomics.io.problems import some
from sparsomics.patterns.ridge import Predictors, dense_rows

# The regression costs the cube of this.
_MOST_LEARNT_FROM = 1000
_MOST_CELLS = 20_000_000


class Imputation(NamedTuple):
    values: pd.DataFrame  # the samples that lack the block × its features
    r_squared: pd.Series  # by feature, on held-out samples that are given the same blocks as those
    samples: pd.DataFrame  # for each of those: `from_blocks`, and the mean `r_squared` that they give


def impute_block(
    blocks: Any, name: str, *, groups: Any = None, random_state: int = defaults.SEED
) -> Imputation:
    """Predict a block for the samples that lack it, and measure how far each feature can be trusted.

    Parameters
    ----------
    blocks : mapping of names to DataFrames, AnnData or arrays; or a MuData
        A sample lacks a block if it has no row in it, or a row of NaN.
    name : str
        The block to impute.
    groups : Series or array, optional
        The subject of each sample, so that its samples are held out together.
    random_state : int
        Decides the folds.

    Returns
    -------
    Imputation
        `values`; each feature's held-out `r_squared`, where 0 is no better than its mean; and `samples`.

    Examples
    --------
    >>> imputed = impute_block({"rna": rna, "drugs": drugs}, "drugs")  # doctest: +SKIP
    >>> imputed.values.loc[:, imputed.r_squared > 0.3]  # doctest: +SKIP
    """
    from sparsomics.models.inputs import read_collection  # scikit-learn is slow to import
    from sparsomics.models.matching import prepared
    from sparsomics.models.rows import Rows

    given = read_collection(blocks)
    rows = Rows(given.blocks.values(), given.listed)
    subjects = None if groups is None else rows.column(groups, rows.every, "groups").set_axis(rows.every)
    matrices = [prepared(*named, keys) for named, keys in zip(given.blocks.items(), rows.keys, strict=True)]
    return impute(matrices, name, subjects, random_state)


def impute(blocks: Sequence[PreparedBlock], name: str, subjects: pd.Series | None, seed: int) -> Imputation:
    """Each combination of blocks that such samples have gets its own regression."""
    others = {block.name: block for block in blocks}
    if (target := others.pop(name, None)) is None or not others:
        names = some([block.name for block in blocks], 12)
        raise InputError(f"To impute {name!r}, give that block and at least one more. There are {names}.")
    ids, places = all_samples(blocks)
    samples = pd.Index(ids, name="sample")
    rows = {block.name: row for block, row in zip(blocks, places, strict=True)}
    has = pd.DataFrame({other: rows[other] >= 0 for other in others})
    known = np.flatnonzero((rows[name] >= 0) & has.any(axis=1))
    known = np.sort(np.random.default_rng(seed).permutation(known)[:_MOST_LEARNT_FROM])
    lacking = np.flatnonzero((rows[name] < 0) & has.any(axis=1))
    units = (samples[known] if subjects is None else subjects[samples[known]]).to_numpy()
    if len(set(units)) < defaults.MIN_UNITS:
        raise InputError(
            f"To impute {name}, {defaults.MIN_UNITS} independent samples must have it and another block."
        )
    if max(len(lacking), len(known)) * len(target.features) > _MOST_CELLS:
        raise InputError(f"Imputing {name} takes over {_MOST_CELLS:,} values. Give fewer of its features.")
    observed = dense_rows(target, rows[name][known])

    # With nothing to impute, the result still says how well all the other blocks predict this one.
    combinations = [tuple(has.columns[row]) for row in has.to_numpy()[lacking]]
    counts = pd.Series(combinations or [tuple(others)]).value_counts()
    folds = make_design(len(known), units).folds(np.ones(len(known), bool), defaults.OUTER_FOLDS, 1, [seed])
    judges = {given: _judges(has.iloc[known][list(given)]) for given in counts.index}
    errors = {given: np.zeros((2, observed.shape[1])) for given in counts.index}
    for training, held_out in zip(*folds, strict=True):
        predictors = Predictors(others, rows, known[training], observed[training])
        for given in counts.index:
            tested = held_out & judges[given]
            predictions = predictors.predict(given, known[tested]), predictors.means
            errors[given] += [np.nansum((observed[tested] - part) ** 2, axis=0) for part in predictions]
    r_squared = pd.DataFrame(
        [1 - left / np.where(total > 0, total, np.nan) for left, total in errors.values()],
        columns=target.features,
    )

    predictors, values = (
        Predictors(others, rows, known, observed),
        np.empty((len(lacking), observed.shape[1])),
    )
    which = np.array([list(errors).index(given) for given in combinations], int)
    for index, given in enumerate(errors):
        values[which == index] = predictors.predict(given, lacking[which == index])
    about = {
        "from_blocks": [", ".join(given) for given in combinations],
        "r_squared": r_squared.mean(axis=1).to_numpy()[which],
    }
    return Imputation(
        pd.DataFrame(values, samples[lacking], target.features),
        (counts.to_numpy() @ r_squared / counts.sum()).rename("r_squared"),
        pd.DataFrame(about, samples[lacking]),
    )


def imputation_tables(imputations: Mapping[str, Imputation]) -> dict[str, pd.DataFrame]:
    """The tables of results/imputed/."""
    parts = {
        "values": [
            one.values.rename_axis(columns="feature").stack().rename("value") for one in imputations.values()
        ],
        "quality": [one.r_squared.rename_axis("feature") for one in imputations.values()],
        "samples": [one.samples for one in imputations.values()],
    }
    return {
        name: pd.concat(part, keys=imputations, names=["block"]).reset_index() for name, part in parts.items()
    }


def _judges(has: pd.DataFrame) -> np.ndarray:
    """The samples with all these blocks. If those are few, all are tested, which understates the accuracy."""
    complete = has.all(axis=1).to_numpy()
    return complete if complete.sum() >= defaults.MIN_UNITS else np.ones_like(complete)
