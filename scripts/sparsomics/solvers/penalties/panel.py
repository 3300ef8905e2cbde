"""`shared_features`: all components use one panel of features, which the L21 penalty chooses.

The sparsity acts on the length of each feature's gradient over all components, in an iteration on all of them
at once. The components are then fitted to the panel one after another, with no further threshold.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sparsomics.solvers.operators.resamples import Resamples, rows_of
from sparsomics.solvers.penalties.protocol import Batch, Penalty, best_weights
from sparsomics.solvers.penalties.sparsity import Sparsity
from sparsomics.solvers.penalties.structure import Structure

_DENSE_SWEEPS, _MOST_SWEEPS = 10, 200
_TOLERANCE = 1e-4


@dataclass(frozen=True, kw_only=True, eq=False)
class SharedFeatures(Structure):
    """Its strength is the number of components that the panel is chosen for."""

    name = "shared_features"
    ties_components = True

    panels: Sequence[np.ndarray] = ()  # for each block (resamples, columns), once a component has used them

    def after(self, weights: Sequence[np.ndarray]) -> Self:
        return replace(self, panels=self.panels or [by_resample != 0 for by_resample in weights])

    def prepare(
        self, batches: list[Batch], resamples: Resamples, links: np.ndarray, sparsity: Sparsity
    ) -> list[Batch]:
        if self.panels:
            panels, fits = self.panels, batches[0].resample
        else:
            # Fits that differ only in their start share a panel.
            settings = np.column_stack([batches[0].resample, *(batch.levels for batch in batches)])
            _, first, fits = np.unique(settings, axis=0, return_index=True, return_inverse=True)
            panels = self._search([batch.take(first) for batch in batches], resamples, links, sparsity)
        unpenalised = np.full(len(fits), np.nan)
        return [
            batch._replace(allowed=panel[fits], levels=sparsity.levels(unpenalised, batch.kept.sum(axis=1)))
            for batch, panel in zip(batches, panels, strict=True)
        ]

    def update(self, gradient: np.ndarray, batch: Batch, rest: Sequence[Penalty]) -> np.ndarray:
        return best_weights(rest, gradient, batch)

    def _search(
        self, batches: list[Batch], resamples: Resamples, links: np.ndarray, sparsity: Sparsity
    ) -> list[np.ndarray]:
        n_fits, n_components, n_rows = len(batches[0].resample), int(self.strength), resamples.n_samples
        noise = np.sin(np.arange(1.0, n_components * n_rows + 1) ** 2).reshape(n_components, 1, n_rows)
        scores = np.tile(noise, (n_fits, 1, len(batches), 1))
        shares = [np.zeros(batch.kept.shape) for batch in batches]
        going = np.arange(n_fits)
        for sweep in range(_MOST_SWEEPS):
            change, resample = np.zeros(len(going)), np.repeat(batches[0].resample[going], n_components)
            for b, block in enumerate(resamples.blocks):
                targets = (links[b] @ scores[going]).reshape(-1, n_rows) * rows_of(
                    resamples.row_weights, resample
                )
                weights = block.transposed_times(targets, resample).reshape(len(going), n_components, -1)
                if sweep >= _DENSE_SWEEPS:
                    weights = threshold_features(weights, batches[b].take(going), sparsity)
                weights = _orthonormal(weights)
                share = np.square(weights).sum(axis=1)
                change = np.maximum(change, np.abs(share - shares[b][going]).max(axis=1))
                shares[b][going] = share
                images = block.times(weights.reshape(len(resample), -1), resample)
                scores[going, :, b] = images.reshape(len(going), n_components, n_rows)
            if sweep > _DENSE_SWEEPS and not len(going := going[change > _TOLERANCE]):
                break
        return [share > 0 for share in shares]


def threshold_features(gradients: np.ndarray, batch: Batch, sparsity: Sparsity) -> np.ndarray:
    """The L21 update of `gradients` (fits, components, columns). It keeps or drops a feature in all."""
    lengths = np.linalg.norm(gradients.astype(np.float64), axis=1)
    return gradients * (best_weights([sparsity], lengths, batch) / np.where(lengths > 0, lengths, 1))[:, None]


def _orthonormal(weights: np.ndarray) -> np.ndarray:
    """The nearest orthonormal rows, as many as their rank allows."""
    weights = weights.astype(np.float64)
    values, axes = np.linalg.eigh(weights @ weights.mT)
    inverse_roots = np.where(values > 1e-10 * values[:, -1:], values, np.inf) ** -0.5
    return (axes * inverse_roots[:, None]) @ axes.mT @ weights
