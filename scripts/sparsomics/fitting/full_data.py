"""All the samples of a sparse PCA's block: its preprocessing, and the way from weights to a reported fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparsomics.fitting.final import FinalFit, Starts, all_samples
from sparsomics.fitting.study import Study
from sparsomics.solvers.alignment import leading_signs
from sparsomics.solvers.families import group_starts, is_saturated
from sparsomics.solvers.operators import projector
from sparsomics.solvers.operators.explicit import columns_of
from sparsomics.solvers.operators.resamples import Resamples, resample


class Components(NamedTuple):
    """Finished components, in float64."""

    weights: np.ndarray  # (components, the resample's columns)
    scores: np.ndarray  # (components, samples)
    objective: np.ndarray
    status: np.ndarray
    sweeps: np.ndarray
    starts: list[Starts]


@dataclass(frozen=True)
class FullData:
    study: Study
    resamples: Resamples
    filter_reason: np.ndarray

    @classmethod
    def of(cls, study: Study, *, exact: bool) -> "FullData":
        """In float64 if `exact`, else over the float32 copy that searches share."""
        (source,) = study.sources
        resamples, (filter_reason,) = all_samples(
            study, [source.store(np.float64) if exact else source.single]
        )
        return cls(study, resamples, filter_reason)

    @property
    def columns(self) -> np.ndarray:
        return self.resamples.blocks[0].columns

    @property
    def n_kept(self) -> int:
        return int(self.resamples.blocks[0].n_kept[0])

    def exact_columns(self, groups: list[np.ndarray]) -> Iterator[np.ndarray]:
        """For each group of features that passed the filters, (columns, samples) in float64."""
        columns = np.unique(np.concatenate(groups))
        source = self.study.sources[0].unfiltered()
        block = source.store(np.float64, self.columns[columns])
        few = resample([source], self.resamples.training, self.study.design.covariates, [block])
        held = columns[few.blocks[0].columns]
        for group in groups:
            values = columns_of(few, np.searchsorted(held, group).clip(max=len(held) - 1))
            values[~np.isin(group, held)] = 0
            yield values

    def report(self, values: np.ndarray, found: Components, *, deflated: bool) -> FinalFit:
        """`deflated` says that each score is what the earlier ones leave of the block times its weights."""
        (source,), signs = self.study.sources, leading_signs(found.weights)[:, None]
        weights, scores = np.zeros((len(values), source.n_features)), found.scores * signs
        weights[:, self.columns] = found.weights * signs + 0.0
        standardiser, products, direct = projector.learn_standardiser(
            source, self.filter_reason, self.study.design.covariates, weights, scores
        )
        return FinalFit(
            values,
            [False] * len(values),
            [weights],
            scores[:, None],
            found.objective,
            found.status,
            found.sweeps,
            found.starts,
            [standardiser],
            [products.T[:, :, None]],
            projector.deflation_matrix(
                "score" if deflated else "projection", direct[:, None], scores[:, None]
            ),
            self.resamples.total_variance()[0],
        )


def record_starts(
    kinds: list[str],
    solutions: np.ndarray,
    merit: np.ndarray,
    status: np.ndarray,
    sweeps: np.ndarray,
    best: int,
) -> Starts:
    """`solutions` is (starts, components, features). The objective is the merit, and there is no trace."""
    families = group_starts(solutions, merit) if len(kinds) > 1 else None
    saturated = families is not None and is_saturated(families, merit)
    return Starts(kinds, merit, merit, status, sweeps, np.empty((len(kinds), 0)), best, families, saturated)


def lone_starts(objective: np.ndarray, status: np.ndarray, sweeps: np.ndarray) -> list[Starts]:
    """For components that were each fitted once."""
    rows = zip(objective[:, None], status[:, None], sweeps[:, None], strict=True)
    return [record_starts(["singular vector"], np.empty(0), *row, best=0) for row in rows]
