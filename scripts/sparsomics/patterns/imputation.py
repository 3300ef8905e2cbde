"""Impute a block for the samples that lack it, from their other blocks. No analysis reads the result."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sparsomics import defaults
from sparsomics.cohort.prepared import PreparedBlock, all_samples
from sparsomics.design.samples import make_design
from sparsomics.errors import InputError
from sparsomics.io.problems import some
from sparsomics.patterns.ridge import Predictors, dense_rows
from sparsomics.results.schema import conform_all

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
    groups : Series, optional
        The subject of each sample, by its name, so that its samples are held out together.
    random_state : int
        Decides the folds.

    Returns
    -------
    Imputation
        `values`; each feature's held-out `r_squared`, where 0 is no better than its mean; and `samples`.

    Examples
    --------
    >>> import numpy as np
    >>> from sparsomics import impute_block, simulate
    >>> rna, drugs = simulate.planted_cohort(60, (40, 20), support=10, strengths=1.5).blocks
    >>> drugs[:10] = np.nan
    >>> imputed = impute_block({"rna": rna, "drugs": drugs}, "drugs")
    >>> imputed.values.loc[:, imputed.r_squared > 0.3].shape
    (10, 10)
    """
    matrices = as_prepared(blocks)
    if groups is not None and not isinstance(groups, pd.Series):
        raise InputError("groups must be a Series that is indexed by sample.")
    return impute(matrices, name, groups, random_state)


def as_prepared(blocks: Any) -> list[PreparedBlock]:
    """From blocks as the estimators take them, or as a run holds them."""
    if isinstance(blocks, Mapping) and all(isinstance(block, PreparedBlock) for block in blocks.values()):
        return list(blocks.values())
    from sparsomics.models.inputs import read_collection  # scikit-learn is slow to import
    from sparsomics.models.matching import prepared
    from sparsomics.models.rows import Rows

    given = read_collection(blocks)
    keys = Rows(given.blocks.values(), given.listed).keys
    return [prepared(*named, rows) for named, rows in zip(given.blocks.items(), keys, strict=True)]


def impute(blocks: Sequence[PreparedBlock], name: str, subjects: pd.Series | None, seed: int) -> Imputation:
    others = [block for block in blocks if block.name != name]
    if len(others) in (0, len(blocks)):
        names = some([block.name for block in blocks], 12)
        raise InputError(f"To impute {name!r}, give that block and at least one more. There are {names}.")
    imputer = Imputer(next(block for block in blocks if block.name == name), others, seed)
    units = imputer.known.to_series() if subjects is None else subjects.reindex(imputer.known)
    if units.isna().any():
        raise InputError(f"groups lacks the sample {units.index[units.isna()][0]!r}. Give it a value.")
    if units.nunique() < defaults.MIN_UNITS:
        raise InputError(
            f"To impute {name}, {defaults.MIN_UNITS} independent samples must have it and another block."
        )
    # With nothing to impute, the result still says how well all the other blocks predict this one.
    counts = Counter(imputer.combinations or [tuple(block.name for block in others)])
    r_squared, values = imputer.r_squared(list(counts), units.to_numpy(), seed), imputer.values()
    means = dict(zip(counts, r_squared.mean(axis=1), strict=True))
    about = [(", ".join(given), means[given]) for given in imputer.combinations]
    return Imputation(
        values,
        (np.array(list(counts.values())) @ r_squared / counts.total()).rename("r_squared"),
        pd.DataFrame(about, values.index, ["from_blocks", "r_squared"]).astype({"r_squared": float}),
    )


class Imputer:
    """Each combination of blocks that the samples without `target` have gets its own regression."""

    def __init__(self, target: PreparedBlock, others: Sequence[PreparedBlock], seed: int) -> None:
        ids, (rows, *places) = all_samples([target, *others])
        self._samples, self._features = pd.Index(ids, name="sample"), target.features
        self._blocks = {block.name: block for block in others}
        self._rows = dict(zip(self._blocks, places, strict=True))
        self._has = pd.DataFrame(self._rows) >= 0
        known = np.flatnonzero((rows >= 0) & self._has.any(axis=1))
        self._known = np.sort(np.random.default_rng(seed).permutation(known)[:_MOST_LEARNT_FROM])
        self._lacking = np.flatnonzero((rows < 0) & self._has.any(axis=1))
        if max(len(self._lacking), len(self._known)) * len(target.features) > _MOST_CELLS:
            raise InputError(
                f"Imputing {target.name} takes over {_MOST_CELLS:,} values. Give fewer features."
            )
        self._observed = dense_rows(target, rows[self._known])
        self.known = self._samples[self._known]
        self.combinations = [
            tuple(compress(self._blocks, has)) for has in self._has.to_numpy()[self._lacking]
        ]

    def values(self) -> pd.DataFrame:
        """The samples that lack the block × its features."""
        predictors = Predictors(self._blocks, self._rows, self._known, self._observed)
        values = np.empty((len(self._lacking), len(self._features)))
        for given in set(self.combinations):
            rows = np.array([combination == given for combination in self.combinations])
            values[rows] = predictors.predict(given, self._lacking[rows])
        return pd.DataFrame(values, self._samples[self._lacking], self._features)

    def r_squared(self, combinations: list[tuple[str, ...]], subjects: np.ndarray, seed: int) -> pd.DataFrame:
        """Combinations × features, on held-out `subjects`, against the mean of training."""
        known, observed = self._known, self._observed
        judges = [_judges(self._has.iloc[known][list(given)]) for given in combinations]
        left, total = np.zeros((2, len(combinations), len(self._features)))
        folds = make_design(len(known), subjects).folds(
            np.ones(len(known), bool), defaults.OUTER_FOLDS, 1, [seed]
        )
        for training, held_out in zip(*folds, strict=True):
            predictors = Predictors(self._blocks, self._rows, known[training], observed[training])
            for index, given in enumerate(combinations):
                tested = held_out & judges[index]
                left[index] += np.nansum(
                    (observed[tested] - predictors.predict(given, known[tested])) ** 2, axis=0
                )
                total[index] += np.nansum((observed[tested] - predictors.means) ** 2, axis=0)
        return pd.DataFrame(1 - left / np.where(total > 0, total, np.nan), columns=self._features)


def imputation_tables(imputations: Mapping[str, Imputation]) -> dict[str, pd.DataFrame]:
    """The tables of results/imputed/."""
    parts = {
        "values": [
            one.values.rename_axis(columns="feature").stack().rename("value") for one in imputations.values()
        ],
        "quality": [one.r_squared.rename_axis("feature") for one in imputations.values()],
        "samples": [one.samples for one in imputations.values()],
    }
    tables = {name: pd.concat(part, keys=imputations, names=["block"]) for name, part in parts.items()}
    return conform_all({name: table.reset_index() for name, table in tables.items()}, "imputed")


def _judges(has: pd.DataFrame) -> np.ndarray:
    """The samples with all these blocks. If those are few, all are tested, which understates the accuracy."""
    complete = has.all(axis=1).to_numpy()
    return complete if complete.sum() >= defaults.MIN_UNITS else np.ones_like(complete)
