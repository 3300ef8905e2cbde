"""A finished signature, which predicts an outcome from whichever blocks a sample has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sparsomics.design.samples import level_means
from sparsomics.outcomes.protocol import Outcome


@dataclass(frozen=True)
class Panel:
    """One block's features in the signature, and its opinion as a linear function of them."""

    features: np.ndarray  # indices
    coefficients: np.ndarray  # (outputs, features), for the standardised values
    centre: np.ndarray  # (features,)
    spread: np.ndarray  # (features,) standard deviations
    limit: float | None  # a value counts as at most this many of them from the centre

    def opinion(self, values: np.ndarray) -> np.ndarray:
        """(samples, outputs) from the preprocessed values (its features, samples)."""
        standard = (values.T - self.centre) / self.spread
        return (
            standard if self.limit is None else standard.clip(-self.limit, self.limit)
        ) @ self.coefficients.T

    def take(self, chosen: np.ndarray) -> "Panel":
        features, coefficients = self.features[chosen], self.coefficients[:, chosen]
        return Panel(features, coefficients, self.centre[chosen], self.spread[chosen], self.limit)


@dataclass(frozen=True)
class Weighing:
    """The opinions' weights, for each of some combinations of blocks. The better combinations come first."""

    combinations: np.ndarray  # (combinations, blocks) masks
    weights: np.ndarray  # (combinations, blocks)
    intercepts: np.ndarray  # (combinations, outputs)

    def linear(self, opinions: np.ndarray) -> np.ndarray:
        """From `opinions` (blocks, samples, outputs), which are NaN where a sample lacks the block."""
        usable = ~(np.isnan(opinions[:, :, 0].T) @ self.combinations.T)
        chosen = usable.argmax(axis=1)
        linear = np.einsum("ib,bio->io", self.weights[chosen], np.nan_to_num(opinions))
        return np.where(usable.any(axis=1)[:, None], linear + self.intercepts[chosen], np.nan)


class Predictions(NamedTuple):
    values: np.ndarray  # (models, samples, outputs)
    baseline: np.ndarray  # (samples, outputs) without any block: the prevalence, or what covariates predict

    def take(self, rows: np.ndarray) -> "Predictions":
        return Predictions(self.values[:, rows], self.baseline[rows])

    def anchored(self, outcome: Outcome, within: np.ndarray | None) -> "Predictions":
        """A paired design predicts a number only relative to its subject's own mean."""
        if within is None or not outcome.is_additive:
            return self
        offsets = level_means(outcome.values - self.baseline[:, 0], within)[:, None]
        return Predictions(self.values + offsets, self.baseline + offsets)


@dataclass(frozen=True)
class Predictor:
    """Classes have an output each. A number and survival have one."""

    outcome: Outcome  # without any sample
    panels: Sequence[Panel]
    weighing: Weighing
    baseline: np.ndarray  # (1 + covariates, outputs): the linear predictor without any block

    def predict(self, opinions: np.ndarray, covariates: np.ndarray | None) -> Predictions:
        """From all the `opinions` together and then, if there are several blocks, from each alone."""
        n_blocks = len(self.panels)
        choices = np.vstack(
            [np.ones(n_blocks, bool), *np.eye(n_blocks, dtype=bool)[: n_blocks * (n_blocks > 1)]]
        )
        given = (np.where(blocks[:, None, None], opinions, np.nan) for blocks in choices)
        return self.completed([self.weighing.linear(some) for some in given], covariates)

    def completed(self, linear: Sequence[np.ndarray], covariates: np.ndarray | None) -> Predictions:
        """The predictions that stand for what each of some models adds to the baseline."""
        baseline = with_intercept(len(linear[0]), covariates) @ self.baseline
        values = [self.outcome.predicted(baseline + added) for added in linear]
        return Predictions(np.array(values), self.outcome.predicted(baseline))

    def narrowed(self, kept: Sequence[np.ndarray]) -> "Predictor":
        """For blocks that hold only the `kept` features, which are sorted."""
        pairs = zip(self.panels, kept, strict=True)
        return replace(self, panels=[replace(p, features=np.searchsorted(k, p.features)) for p, k in pairs])


def with_intercept(n_samples: int, covariates: np.ndarray | None) -> np.ndarray:
    return np.column_stack([np.ones(n_samples), *([] if covariates is None else [covariates])])
