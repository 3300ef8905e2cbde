"""Stability under resampling, over complementary half-samples.

Two selectors run on every half. The tuned one, matched to the reported fit, describes how often each feature
returns. A bound on false selections needs one that was fixed in advance, so the second keeps a count that
depends on the block's width alone and is never matched: its selection is the union of its leading components,
which share that count.
"""

from dataclasses import replace
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sparsomics.fitting.final import FinalFit
from sparsomics.fitting.study import Refits, Study
from sparsomics.solvers.agreement import match_scores, score_similarity
from sparsomics.solvers.alignment import subspace_agreement
from sparsomics.solvers.alternating.sweep import CONVERGED
from sparsomics.validation.false_selections import frequency_threshold, selector_size
from sparsomics.validation.span import span_agreement

# A feature that is stable in some component is credited to those in which it returns at least this often.
_BELONGS = 0.5
# Its weight must also be among that component's largest: this many times the fixed selector's count.
_LEADING = 2


class Halves(NamedTuple):
    """Some pairs of half-samples. Weights are, for each component, (halves, the features of all blocks)."""

    matched: list[sparse.csr_array]
    fixed: list[sparse.csr_array]
    score_agreement: np.ndarray  # (pairs, components) correlation of the two halves' scores over all samples
    subspace_agreement: np.ndarray  # (pairs, components) between their weights up to each component
    converged: np.ndarray  # (halves, components)
    span_agreement: np.ndarray  # (pairs, components) of each score with all the other half's scores together


class Stability(NamedTuple):
    selected: list[sparse.csr_array]  # for each component (halves, features), true where selected
    frequency: np.ndarray  # (components, features)
    fixed_frequency: np.ndarray  # (features,)
    stable: np.ndarray  # (components, features)
    selector_size: np.ndarray  # (blocks,)
    threshold: np.ndarray  # (blocks,) on `fixed_frequency`
    bound: np.ndarray  # (blocks,) on the expected false selections, over all components together
    nogueira: np.ndarray  # (components, blocks)
    score_agreement: np.ndarray  # (components,)
    subspace_agreement: np.ndarray
    share_converged: np.ndarray
    span_agreement: np.ndarray


def fit_halves(study: Study, fit: FinalFit, pairs: range) -> Halves:
    def refit() -> Halves:
        training = study.design.halves(pairs, study.seed)
        counting = replace(study, method=study.method.counting())
        counts, n_halves = np.tile(_selector(study, fit), (study.n_components, 1)), len(training)
        batches = [
            (study.refit(resamples, fit.values), counting.refit(resamples, counts))
            for resamples in map(study.resample, study.batches(training))
        ]
        tuned, fixed = map(Refits.stacked, zip(*batches, strict=True))

        orders, signs = map(
            np.array, zip(*(match_scores(fit.scores, refitted) for refitted in tuned.scores), strict=True)
        )
        halves = np.arange(n_halves)[:, None]
        scores = tuned.scores[halves, orders] * signs[:, :, None, None]
        stacked = sparse.vstack(tuned.weights, format="csr")
        matched = [stacked[rows] for rows in (orders * n_halves + halves).T]
        agreement = [score_similarity(*scores[half : half + 2]).diagonal() for half in range(0, n_halves, 2)]
        converged = tuned.status[halves, orders] == CONVERGED
        spans = np.array([span_agreement(*scores[half : half + 2]) for half in range(0, n_halves, 2)])
        return Halves(
            matched, fixed.weights, np.array(agreement), _subspaces(study, matched), converged, spans
        )

    return study.store.one(
        ("halves", pairs.start, pairs.stop, study.plan.stability_pairs, fit.flattened), fit.values, refit
    )


def summarise_halves(study: Study, fit: FinalFit, parts: list[Halves], n_holding: int) -> Stability:
    """Only the first `n_holding` components can have stable features."""
    components, n_pairs = range(study.n_components), study.plan.stability_pairs
    selected = [sparse.vstack([part.matched[k] for part in parts], format="csr") != 0 for k in components]
    frequency = np.array([selections.sum(axis=0) for selections in selected]) / (2 * n_pairs)
    fixed = [sparse.vstack([part.fixed[k] for part in parts], format="csr") for k in components]

    stable = (np.concatenate(fit.weights, axis=1) != 0) & (frequency >= _BELONGS)
    fixed_frequency = np.empty(frequency.shape[1])
    size, threshold, bound = np.empty((3, len(study.sources)))
    nogueira = np.empty((study.n_components, len(study.sources)))
    for b, (span, width) in enumerate(zip(study.spans, _candidates(fit), strict=True)):
        # Each component may add one false feature. A narrow block cannot keep to that for many components.
        for covered in range(max(n_holding, 1), 0, -1):
            size[b] = max(1, selector_size(width, n_pairs, covered) // covered)
            union = reduce(add, (_heaviest(by_half[:, span], int(size[b])) for by_half in fixed[:covered]))
            fixed_frequency[span] = union.sum(axis=0) / (2 * n_pairs)
            threshold[b], bound[b] = frequency_threshold(fixed_frequency[span].sum(), width, n_pairs, covered)
            if bound[b] <= covered:
                break
        stable[:, span] &= fixed_frequency[span] >= threshold[b] - 1e-9
        # The selector's components are pooled, so a feature may owe its frequency to another one.
        ranks = np.argsort(np.argsort(-np.abs(fit.weights[b]).round(9), axis=1, kind="stable"), axis=1)
        stable[:, span] &= ranks < _LEADING * size[b]
        stable[min(covered, n_holding) :, span] = False
        nogueira[:, b] = [nogueira_index(shares[span], 2 * n_pairs, width) for shares in frequency]
    means = (
        np.concatenate([getattr(part, name) for part in parts]).mean(axis=0)
        for name in ("score_agreement", "subspace_agreement", "converged", "span_agreement")
    )
    return Stability(selected, frequency, fixed_frequency, stable, size, threshold, bound, nogueira, *means)


def nogueira_index(frequency: np.ndarray, n_fits: int, n_features: int) -> float:
    """1 if every fit selects the same features, about 0 for random sets; NaN if all or none are selected."""
    share = frequency.sum() / n_features
    if not 0 < share < 1 - 1e-9:
        return np.nan
    variance = n_fits / (n_fits - 1) * np.sum(frequency * (1 - frequency)) / n_features
    return float(1 - variance / (share * (1 - share)))


def _heaviest(weights: sparse.csr_array, count: int) -> sparse.csr_array:
    """Marks the `count` largest weights of each row."""
    cells = weights.tocoo()
    order = np.lexsort((cells.col, -np.abs(cells.data), cells.row))
    kept = order[np.arange(len(order)) - weights.indptr[cells.row[order]] < count]
    return sparse.csr_array((np.ones(len(kept), bool), (cells.row[kept], cells.col[kept])), weights.shape)


def _selector(study: Study, fit: FinalFit) -> np.ndarray:
    sizes = np.array(
        [selector_size(width, study.plan.stability_pairs) for width in _candidates(fit)], np.float64
    )
    sizes[study.n_measured :] = np.nan  # an outcome keeps all its classes
    return sizes


def _candidates(fit: FinalFit) -> list[int]:
    """The features of each block that pass the filters, which look at no other block."""
    return [max(1, int(np.count_nonzero(standardiser.factor))) for standardiser in fit.standardisers]


def _subspaces(study: Study, matched: list[sparse.csr_array]) -> np.ndarray:
    used = np.unique(np.concatenate([by_half.indices for by_half in matched]))
    weights = np.stack([by_half[:, used].toarray() for by_half in matched], axis=1)
    blocks = [
        block for block in np.split(weights, np.searchsorted(used, study.edges[1:-1]), axis=2) if block.size
    ]
    agreement = np.zeros((len(weights) // 2, study.n_components))
    for pair, k in np.ndindex(agreement.shape):
        agreement[pair, k] = sum(
            subspace_agreement(*block[2 * pair : 2 * pair + 2, : k + 1]) for block in blocks
        )
    return agreement / len(study.sources)
