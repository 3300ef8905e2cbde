"""Learn a signature: a panel of features for each block, and the weights of the blocks' opinions.

Components list every feature that follows the outcome. A signature needs only the few that predict it
together, so it has weights of its own, and its size is chosen by cross-validation within the training rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sparsomics import defaults
from sparsomics.design.samples import level_means
from sparsomics.design.splits import Folds
from sparsomics.fitting.study import Study
from sparsomics.model_selection.panels import PanelPool, TunedPanel
from sparsomics.model_selection.weighing import Blend, blend, weigh_combinations
from sparsomics.outcomes.predictor import Panel, Predictor, with_intercept
from sparsomics.outcomes.protocol import Outcome
from sparsomics.outcomes.regression import by_output, regress
from sparsomics.solvers.operators.explicit import columns_of
from sparsomics.solvers.operators.preprocessing import learn_adjustment
from sparsomics.solvers.operators.resamples import Resamples

# Cross-validation tells sizes apart only roughly, and its best one is often far too small or large. So the
# deviance is smoothed over the log of the size, and a normal prior on that log is added.
_SMOOTHING = 0.4
_PRIOR_PRECISION = 3


class Target(NamedTuple):
    """The outcome of the training rows as the opinions are fitted to it: a number's standardised residual."""

    outcome: Outcome
    baseline: np.ndarray  # see Predictor
    unit: float
    origin: np.ndarray  # (outputs,) the part of the baseline that a regression of `outcome` finds again

    def added(self, linear: np.ndarray) -> np.ndarray:
        """What a linear predictor of `outcome` adds to the baseline."""
        return (linear - self.origin) * self.unit


class Rung(NamedTuple):
    """The signature with at most some number of features from each block."""

    candidates: Sequence[TunedPanel]
    blend: Blend

    @property
    def panels(self) -> list[Panel]:
        return [candidate.panel for candidate in self.candidates]

    @property
    def n_features(self) -> int:
        return int(np.dot([len(panel.features) for panel in self.panels], self.blend.weights > 0))

    @property
    def held_out(self) -> np.ndarray:
        return np.array([candidate.held_out for candidate in self.candidates])


@dataclass(frozen=True)
class Signatures:
    """Of every size, from one set of training rows."""

    blocks: Sequence[Resamples]  # each as preprocessed on those rows
    folds: Folds  # the inner ones
    pools: Sequence[PanelPool]
    target: Target
    rungs: Sequence[Rung]  # for `panel_sizes`, and then with all features
    chosen: Rung

    @property
    def rows(self) -> np.ndarray:
        return self.blocks[0].training[0]

    def predictor(self) -> Predictor:
        """Its panels number the features of the whole blocks."""
        weighing = weigh_combinations(self.target.outcome, self.chosen.held_out)
        weighing = replace(
            weighing,
            weights=weighing.weights * self.target.unit,
            intercepts=self.target.added(weighing.intercepts),
        )
        panels = [
            replace(panel, features=block.blocks[0].columns[panel.features])
            for panel, block in zip(self.chosen.panels, self.blocks, strict=True)
        ]
        return Predictor(self.target.outcome.take(np.arange(0)), panels, weighing, self.target.baseline)

    def opinions(self, panels: Sequence[Panel]) -> np.ndarray:
        """(blocks, all samples, outputs), NaN where a sample lacks the block."""
        opinions = []
        for panel, block in zip(panels, self.blocks, strict=True):
            values = (
                columns_of(block, panel.features) if len(panel.features) else np.empty((0, block.n_samples))
            )
            opinions.append(np.where(block.present.T, panel.opinion(values), np.nan))
        return np.array(opinions)


def panel_sizes(study: Study) -> list[int]:
    return sorted({*defaults.PANEL_SIZES, *([] if study.panel_size == "auto" else [int(study.panel_size)])})


def learn_signatures(
    study: Study, values: np.ndarray, kept: np.ndarray, rows: np.ndarray, label: int = 0
) -> Signatures:
    """From `rows` alone. Their fit has the penalties `values` and gives weight to the `kept` features.

    If the user set the sparsity, the signature is drawn from those alone.
    """
    assert study.outcome is not None
    # Scaled within each study, the response would weigh a class most where it is rarest.
    unscaled = replace(study, sources=[*study.sources[:-1], replace(study.sources[-1], studies=None)])
    resamples, folds = unscaled.resample(rows), Folds(rows[None], rows[None])
    if len(np.unique(study.design.units[rows])) >= study.plan.folds:
        repeated = study.tuning_folds(rows, label)
        folds = Folds(*(masks[repeated.repeat == 0] for masks in repeated))
    *blocks, last = (replace(resamples, blocks=(block,)) for block in resamples.blocks)
    response = np.zeros((study.n_samples, study.sources[-1].n_features))
    factors = last.blocks[0].operand.factor[0]
    response[:, last.blocks[0].columns] = columns_of(last, slice(None)).T / np.where(factors, factors, 1)

    selected: list[np.ndarray | None] = [None] * len(blocks)
    is_automatic = any(grid is None for grid in study.grid)
    if not is_automatic and not np.isnan(values).all():
        inner = sum(abs(part) for part in study.refit(study.resample(folds.training), values).weights)
        joined = sparse.vstack([inner, sparse.csr_array(kept[None])], format="csr")
        selected = [part != 0 for part in study.parted(resamples, joined)[:-1]]
    pools = [PanelPool.of(block, folds, response, mask) for block, mask in zip(blocks, selected, strict=True)]

    target, sizes = _target(study, rows), panel_sizes(study)
    rungs = [
        Rung(candidates, blend(target.outcome, np.array([candidate.held_out for candidate in candidates])))
        for candidates in zip(*(pool.signatures(sizes) for pool in pools), strict=True)
    ]
    if study.panel_size != "auto":
        chosen = rungs[sizes.index(int(study.panel_size))]
    elif is_automatic:
        deviances = [rung.blend.deviance for rung in rungs]
        chosen = rungs[_best_size(sizes, deviances, study.outcome.usual_panel_size)]
    else:
        chosen = rungs[-1]
    return Signatures(blocks, folds, pools, target, rungs, chosen)


def _best_size(sizes: Sequence[int], deviances: Sequence[float], usual: int) -> int:
    logs = np.log([*sizes, 2 * sizes[-1]])
    kernel = np.exp(-np.square(np.subtract.outer(logs, logs) / _SMOOTHING) / 2)
    prior = _PRIOR_PRECISION * np.square(logs - np.log(usual))
    return int(np.argmin(kernel @ deviances / kernel.sum(axis=1) + prior))


def _target(study: Study, rows: np.ndarray) -> Target:
    assert study.outcome is not None
    outcome, covariates, within = study.outcome, study.design.covariates, study.design.within
    terms, n_outputs = with_intercept(study.n_samples, covariates), len(outcome.labels)
    baseline = np.zeros((terms.shape[1], n_outputs))
    if not outcome.is_additive:
        constant = by_output(terms[rows, :1], n_outputs)
        baseline[0] = regress(outcome.take(rows), constant, np.full(n_outputs, 1e-3)).coefficients
        return Target(outcome.take(rows), baseline, 1.0, baseline[0])
    adjustment = learn_adjustment(rows[None], covariates)
    baseline[:, 0] = adjustment.recipe[0].T @ (adjustment.basis[0][:, rows] @ outcome.values[rows])
    residuals = outcome.values - terms @ baseline[:, 0]
    residuals = (residuals if within is None else residuals - level_means(residuals, within))[rows]
    unit = float(residuals.std()) or 1.0
    return Target(replace(outcome, values=residuals / unit), baseline, unit, np.zeros(1))
