"""The folds that tune one component, for several sets of rows at once, and how grid points fare in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sparsomics.design.splits import Folds
from sparsomics.fitting.study import Study
from sparsomics.solvers.agreement import centred, cosines, linked_mean
from sparsomics.solvers.alternating.fits import Fits
from sparsomics.solvers.alternating.state import DeflationState
from sparsomics.solvers.operators.explicit import squares_by_sample


class Candidate(NamedTuple):
    """A way to fit a component in each set of rows."""

    point: np.ndarray  # (sets, blocks)
    flattened: np.ndarray  # (sets,)

    def where(self, sets: np.ndarray, other: "Candidate") -> "Candidate":
        """This one in the `sets` that are true, and the other elsewhere."""
        point = np.where(sets[:, None], self.point, other.point)
        return Candidate(point, np.where(sets, self.flattened, other.flattened))

    def packed(self) -> np.ndarray:
        return np.column_stack([self.point, self.flattened])


class GridPointResult(NamedTuple):
    """One candidate in every fold."""

    candidate: Candidate
    score: np.ndarray  # (folds,) held-out correlation; for sparse PCA, held-out share of the variance
    status: np.ndarray
    n_selected: np.ndarray  # (folds, blocks)
    weights: sparse.csr_array  # (folds, features)


class _Batch(NamedTuple):
    """Folds that are fitted together."""

    state: DeflationState
    held_out: np.ndarray  # (folds, samples)
    squares: np.ndarray  # (folds,) for sparse PCA, of the undeflated block on the held-out rows
    places: np.ndarray  # among all the folds


@dataclass
class TuningFolds:
    study: Study
    folds: Folds
    owner: np.ndarray  # (folds,) the set of rows that each splits
    batches: list[_Batch]
    earlier: tuple[np.ndarray, ...] = ()  # the candidates that have been deflated
    tried: dict[bytes, GridPointResult] = field(default_factory=dict)

    @classmethod
    def of(cls, study: Study, by_set: Sequence[Folds]) -> "TuningFolds":
        folds, batches = Folds(*map(np.concatenate, zip(*by_set, strict=True))), []
        for places in study.batches(np.arange(len(folds.training))):
            state = study.begin_deflation(folds.training[places])
            resamples = state.current
            held_out = folds.held_out[places] & resamples.estimable
            lone = (resamples.take(index) for index in resamples.each[:, None] if study.is_pca)
            squares = [squares_by_sample(fold) @ rows for fold, rows in zip(lone, held_out, strict=False)]
            batches.append(_Batch(state, held_out, np.array(squares), places))
        owner = np.repeat(np.arange(len(by_set)), [len(masks.training) for masks in by_set])
        return cls(study, folds, owner, batches)

    def results(self, candidates: Sequence[Candidate]) -> list[GridPointResult]:
        """Those that were fitted before, in this run or an earlier one, are not fitted again."""
        packed = [candidate.packed() for candidate in candidates]
        new = {row.tobytes(): row for row in packed if row.tobytes() not in self.tried}
        if new:
            key = ("tuning", *self.folds, *self.earlier)
            found = self.study.store.each(key, np.array(list(new.values())), self._fit)
            self.tried.update(zip(new, found, strict=True))
        return [self.tried[row.tobytes()] for row in packed]

    def mean(self, by_fold: np.ndarray) -> np.ndarray:
        """(sets, …) from (folds, …)."""
        members = self.owner == np.arange(self.owner[-1] + 1)[:, None]
        return members / members.sum(axis=1, keepdims=True) @ by_fold

    def without(self, chosen: GridPointResult) -> tuple["TuningFolds", np.ndarray]:
        """The folds for the next component, and this one's scores (folds, blocks, samples)."""
        batches, scores = [], []
        for batch in self.batches:
            weights = self.study.parted(batch.state.current, chosen.weights[batch.places])
            scores.append(batch.state.current.scores(weights))
            batches.append(batch._replace(state=batch.state.without(weights, scores[-1])))
        following = replace(
            self, batches=batches, earlier=(*self.earlier, chosen.candidate.packed()), tried={}
        )
        return following, np.concatenate(scores)[:, :, : self.study.n_samples]

    def _fit(self, packed: np.ndarray) -> list[GridPointResult]:
        points, flattened = packed[:, :, :-1], packed[:, :, -1] > 0
        results = {}
        for search in np.unique(flattened, axis=0):
            alike = np.flatnonzero((flattened == search).all(axis=1))
            by_batch = [list(self._fit_batch(batch, points[alike], search)) for batch in self.batches]
            for index, parts in zip(alike.tolist(), zip(*by_batch, strict=True), strict=True):
                *arrays, weights = zip(*parts, strict=True)
                candidate, joined = Candidate(points[index], search), sparse.vstack(weights, format="csr")
                score, status, n_selected = map(np.concatenate, arrays)
                results[index] = GridPointResult(candidate, score, status, n_selected, joined)
        return [results[index] for index in range(len(packed))]

    def _fit_batch(self, batch: _Batch, points: np.ndarray, flattened: np.ndarray) -> Iterator[tuple]:
        owner = self.owner[batch.places]
        for fits in batch.state.fit_grid(points[:, owner], flattened[owner]):
            n_selected = np.column_stack([(weights != 0).sum(axis=1) for weights in fits.weights])
            weights = self.study.joined(batch.state.current, fits.weights)
            yield self._held_out_score(batch, fits), fits.status.copy(), n_selected, weights

    def _held_out_score(self, batch: _Batch, fits: Fits) -> np.ndarray:
        study, scores = self.study, fits.scores[:, :, : self.study.n_samples]
        if study.is_pca:
            return np.vecdot(scores[:, 0] ** 2, batch.held_out) / np.maximum(batch.squares, 1e-300)
        present = study.present
        unseen = centred(
            scores, batch.state.current.training[:, None] & present, batch.held_out[:, None] & present
        )
        return linked_mean(cosines(unseen, present), study.tested_links)
