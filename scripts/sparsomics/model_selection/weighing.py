"""Weigh the blocks' opinions by regressing the outcome on their cross-validated values.

A wide block fits its training samples even if it is noise, so only held-out opinions show what it is worth.
The same regression turns the opinions into probabilities or hazards.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from sparsomics import defaults
from sparsomics.outcomes.predictor import Weighing
from sparsomics.outcomes.protocol import Outcome
from sparsomics.outcomes.regression import by_output, regress

# On standardised opinions. It keeps the weights finite where the classes are perfectly separated.
_PRECISION = 0.1
_INTERCEPT_PRECISION = 1e-3
# A block stays beside others if its weight is this many standard errors above zero.
_LEAST_EVIDENCE = 1.0
# The last block keeps some weight, so that the samples are still ranked.
_LEAST_WEIGHT = 1e-3


class Blend(NamedTuple):
    weights: np.ndarray  # (blocks,)
    intercepts: np.ndarray  # (outputs,)
    deviance: float

    def linear(self, opinions: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, np.nan_to_num(opinions), 1) + self.intercepts


def blend(outcome: Outcome, opinions: np.ndarray) -> Blend:
    """From `opinions` (blocks, samples, outputs), where NaN is none. A number must have a variance of 1."""
    opinions, (n_blocks, n_samples, n_outputs) = np.nan_to_num(opinions), opinions.shape
    sizes = np.sqrt(np.square(opinions).mean(axis=(1, 2))) + 1e-12
    terms = np.concatenate([opinions / sizes[:, None, None], by_output(np.ones((n_samples, 1)), n_outputs)])
    precisions = np.repeat([_PRECISION, _INTERCEPT_PRECISION], [n_blocks, n_outputs])
    kept, coefficients = np.ones(len(terms), bool), np.zeros(len(terms))
    while True:
        fit = regress(outcome, terms[kept], precisions[kept], coefficients[kept])
        coefficients[kept], blocks = fit.coefficients, np.flatnonzero(kept[:n_blocks])
        evidence = (fit.coefficients / fit.standard_errors)[: len(blocks)]
        if not len(blocks) or evidence.min() > (_LEAST_EVIDENCE if len(blocks) > 1 else 0):
            break
        dropped = blocks[evidence.argmin()]
        kept[dropped], coefficients[dropped] = False, _LEAST_WEIGHT if len(blocks) == 1 else 0
    weights, intercepts = coefficients[:n_blocks] / sizes, coefficients[n_blocks:]
    if outcome.is_relative:
        intercepts = -np.median(np.tensordot(weights, opinions, 1), axis=0)
    return Blend(weights, intercepts, fit.deviance)


def weigh_combinations(outcome: Outcome, opinions: np.ndarray) -> Weighing:
    """A blend for each block, each pair, all but one, and all: each from the samples that have those."""
    n_blocks, has_opinion, found = len(opinions), ~np.isnan(opinions[:, :, 0]), []
    for count in {1, 2, n_blocks - 1, n_blocks} - {0}:
        for blocks in combinations(range(n_blocks), count):
            mask = np.isin(np.arange(n_blocks), blocks)
            rows = has_opinion[mask].all(axis=0)
            if rows.sum() < min(defaults.MIN_UNITS, has_opinion.any(axis=0).sum()):
                if count > 1:
                    continue
                rows = np.ones_like(rows)
            weights, (some, intercepts, deviance) = (
                np.zeros(n_blocks),
                blend(outcome.take(rows), opinions[mask][:, rows]),
            )
            weights[mask] = some
            found.append(((-count, deviance / rows.sum()), mask, weights, intercepts))
    found.sort(key=lambda entry: entry[0])
    return Weighing(*map(np.array, list(zip(*found, strict=True))[1:]))
