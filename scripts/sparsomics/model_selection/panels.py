"""One block's panels of each size, with their opinions of samples that inner folds held out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sparsomics.design.splits import Folds
from sparsomics.outcomes.predictor import Panel
from sparsomics.solvers.operators.explicit import columns_of, strongest
from sparsomics.solvers.operators.resamples import Resamples
from sparsomics.solvers.panels import PanelFits, Regressions

# In standard deviations. One wild value of a nearly constant feature would otherwise decide a prediction.
_LIMIT = 3
# For a few features that complement each other, and for many weak ones that are better averaged.
_RIDGES = (0.15, 1.5)
# A threshold that is high enough to select shrinks too much, so half of it is taken back.
_RELIEF = 0.5
# A larger block is narrowed to the features that correlate most with the outcome, within each fold.
_MOST_CELLS = 2**24
_FEWEST_CANDIDATES = 500


class TunedPanel(NamedTuple):
    panel: Panel  # from all the training rows; its features are columns of the resample
    held_out: np.ndarray  # (training rows, outputs), NaN where no inner fold could give an opinion


@dataclass(frozen=True)
class PanelPool:
    """The features that a panel is drawn from, on the training rows. The last fit has all of those rows."""

    columns: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    values: np.ndarray  # (columns, rows), standardised and limited
    allowed: np.ndarray  # (fits, columns)
    present: np.ndarray  # (rows,)
    folds: Folds
    response: np.ndarray  # (directions, rows), with a mean square of 1
    directions: np.ndarray  # (outputs, directions) turns it back to the outcome's columns, without their unit

    @classmethod
    def of(
        cls, block: Resamples, folds: Folds, response: np.ndarray, selected: np.ndarray | None = None
    ) -> "PanelPool":
        """From a lone resample of a block, its inner `folds` and the centred `response` (samples, outputs).

        `selected` (folds + 1, columns) limits each fit to some features.
        """
        rows, (resampled,) = block.training[0], block.blocks
        turn, lengths, directions = np.linalg.svd(response[rows], full_matrices=False)
        rank = max(np.count_nonzero(lengths > 1e-4 * lengths[0]), 1)
        size = np.linalg.norm(lengths) / np.sqrt(rows.sum()) or 1
        reduced = (turn * lengths / size)[:, :rank].T
        training = np.vstack([folds.training, rows]) & resampled.present
        allowed = np.tile(resampled.squares[0] > 0, (len(training), 1))
        allowed &= True if selected is None else selected
        if allowed.sum(axis=1).max() > (most := max(_MOST_CELLS // len(rows), _FEWEST_CANDIDATES)):
            for fit, seen in enumerate(training):
                targets = np.ascontiguousarray((response - response[seen].mean(axis=0)).T * seen)
                products = resampled.transposed_times(targets, np.zeros(len(targets), np.int64))
                shares = np.square(products).sum(axis=0) / np.where(
                    allowed[fit], resampled.squares[0], np.inf
                )
                allowed[fit] &= np.isin(np.arange(len(shares)), strongest(shares, most))
        # A block without any usable feature keeps one that no fit may use.
        columns = np.flatnonzero(allowed.any(axis=0)) if allowed.any() else np.zeros(1, np.int64)
        values, present = columns_of(block, columns).compress(rows, axis=1), resampled.present[rows]
        centre = values.sum(axis=1) / max(present.sum(), 1)
        values -= centre[:, None]
        values[:, ~present] = 0
        spread = np.sqrt(np.vecdot(values, values) / max(present.sum(), 1))
        spread[spread == 0] = 1
        values /= spread[:, None]
        inner = Folds(training[:, rows], folds.held_out[:, rows] & present)
        values, allowed = values.clip(-_LIMIT, _LIMIT, out=values), allowed[:, columns]
        return cls(columns, centre, spread, values, allowed, present, inner, reduced, directions[:rank].T)

    @classmethod
    def side_by_side(cls, pools: Sequence["PanelPool"], folds: Folds) -> "PanelPool":
        """As one block, in which an absent value is the mean. Columns then count through the `pools`."""
        parts = {
            name: np.concatenate([getattr(pool, name) for pool in pools], axis=int(name == "allowed"))
            for name in ("centre", "spread", "values", "allowed")
        }
        return replace(pools[0], columns=np.arange(len(parts["centre"])), folds=folds, **parts)

    @property
    def width(self) -> int:
        return int(self.allowed[-1].sum())

    def signatures(self, sizes: Sequence[int]) -> list[TunedPanel]:
        """For each of `sizes`, and then for all the features, with the ridge that predicts best."""
        regressions = self._regressions(_RIDGES)
        path = regressions.path([size for size in sizes if size < self.width], relief=_RELIEF)
        found = [self._best(fits) for fits in (*path, regressions.dense())]
        return found + found[-1:] * (len(sizes) + 1 - len(found))

    def elastic_net(self, sizes: Iterable[int]) -> TunedPanel:
        """With equal l1 and ridge penalties, at the point of the path that has the least held-out error."""
        path = self._regressions([1e-3]).path(sorted({min(size, self.width) for size in sizes}), tied=1)
        found = [self._best(fits) for fits in path]
        response = self.response.T @ self.directions.T
        return min(found, key=lambda candidate: np.nansum(np.square(candidate.held_out - response)))

    def _regressions(self, ridges: Sequence[float]) -> Regressions:
        training = self.folds.training[:, None]
        means = np.vecdot(training, self.response) / np.maximum(training.sum(axis=2), 1)
        responses = ((self.response - means[:, :, None]) * training).astype(np.float32)
        seen, responses, allowed = (
            np.concatenate([part] * len(ridges)) for part in (training[:, 0], responses, self.allowed)
        )
        return Regressions(self.values, seen, responses, allowed, np.repeat(ridges, len(training)))

    def _best(self, fits: PanelFits) -> TunedPanel:
        n_fits, times_held_out = len(self.allowed), self.folds.held_out.sum(axis=0)
        predicted = fits.predicted.reshape(-1, n_fits, *self.response.shape)[:, :-1]
        held_out = np.einsum("rfdi,fi->rdi", predicted, self.folds.held_out) / np.maximum(times_held_out, 1)
        lengths = np.sqrt(np.square(held_out).sum(axis=(1, 2))) + 1e-30
        ridge = int(np.argmax((held_out * self.response).sum(axis=(1, 2)) / lengths))
        features, coefficients = (part[n_fits * (ridge + 1) - 1] for part in fits[:2])
        centre, spread = self.centre[features].astype(float), self.spread[features].astype(float)
        panel = Panel(self.columns[features], self.directions @ coefficients, centre, spread, _LIMIT)
        return TunedPanel(panel, np.where(times_held_out > 0, self.directions @ held_out[ridge], np.nan).T)
