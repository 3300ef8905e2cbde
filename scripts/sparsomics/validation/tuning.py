"""Choose the penalties by repeated cross-validation, a component at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from sparsomics.solvers.chain import THOROUGH_EFFORT, Chain
from sparsomics.solvers.engine import Fits
from sparsomics.solvers.sweep import CONVERGED, EMPTY
from sparsomics.validation import grid, splits
from sparsomics.validation.agreement import centred, cosines, linked_mean
from sparsomics.validation.counts import count_features
from sparsomics.validation.progress import with_progress
from sparsomics.validation.study import Study

# Held-out variance rises with the count without a peak, so sparse PCA stops at this share of the best.
VARIANCE_SHARE = 0.9
_FEWEST_UNITS = 5


class Trial(NamedTuple):
    """One grid point of one component, on every fold."""

    point: np.ndarray  # (blocks,)
    score: np.ndarray  # (folds,) held-out correlation; for sparse PCA, held-out share of the variance
    status: np.ndarray
    weights: sparse.csr_array  # (folds, features)
    n_selected: np.ndarray  # (blocks,) mean over the folds
    by_block: np.ndarray  # (folds, blocks) the score over each block's own links

    @property
    def standard_error(self) -> float:
        return float(self.score.std(ddof=1) / np.sqrt(len(self.score)))


class Tuning(NamedTuple):
    values: np.ndarray  # (components, blocks); NaN leaves a block unpenalised
    trials: list[list[Trial]]  # for each component; empty if the cohort is too small to split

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

    masks = splits.folds(
        study.design, rows, study.plan.folds, study.plan.repeats, [study.seed, splits.TUNING, label]
    )
    folds = study.chain(masks)
    whole = study.chain(rows, THOROUGH_EFFORT) if grid.automatic_blocks(study) and not study.is_pca else None
    values, trials = np.empty((study.n_components, len(study.sources))), []
    for k in with_progress(components, "components tuned"):
        judge = _Judge(study, folds, rows, values[:k])
        values[k] = grid.search(study, k, judge.choose)
        if whole is not None:
            # A count far below the sparsest that predicted well has lost part of the pattern.
            values[k] = count_features(study, whole, judge.best.point, np.ceil(values[k] / 3))
            fits = whole.fit(values[k])
            whole = whole.without(fits.weights, fits.scores)
        weights = study.parted(folds.current, judge.trials(values[k : k + 1])[0].weights)
        folds = folds.without(weights, folds.current.scores(weights))
        trials.append(list(judge.seen.values()))
    return Tuning(values, trials)


@dataclass
class _Judge:
    """Scores the grid points of one component, and remembers them."""

    study: Study
    folds: Chain
    rows: np.ndarray
    earlier: np.ndarray
    seen: dict[bytes, Trial] = field(default_factory=dict)
    best: Trial = field(init=False)

    def choose(self, points: np.ndarray) -> int:
        """The sparsest point that is about as good as the best. One that emptied a fold comes last."""
        trials = self.trials(points)
        # While one of many blocks is searched, the links between the others would drown its effect.
        if len(varying := [b for b, own in enumerate(points.T) if len(np.unique(own)) > 1]) == 1:
            trials = [trial._replace(score=trial.by_block[:, varying[0]]) for trial in trials]
        emptied = np.array([(trial.status == EMPTY).mean() for trial in trials])
        means = np.where(emptied == emptied.min(), [trial.score.mean() for trial in trials], -np.inf)
        self.best = trials[means.argmax()]
        enough = VARIANCE_SHARE * means.max() if self.study.is_pca else means.max() - self.best.standard_error
        sizes = np.array([np.log1p(trial.n_selected).sum() for trial in trials])
        return int(np.lexsort((-means, np.where(means >= enough, sizes, np.inf)))[0])

    def trials(self, points: np.ndarray) -> list[Trial]:
        new = points[[point.tobytes() not in self.seen for point in points]]
        key = ("tuning", self.rows, self.folds.current.training, self.earlier)
        for trial in self.study.store.each(key, new, self._fit) if len(new) else []:
            self.seen[trial.point.tobytes()] = trial
        return [self.seen[point.tobytes()] for point in points]

    def _fit(self, points: np.ndarray) -> list[Trial]:
        trials = []
        for point, fits in zip(points, self.folds.fit_grid(points), strict=True):
            weights = self.study.joined(self.folds.current, fits.weights)
            n_selected = np.array([np.count_nonzero(own != 0) / len(own) for own in fits.weights])
            score, by_block = self._held_out_scores(fits)
            trials.append(Trial(point.copy(), score, fits.status.copy(), weights, n_selected, by_block))
        return trials

    def _held_out_scores(self, fits: Fits) -> tuple[np.ndarray, np.ndarray]:
        resamples, links = self.folds.current, self.study.tested_links
        held_out = self.rows & ~resamples.training & resamples.adjustment.estimable
        scores = fits.scores[:, :, : resamples.n_samples]
        if self.study.is_pca:
            variance = np.vecdot(scores[:, 0] ** 2, held_out) / np.maximum(held_out.sum(axis=1), 1)
            share = variance / np.maximum(resamples.total_variance()[:, 0], 1e-300)
            return share, share[:, None]
        seen = centred(scores, resamples.training[:, None]) * held_out[:, None]
        by_pair = cosines(seen)
        return linked_mean(by_pair, links), np.vecdot(by_pair, links) / links.sum(axis=1)
