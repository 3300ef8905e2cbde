"""Regress any outcome on a few terms: least squares, multinomial logistic regression or Cox's model."""

from typing import NamedTuple

import numpy as np

from sparsomics.outcomes.protocol import Outcome

_MOST_STEPS = 50
_SETTLED_DEVIANCE = 1e-6


class Regression(NamedTuple):
    coefficients: np.ndarray  # (terms,)
    deviance: float
    information: np.ndarray  # (terms, terms), with the prior

    @property
    def standard_errors(self) -> np.ndarray:
        return np.sqrt(np.linalg.inv(self.information).diagonal())


def regress(
    outcome: Outcome, terms: np.ndarray, precisions: np.ndarray, start: np.ndarray | None = None
) -> Regression:
    """Newton's method on `terms` (terms, samples, outputs), under normal priors around zero."""
    flat, prior = terms.reshape(len(terms), -1), np.diag(precisions)
    best = proposal = np.zeros(len(terms)) if start is None else start
    least = np.inf
    for _ in range(_MOST_STEPS):
        likelihood = outcome.likelihood((proposal @ flat).reshape(terms.shape[1:]), terms)
        if (penalised := likelihood.deviance + precisions @ proposal**2) > least:
            proposal = (best + proposal) / 2
            continue
        best, least = proposal, penalised
        found = Regression(best, likelihood.deviance, likelihood.information + prior)
        score = likelihood.score - precisions * best
        step = np.linalg.solve(found.information, score)
        if step @ score < _SETTLED_DEVIANCE:
            break
        proposal = best + step
    return found


def by_output(columns: np.ndarray, n_outputs: int) -> np.ndarray:
    """Terms that give each of `columns` (samples, columns) a coefficient of its own for each output."""
    return np.einsum("ij,oc->joic", columns, np.eye(n_outputs)).reshape(-1, len(columns), n_outputs)


def standardised(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """By the `rows`' means and standard deviations. A column that is constant in them becomes zero."""
    spread = columns[rows].std(axis=0)
    return (columns - columns[rows].mean(axis=0)) / np.where(
        np.ptp(columns[rows], axis=0) > 0, spread, np.inf
    )
