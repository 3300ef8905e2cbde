"""Choose the penalties by repeated cross-validation, a component at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sparsomics.fitting import grid
from sparsomics.fitting.progress import with_progress
from sparsomics.fitting.study import Study
from sparsomics.model_selection.counts import count_features
from sparsomics.model_selection.module_size import module_size, worth
from sparsomics.solvers.agreement import centred, cosines, linked_mean
from sparsomics.solvers.alternating.fits import Fits
from sparsomics.solvers.alternating.state import THOROUGH_EFFORT, DeflationState
from sparsomics.solvers.alternating.sweep import CONVERGED, EMPTY
from sparsomics.solvers.operators.block import spans
from sparsomics.solvers.operators.explicit import squares_by_sample

_FEWEST_UNITS = 5


class GridPointResult(NamedTuple):
    """One grid point of one component, on every fold."""

    point: np.ndarray  # (blocks,)
    score: np.ndarray  # (folds,) held-out correlation; for sparse PCA, held-out share of the variance
    status: np.ndarray
    weights: sparse.csr_array  # (folds, features)
    n_selected: np.ndarray  # (blocks,) mean over the folds
    by_block: np.ndarray  # (folds, blocks) the score over each block's own links

    @classmethod
    def stacked(cls, batches: Sequence["GridPointResult"]) -> "GridPointResult":
        """From equal batches of the folds."""
        point, score, status, weights, n_selected, by_block = zip(*batches, strict=True)
        return cls(
            point[0],
            np.concatenate(score),
            np.concatenate(status),
            sparse.vstack(weights, format="csr"),
            np.mean(n_selected, axis=0),
            np.concatenate(by_block),
        )

    @property
    def standard_error(self) -> float:
        return float(self.score.std(ddof=1) / np.sqrt(len(self.score)))


class Tuning(NamedTuple):
    values: np.ndarray  # (components, blocks); NaN leaves a block unpenalised
    trials: list[list[GridPointResult]]  # for each component; empty if the cohort is too small to split

    def records(self, penalty: str, blocks: Sequence[str]) -> list[dict[str, Any]]:
        """A row for each grid point tried."""
        return [
            {
                "component": k + 1,
                **{f"{penalty}_{block}": value for block, value in zip(blocks, trial.point, strict=False)},
                **{
                    f"n_selected_{block}": size for block, size in zip(blocks, trial.n_selected, strict=False)
                },
                "score": trial.score.mean(),
                "standard_error": trial.standard_error,
                "share_empty": (trial.status == EMPTY).mean(),
                "share_converged": (trial.status == CONVERGED).mean(),
                "chosen": np.array_equal(trial.point, self.values[k], equal_nan=True),
            }
            for k, trials in enumerate(self.trials)
            for trial in sorted(trials, key=lambda trial: np.nan_to_num(trial.point, nan=np.inf).tolist())
        ]


def tune(study: Study, rows: np.ndarray | None = None, label: int = 0) -> Tuning:
    """Tune on `rows` (a mask; all by default). `label` tells apart the folds of different sets of rows."""
    rows = study.all_rows if rows is None else rows
    components = range(study.n_components)
    if len(np.unique(study.design.units[rows])) < _FEWEST_UNITS:
        middle = [grid.search(study, k, lambda points: len(points) // 2) for k in components]
        return Tuning(np.array(middle), [[] for _ in components])

    masks, held_out = study.tuning_folds(rows, label)
    folds = [_Folds.of(study, *batch) for batch in zip(*map(study.batches, (masks, held_out)), strict=True)]
    whole = study.chain(rows, THOROUGH_EFFORT) if grid.automatic_blocks(study) else None
    values, trials = np.empty((study.n_components, len(study.sources))), []
    for k in with_progress(components, "components tuned"):
        judge = _GridSearch(study, folds, rows, values[:k])
        values[k] = grid.search(study, k, judge.choose)
        if whole is not None:
            if study.is_pca:
                values[k] = module_size(study, whole, values[k])
            else:
                # A count far below the sparsest that predicted well has lost part of the pattern.
                values[k] = count_features(study, whole, judge.best.point, np.ceil(values[k] / 3))
            fits = whole.fit(values[k])
            whole = whole.without(fits.weights, fits.scores)
        weights = judge.trials(values[k : k + 1])[0].weights
        batches = spans(len(masks), len(masks) // len(folds))
        folds = [own.without(study, weights[batch]) for own, batch in zip(folds, batches, strict=True)]
        trials.append(list(judge.seen.values()))
    return Tuning(values, trials)


class _Folds(NamedTuple):
    """A batch of folds."""

    chain: DeflationState
    held_out: np.ndarray  # (folds, samples)
    squares: np.ndarray  # (folds,) for sparse PCA, of the undeflated block on the held-out rows

    @classmethod
    def of(cls, study: Study, training: np.ndarray, held_out: np.ndarray) -> "_Folds":
        chain = study.chain(training)
        resamples = chain.current
        held_out = held_out & resamples.adjustment.estimable
        lone = (resamples.take(index) for index in resamples.each[:, None] if study.is_pca)
        squares = [squares_by_sample(own) @ mask for own, mask in zip(lone, held_out, strict=False)]
        return cls(chain, held_out, np.array(squares))

    def without(self, study: Study, joined: sparse.csr_array) -> "_Folds":
        weights = study.parted(self.chain.current, joined)
        return self._replace(chain=self.chain.without(weights, self.chain.current.scores(weights)))

    def fit(self, study: Study, points: np.ndarray) -> Iterator[GridPointResult]:
        for point, fits in zip(points, self.chain.fit_grid(points), strict=True):
            weights = study.joined(self.chain.current, fits.weights)
            n_selected = np.array([np.count_nonzero(own != 0) / len(own) for own in fits.weights])
            score, by_block = self._held_out_scores(study, fits)
            yield GridPointResult(point.copy(), score, fits.status.copy(), weights, n_selected, by_block)

    def _held_out_scores(self, study: Study, fits: Fits) -> tuple[np.ndarray, np.ndarray]:
        scores, links = fits.scores[:, :, : study.n_samples], study.tested_links
        if study.is_pca:
            share = np.vecdot(scores[:, 0] ** 2, self.held_out) / np.maximum(self.squares, 1e-300)
            return share, share[:, None]
        seen = centred(scores, self.chain.current.training[:, None]) * self.held_out[:, None]
        by_pair = cosines(seen)
        return linked_mean(by_pair, links), np.vecdot(by_pair, links) / links.sum(axis=1)


@dataclass
class _GridSearch:
    """Scores the grid points of one component, and remembers them."""

    study: Study
    folds: list[_Folds]
    rows: np.ndarray
    earlier: np.ndarray
    seen: dict[bytes, GridPointResult] = field(default_factory=dict)
    best: GridPointResult = field(init=False)

    def choose(self, points: np.ndarray) -> int:
        """The sparsest point that is about as good as the best. One that emptied a fold comes last."""
        trials = self.trials(points)
        # While one of many blocks is searched, the links between the others would drown its effect.
        if len(varying := [b for b, own in enumerate(points.T) if len(np.unique(own)) > 1]) == 1:
            trials = [trial._replace(score=trial.by_block[:, varying[0]]) for trial in trials]
        emptied = np.array([(trial.status == EMPTY).mean() for trial in trials])
        means = np.array([trial.score.mean() for trial in trials])
        if self.study.is_pca:
            width = self.folds[0].chain.current.blocks[0].n_kept.mean()
            means = worth(means, np.array([trial.n_selected[0] for trial in trials]), width)
        means[emptied > emptied.min()] = -np.inf
        self.best = trials[means.argmax()]
        enough = means.max() - (0 if self.study.is_pca else self.best.standard_error)
        sizes = np.array([np.log1p(trial.n_selected).sum() for trial in trials])
        return int(np.lexsort((-means, np.where(means >= enough, sizes, np.inf)))[0])

    def trials(self, points: np.ndarray) -> list[GridPointResult]:
        new = points[[point.tobytes() not in self.seen for point in points]]
        training = np.vstack([own.chain.current.training for own in self.folds])
        key = ("tuning", self.rows, training, self.earlier)
        for trial in self.study.store.each(key, new, self._fit) if len(new) else []:
            self.seen[trial.point.tobytes()] = trial
        return [self.seen[point.tobytes()] for point in points]

    def _fit(self, points: np.ndarray) -> list[GridPointResult]:
        batches = [list(own.fit(self.study, points)) for own in self.folds]
        return [GridPointResult.stacked(trials) for trials in zip(*batches, strict=True)]
