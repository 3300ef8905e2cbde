"""The fit that is reported: all samples, many starts searched in float32, the best finished in float64."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sparsomics import defaults
from sparsomics.errors import InputError
from sparsomics.fitting.study import Study
from sparsomics.solvers.alignment import leading_signs, unit_rows
from sparsomics.solvers.alternating.engine import solve
from sparsomics.solvers.alternating.fits import TRACED_SWEEPS, Fits
from sparsomics.solvers.alternating.singular import Accuracy
from sparsomics.solvers.alternating.state import DeflationState, Effort
from sparsomics.solvers.alternating.sweep import CONVERGED, EMPTY
from sparsomics.solvers.families import Families, group_starts, is_saturated
from sparsomics.solvers.operators import projector
from sparsomics.solvers.operators.block import Block
from sparsomics.solvers.operators.preprocessing import MISSING
from sparsomics.solvers.operators.projector import Standardiser
from sparsomics.solvers.operators.resamples import Resamples, resample
from sparsomics.solvers.pca.variance import reconstructed_variance

# Blocks with fewer cells than this are searched in float64 directly.
_SMALL_CELLS = 400_000
_START_ACCURACY = Accuracy(residual=1e-6, max_steps=80)


class Starts(NamedTuple):
    """Every start of one component, in the order tried."""

    kind: list[str]
    objective: np.ndarray
    merit: np.ndarray  # what ranks them: see Fits.merit
    status: np.ndarray
    sweeps: np.ndarray
    trace: np.ndarray
    best: int
    families: Families | None  # None for a single start
    saturated: bool


@dataclass(frozen=True)
class FinalFit:
    values: np.ndarray  # (components, blocks)
    flattened: list[bool]  # for each component
    weights: list[np.ndarray]  # for each block (components, features), on the deflated block
    scores: np.ndarray  # (components, blocks, samples)
    objective: np.ndarray  # (components,)
    status: np.ndarray
    sweeps: np.ndarray
    starts: list[Starts]
    standardisers: list[Standardiser]
    # For each block (features, components, blocks): its transpose times every score.
    products: list[np.ndarray]
    deflation_matrix: np.ndarray  # see projector.deflation_matrix
    total_variance: np.ndarray  # (blocks,)

    def share_reconstructed(self, block: int) -> np.ndarray:
        """The share of a block's variance that each of its own scores adds to the earlier ones."""
        variance = reconstructed_variance(self.products[block][:, :, block], self.scores[:, block])
        return variance / (self.total_variance[block] or 1)


def fit_final(study: Study, values: np.ndarray, init: Sequence[np.ndarray] | None = None) -> FinalFit:
    """Fit `values` (components, blocks). `init` has starts for each block (leading components, features)."""
    if init is not None:  # the first block is then updated first, so that the others' starts decide
        study = replace(study, method=replace(study.method, reordering=()))
    sources, covariates = study.sources, study.design.covariates
    is_small = study.n_samples * study.edges[-1] <= _SMALL_CELLS or study.method.cca_ridge is not None
    is_small |= study.method.is_structured(values)
    blocks = [source.store(np.float64) if is_small else source.single for source in sources]
    resamples, filter_reasons = all_samples(study, blocks)
    effort = Effort(_START_ACCURACY, study.method.tol, study.method.max_iter)
    state = DeflationState.begin(study.method, resamples, study.seed, effort)

    finished: list[Fits] = []
    starts = []
    for k, point in enumerate(values):
        if finished:
            state = state.without(finished[-1].weights, finished[-1].scores)
        given = (
            None
            if init is None or k >= len(init[0])
            else [
                given_weights[k, block.columns]
                for given_weights, block in zip(init, state.current.blocks, strict=True)
            ]
        )
        if study.method.is_flattened(k):
            best, record = _search(study, state.flattened, point, given)
            if study.method.is_structured(point):  # its search stops early
                best = _finish(study, state.flattened, point, best, finished)
            best = _scored(study, state, best, finished)
        else:
            best, record = _search(study, state, point, given)
            best = _finish(study, state, point, best, finished)
        finished.append(_with_sign_rule(best))
        starts.append(record)

    scores = np.concatenate([fits.scores[:, :, : study.n_samples] for fits in finished])
    weights, standardisers, products, direct = [], [], [], []
    for b, (source, block) in enumerate(zip(sources, state.current.blocks, strict=True)):
        weights.append(np.zeros((len(values), source.n_features)))
        weights[b][:, block.columns] = np.concatenate([fits.weights[b] for fits in finished])
        standardiser, with_scores, undeflated = projector.learn_standardiser(
            source, filter_reasons[b], covariates, weights[b], scores.reshape(-1, study.n_samples)
        )
        standardisers.append(standardiser)
        products.append(with_scores.T.reshape(-1, *scores.shape[:2]))
        direct.append(undeflated)
    return FinalFit(
        values,
        [study.method.is_flattened(k) for k in range(len(values))],
        weights,
        scores,
        objective=np.concatenate([fits.objective for fits in finished]),
        status=np.concatenate([fits.status for fits in finished]),
        sweeps=np.concatenate([fits.sweeps for fits in finished]),
        starts=starts,
        standardisers=standardisers,
        products=products,
        deflation_matrix=projector.deflation_matrix(study.method.deflation, np.stack(direct, axis=1), scores),
        total_variance=state.undeflated.total_variance()[0],
    )


def all_samples(study: Study, blocks: Sequence[Block]) -> tuple[Resamples, list[np.ndarray]]:
    """The `blocks` as preprocessed on every sample, and why each feature was kept or not."""
    resamples = resample(study.sources, study.all_rows[None], study.design.covariates, blocks)
    filter_reasons = [block.filter_reason[0] for block in resamples.blocks]
    if any((reasons == MISSING).all() for reasons in filter_reasons):
        raise InputError("Every feature of a block is missing (NaN) in too many samples. Raise max_missing.")
    return resamples, filter_reasons


def _search(
    study: Study, state: DeflationState, point: np.ndarray, given: list[np.ndarray] | None
) -> tuple[Fits, Starts]:
    """The best start. With "auto", starts are doubled until more would not help, up to a limit."""
    method = state.method
    automatic = method.n_starts == "auto"
    # Without a penalty, one or two blocks have the singular vectors as their optimum.
    is_plain = method.n_blocks <= 2 and np.isnan(point).all() and not method.penalty.nonnegative
    is_plain &= method.cca_ridge is None
    wanted = (1 if given is not None or is_plain else defaults.STARTS) if automatic else int(method.n_starts)
    is_final = wanted == 1 and state.current.blocks[0].dtype == np.float64
    # A correlation fit cannot be continued from its scores, which do not give its support back.
    is_final |= method.cca_ridge is not None

    def run(starts: np.ndarray, exact_path: bool) -> Fits:
        return solve(
            state.current,
            method,
            np.zeros(len(starts), np.int64),
            np.tile(point, (len(starts), 1)),
            starts,
            tolerance=method.tol if is_final else max(method.tol, defaults.RESAMPLE_TOLERANCE),
            max_sweeps=method.max_iter,
            exact_path=exact_path,
            traced=TRACED_SWEEPS,
        )

    first = state.first_start if given is None else state.current.scores([unit_rows(w[None]) for w in given])
    fits, families, saturated = run(first, exact_path=True), None, False
    while (tried := len(fits.status)) < wanted:
        fits = fits.followed_by(run(state.starts(range(tried, wanted))[0], exact_path=False))
        families = group_starts(np.concatenate(fits.weights, axis=1)[:, None], fits.merit())
        saturated = is_saturated(families, fits.merit())
        if automatic and not saturated:
            wanted = min(2 * wanted, defaults.MAX_STARTS)
    merit, best = fits.merit(), fits.best()
    kinds = ["given" if given and not index else state.start_kind(index) for index in range(len(merit))]
    record = Starts(
        kinds, fits.objective, merit, fits.status, fits.sweeps, fits.trace, best, families, saturated
    )
    fit = fits.take(slice(best, best + 1))
    return (fit._replace(trace=fit.trace[:, :0]) if is_final else fit), record


def _finish(study: Study, state: DeflationState, point: np.ndarray, fit: Fits, earlier: list[Fits]) -> Fits:
    """Continue in float64, on the features near enough to the support. A full pass confirms the choice."""
    if fit.status[0] == EMPTY or not fit.trace.size:
        return fit
    if state.current.blocks[0].dtype == np.float64:
        return _continue(study, state, point, fit)
    candidates = _leading(state, fit, margin=32)
    while True:
        polished = _continue(study, _restricted(study, state, candidates, earlier), point, fit)
        weights = tuple(np.zeros((1, len(block.columns))) for block in state.current.blocks)
        for full, narrow, columns in zip(weights, polished.weights, candidates, strict=True):
            full[:, columns] = narrow
        fit = polished._replace(weights=weights)
        needed = _leading(state, fit, margin=1)
        if fit.status[0] != CONVERGED or all(
            np.isin(n, c).all() for n, c in zip(needed, candidates, strict=True)
        ):
            return fit
        candidates = [
            np.union1d(*pair) for pair in zip(candidates, _leading(state, fit, margin=32), strict=True)
        ]


def _scored(study: Study, state: DeflationState, fit: Fits, earlier: list[Fits]) -> Fits:
    """Weights that were found in the flattened blocks, with their scores in the plain ones, in float64."""
    weights = tuple(unit_rows(block_weights) for block_weights in fit.weights)
    if fit.status[0] == EMPTY:
        return fit._replace(weights=weights)
    supports = [np.flatnonzero(block_weights) for block_weights in weights]
    resamples = _restricted(study, state, supports, earlier).current
    chosen = [block_weights[:, support] for block_weights, support in zip(weights, supports, strict=True)]
    return fit._replace(weights=weights, scores=resamples.scores(chosen))


def _continue(study: Study, state: DeflationState, point: np.ndarray, fit: Fits) -> Fits:
    method, remaining = state.method, max(1, study.method.max_iter - int(fit.sweeps[0]))
    result = solve(
        state.current,
        method,
        state.current.each,
        point[None],
        fit.scores,
        tolerance=method.tol,
        max_sweeps=remaining,
    )
    return result._replace(sweeps=np.minimum(result.sweeps + fit.sweeps, method.max_iter))


def _leading(state: DeflationState, fit: Fits, margin: int) -> list[np.ndarray]:
    """For each block, the support and the `margin` kept features with the next largest gradients."""
    resamples, result = state.current, []
    for b, (block, weights) in enumerate(zip(resamples.blocks, fit.weights, strict=True)):
        links = state.method.links[b]
        gradient = block.transposed_times(links @ fit.scores[0] * resamples.row_weights, resamples.each)[0]
        size = np.maximum(gradient, 0) if state.method.is_nonnegative(b) else np.abs(gradient)
        size = np.where(weights[0] != 0, np.inf, np.where(block.operand.factor[0] > 0, size, -1))
        count = min(int(np.count_nonzero(weights)) + margin, int(block.n_kept[0]))
        result.append(np.sort(np.argpartition(-size, count - 1)[:count]))
    return result


def _restricted(
    study: Study, state: DeflationState, candidates: list[np.ndarray], earlier: list[Fits]
) -> DeflationState:
    """The present state in float64, over some of its columns."""
    full_blocks = state.current.blocks
    sources = [source.unfiltered() for source in study.sources]
    blocks = [
        s.store(np.float64, block.columns[chosen])
        for s, block, chosen in zip(sources, full_blocks, candidates, strict=True)
    ]
    resamples = resample(sources, state.current.training, study.design.covariates, blocks)
    # `l1_bound` is a fraction of the width of the whole block.
    widened = tuple(
        replace(part, n_kept=block.n_kept) for part, block in zip(resamples.blocks, full_blocks, strict=True)
    )
    restricted = DeflationState.begin(study.method, replace(resamples, blocks=widened), study.seed)
    for fit in earlier:
        restricted = restricted.without(
            [w[:, chosen] for w, chosen in zip(fit.weights, candidates, strict=True)], fit.scores
        )
    return restricted


def _with_sign_rule(fit: Fits) -> Fits:
    """The first block's largest weight is positive, and the other blocks flip with it."""
    sign = leading_signs(fit.weights[0])[0]
    return fit._replace(
        weights=tuple(weights * sign + 0.0 for weights in fit.weights), scores=fit.scores * sign
    )
