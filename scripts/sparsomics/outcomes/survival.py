"""An outcome that is the time to an event, which some samples were not followed long enough to have."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from sparsomics import defaults
from sparsomics.design.events import read_events
from sparsomics.errors import InputError
from sparsomics.outcomes.protocol import Likelihood, Metric, Outcome
from sparsomics.wording import counted

_PAIRS_AT_ONCE = 2**22


@dataclass(frozen=True)
class Survival(Outcome):
    """`values` has two columns: the time, and 1 for an event or 0 for censoring. NaN is unknown.

    `name` is the time's column. A prediction is the log of a hazard ratio.
    """

    event_name: str = "event"

    kind = "survival"
    comparison = "concordance"
    is_relative = True
    learns_response = True
    usual_panel_size = 150  # a censored time says too little to tell which few features matter

    @classmethod
    def read(cls, name: str, times: Any, event_name: str, events: Any) -> Self:
        """From two columns as users write them."""
        try:
            times = np.array(times, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The time {name!r} must hold numbers, such as months since diagnosis: {error}."
            ) from error
        if (wrong := (times < 0) | np.isinf(times)).any():
            raise InputError(
                f"The time {name!r} is negative or infinite for {counted(wrong.sum(), 'sample')}, such as "
                f"{times[wrong][0]:g}. Correct those times, or leave them blank."
            )
        return cls(name, np.column_stack([times, read_events(event_name, events)]), event_name)

    @property
    def times(self) -> np.ndarray:
        return self.values[:, 0]

    @property
    def events(self) -> np.ndarray:
        return self.values[:, 1] == 1

    @property
    def strata(self) -> np.ndarray:
        return self.events.astype(np.int64)

    @property
    def given_columns(self) -> dict[str, np.ndarray]:
        return {self.name: self.values[:, :1], self.event_name: self.values[:, 1:]}

    @property
    def coding(self) -> dict[str, Any]:
        return {"event": self.event_name}

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values).any(axis=1)

    def response(self, training: np.ndarray | None = None) -> np.ndarray:
        """The events less those expected under the Nelson–Aalen hazard: martingale residuals.

        A feature's covariance with them is Cox's score. Unlike deviance residuals, they average zero however
        long a sample was followed, so a block that only predicts censoring does not covary with them.
        """
        seen = self.take(self.known if training is None else training & self.known)
        times, at_risk, events = seen.risk_sets()
        hazard = np.append(0, np.cumsum(events / at_risk))[np.searchsorted(times, self.times, "right")]
        return (self.values[:, 1] - hazard)[:, None]

    def risk_sets(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct times, and at each the samples at risk and their events."""
        times, step, sizes = np.unique(self.times, return_inverse=True, return_counts=True)
        return times, np.cumsum(sizes[::-1])[::-1], np.bincount(step, self.events)

    def check(self, units: np.ndarray | None = None) -> None:
        n_events = len(np.unique((np.arange(len(self.times)) if units is None else units)[self.events]))
        least = 1 if units is None else defaults.MIN_EVENTS
        if n_events < least:
            raise InputError(
                f"{self.event_name!r} has too few events: {n_events}, where it takes {least}. Check that it "
                "marks the event and not the censoring, or choose a commoner event."
            )
        if np.ptp(self.response()) == 0:
            raise InputError(f"{self.name!r} does not tell these samples apart. Choose another outcome.")

    def likelihood(self, linear: np.ndarray, terms: np.ndarray) -> Likelihood:
        """Cox's partial likelihood, with Breslow's rule for ties."""
        order, first_tied, last_tied = self._latest_first
        events, terms, linear = self.events[order], terms[:, order, 0], linear[order, 0] - linear.max()
        hazards = np.exp(np.maximum(linear, -300))
        totals = np.cumsum(hazards)[last_tied]
        means = np.cumsum(terms * hazards, axis=1)[:, last_tied[events]] / totals[events]
        expected = hazards * np.cumsum((events / totals)[::-1])[::-1][first_tied]
        deviance = -2 * (linear - np.log(totals))[events].sum()
        return Likelihood(
            deviance, terms @ (events - expected), (terms * expected) @ terms.T - means @ means.T
        )

    def metrics(self, predicted: np.ndarray, baseline: np.ndarray, counts: np.ndarray) -> Iterator[Metric]:
        """Harrell's concordance: of two samples, that with the earlier event should have the higher risk."""
        risks, events, weights = predicted[:, 0], np.flatnonzero(self.events), counts.astype(np.float32)
        agreeing, comparable = np.zeros((2, len(counts)))
        for first in np.array_split(events, 1 + len(events) * len(risks) // _PAIRS_AT_ONCE):
            gaps = self.times[:, None] - self.times[first]
            outlived = (gaps > 0) | ((gaps == 0) & ~self.events[:, None])
            agrees = outlived * (1 + np.sign(risks[first] - risks[:, None])) / 2
            agreeing += np.vecdot(weights @ agrees.astype(np.float32), counts[:, first])
            comparable += np.vecdot(weights @ outlived.astype(np.float32), counts[:, first])
        yield Metric("concordance", agreeing / comparable, 0.5, trials=self.known)

    def observed(self) -> dict[str, np.ndarray]:
        return {"observed": self.times, "event": self.values[:, 1]}

    def details(self, predicted: np.ndarray) -> dict[str, np.ndarray]:
        """The median training sample has a prediction of zero."""
        groups = np.where(np.isnan(predicted[:, 0]), -1, predicted[:, 0] > 0)
        return {"risk_group": np.array(["low", "high", None], object)[groups]}

    @cached_property
    def _latest_first(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """That order, and in it the first and the last sample with each one's time."""
        order = np.argsort(-self.times, kind="stable")
        keys = -self.times[order]
        return order, np.searchsorted(keys, keys), np.searchsorted(keys, keys, "right") - 1
