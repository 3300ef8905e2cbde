"""An outcome that is one of several classes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from sparsomics import defaults
from sparsomics.errors import InputError
from sparsomics.outcomes.protocol import Likelihood, Metric, Outcome


@dataclass(frozen=True)
class Classes(Outcome):
    """`values` are indices into `classes`, and −1 where unknown."""

    classes: list[str]

    kind = "class"
    comparison = "auc"

    @property
    def labels(self) -> list[str]:
        return self.classes

    @property
    def n_directions(self) -> int:
        return len(self.classes) - 1

    @property
    def strata(self) -> np.ndarray:
        return self.values

    @property
    def coding(self) -> dict[str, Any]:
        return {"classes": self.classes}

    @property
    def known(self) -> np.ndarray:
        return self.values >= 0

    def response(self, training: np.ndarray | None = None) -> np.ndarray:
        return np.eye(len(self.classes))[self.values]

    def check(self, units: np.ndarray | None = None) -> None:
        if len(np.unique(self.values)) < 2:
            raise InputError(
                f"The outcome {self.name!r} has only one class in these samples. Choose another."
            )
        if units is None:
            return
        sizes = [len(np.unique(units[self.values == code])) for code in range(len(self.classes))]
        small = [
            f"{name!r} has {size}"
            for name, size in zip(self.classes, sizes, strict=True)
            if size < defaults.MIN_CLASS_UNITS
        ]
        if small:
            unit = "samples" if len(np.unique(units)) == len(units) else "subjects"
            raise InputError(
                f"A class of {self.name!r} is too small to split into folds, which takes "
                f"{defaults.MIN_CLASS_UNITS} {unit} with every block: {', '.join(small[:5])}. "
                "Merge it with another class, or leave those samples' outcome blank."
            )

    def likelihood(self, linear: np.ndarray, terms: np.ndarray) -> Likelihood:
        chances, flat = self.predicted(linear), terms.reshape(len(terms), -1)
        means = np.einsum("tic,ic->ti", terms, chances)
        deviance = -2 * np.log(chances[np.arange(len(chances)), self.values] + 1e-300).sum()
        information = (flat * chances.ravel()) @ flat.T - means @ means.T
        return Likelihood(deviance, flat @ (self.response() - chances).ravel(), information)

    def predicted(self, linear: np.ndarray) -> np.ndarray:
        return special.softmax(linear, axis=1)

    def metrics(self, predicted: np.ndarray, baseline: np.ndarray, counts: np.ndarray) -> Iterator[Metric]:
        correct, chance = (predicted / baseline).argmax(axis=1) == self.values, 1 / len(self.classes)
        members = {code: self.values == code for code in np.unique(self.values)}
        recalls = [counts @ (correct & rows) / (counts @ rows) for rows in members.values()]
        areas = [_area_under_curve(predicted[:, code], rows, counts) for code, rows in members.items()]
        yield Metric("balanced_accuracy", _mean_of_known(recalls), chance, trials=self.known)
        yield Metric("auc", _mean_of_known(areas), 0.5, trials=self.known)
        # Half the sum over the classes, which for two classes is the usual score of one of them.
        brier, plain = (
            counts @ np.square(p - self.response()).sum(axis=1) / 2 for p in (predicted, baseline)
        )
        yield Metric("brier", brier / counts.sum(axis=1), plain[0] / counts[0].sum())
        for (code, rows), recall, area in zip(members.items(), recalls, areas, strict=True):
            yield Metric("recall", recall, chance, of_class=self.classes[code], trials=rows)
            yield Metric("auc", area, 0.5, of_class=self.classes[code], trials=rows)

    def decide(self, predicted: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        """The class whose probability rose most above its prevalence, which treats all classes alike."""
        return self._named(np.where(np.isnan(predicted[:, 0]), -1, (predicted / baseline).argmax(axis=1)))

    def observed(self) -> dict[str, np.ndarray]:
        return {"observed": self._named(self.values)}

    def details(self, predicted: np.ndarray) -> dict[str, np.ndarray]:
        return {f"probability_{name}": predicted[:, code] for code, name in enumerate(self.classes)}

    def _named(self, codes: np.ndarray) -> np.ndarray:
        return np.array([*self.classes, None], object)[codes]


def _area_under_curve(score: np.ndarray, positive: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The chance that a positive outranks a negative, with ties as half, for each row of `counts`."""
    order = np.flatnonzero(~positive)[np.argsort(score[~positive])]
    running = np.pad(counts[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
    below, up_to = (np.searchsorted(score[order], score[positive], side) for side in ("left", "right"))
    wins = np.vecdot(counts[:, positive], running[:, below] + running[:, up_to]) / 2
    return wins / (counts[:, positive].sum(axis=1) * running[:, -1])


def _mean_of_known(by_class: list[np.ndarray]) -> np.ndarray:
    """A bootstrap sample may lack a class."""
    return np.nansum(by_class, axis=0) / np.isfinite(by_class).sum(axis=0)
