"""Each structured update against a general solver or exhaustive search."""

from itertools import combinations

import numpy as np
import pytest
from scipy import optimize, sparse

from sparsomics.simulate import planted_cohort
from sparsomics.solvers.alignment import unit_rows
from sparsomics.solvers.alternating.general import solve_general
from sparsomics.solvers.alternating.state import DeflationState
from sparsomics.solvers.method import Method, all_linked
from sparsomics.solvers.operators.block import Source
from sparsomics.solvers.operators.resamples import resample
from sparsomics.solvers.penalties.angular import Angular
from sparsomics.solvers.penalties.bound import MaxWeight
from sparsomics.solvers.penalties.graph import Genome, Network, Smoothness
from sparsomics.solvers.penalties.groups import Groups
from sparsomics.solvers.penalties.keep import Keep
from sparsomics.solvers.penalties.l1 import L1
from sparsomics.solvers.penalties.l1_bound import L1Bound
from sparsomics.solvers.penalties.panel import threshold_features
from sparsomics.solvers.penalties.protocol import Batch, best_weights

P = 9
HARD = Keep(shrink=False)
SEEDS = pytest.mark.parametrize("seed", range(5))


def batch_of(level, kept=None, n_fits=1, width=P, nonnegative=False):
    kept = np.tile(np.ones(width, bool) if kept is None else kept, (n_fits, 1))
    levels, accuracy = np.full(n_fits, float(level)), np.full(n_fits, 1e-12)
    return Batch(0, np.arange(width), nonnegative, np.zeros(n_fits, int), levels, kept, kept, accuracy, {})


def update(chain, gradient, level, **options):
    return unit_rows(best_weights(chain, gradient[None], batch_of(level, **options)))[0]


def minimum(function, size, bounds=None, constraints=()):
    options = {"ftol": 1e-15, "maxiter": 1000}
    start = np.full(size, 0.01)
    return optimize.minimize(
        function, start, method="SLSQP", bounds=bounds, constraints=constraints, options=options
    ).x


def lasso_minimum(smooth_part, level, most=None, constraints=()):
    """Of smooth_part(w) + level·‖w‖₁, with w as the difference of two non-negative parts."""
    split = [{"type": kind, "fun": lambda x, f=f: f(x[:P] - x[P:])} for kind, f in constraints]
    parts = minimum(lambda x: smooth_part(x[:P] - x[P:]) + level * x.sum(), 2 * P, [(0, most)] * 2 * P, split)
    return parts[:P] - parts[P:]


def best_on_any_support(count, solve_on):
    """`solve_on(support)` gives the weights there and their value."""
    supports = [list(support) for support in combinations(range(P), count)]
    found = [solve_on(support) for support in supports]
    best, weights = np.argmax([value for _, value in found]), np.zeros(P)
    weights[supports[best]] = found[best][0]
    return unit_rows(weights)


def groups_of(members, count):
    names = tuple(map(str, range(len(members))))
    return Groups(
        blocks=(0,), members=sparse.csr_array(members, dtype=np.float32), names=names, strength=count
    )


@SEEDS
@pytest.mark.parametrize("keep", [P, 3])
def test_overlapping_groups_equal_exhaustive_search(seed, keep):
    rng = np.random.default_rng(seed)
    members, kept = (rng.random((6, P)) < 0.3) | np.eye(6, P, dtype=bool), np.arange(P) != 8
    gradient = rng.normal(size=P) * kept
    typical = np.sqrt(np.mean(gradient[kept] ** 2))
    scores = [np.linalg.norm(gradient[row]) - typical * np.sqrt((row & kept).sum() - 0.5) for row in members]
    inside = members[list(max(combinations(range(6), 2), key=lambda pair: scores[pair[0]] + scores[pair[1]]))]
    pull = gradient * inside.any(axis=0)
    expected = best_on_any_support(keep, lambda support: (pull[support], np.linalg.norm(pull[support])))
    np.testing.assert_allclose(update([groups_of(members, 2), HARD], gradient, keep, kept=kept), expected)


def test_no_size_of_group_is_favoured():
    sizes = np.repeat([2, 10, 50, 200], 5)
    members = np.repeat(np.arange(20), sizes) == np.arange(20)[:, None]
    gradient = np.random.default_rng(0).normal(size=(2000, sizes.sum()))
    batch = batch_of(sizes.sum(), n_fits=2000, width=sizes.sum())
    chosen = np.count_nonzero(best_weights([groups_of(members, 1), HARD], gradient, batch), axis=1)
    np.testing.assert_allclose([np.mean(chosen == size) for size in (2, 10, 50, 200)], 0.25, atol=0.05)


@SEEDS
@pytest.mark.parametrize("kind", ["network", "genome"])
def test_smoothing_solves_its_convex_problem_on_the_kept_features(seed, kind):
    rng = np.random.default_rng(seed)
    kept = rng.permutation(P) > 1
    gradient = rng.normal(size=P) * kept
    if kind == "network":
        edges = np.triu(rng.normal(size=(P, P)) * (rng.random((P, P)) < 0.3), 1)
        graph = Network(sparse.csr_array(edges + edges.T))
        edges *= np.outer(kept, kept)
    else:
        graph, edges = Genome(rng.integers(-1, 2, P), rng.random(P)), np.zeros((P, P))
        for chromosome in range(2):
            chain = [j for j in np.argsort(graph.position) if kept[j] and graph.chromosome[j] == chromosome]
            edges[chain[:-1], chain[1:]] = 1
    degrees = np.abs(edges + edges.T).sum(axis=1)

    def objective(x):
        relative = x / np.sqrt(np.where(degrees > 0, degrees, 1))
        roughness = np.sum(np.abs(edges) * (relative[:, None] - np.sign(edges) * relative) ** 2)
        return np.sum((x - gradient) ** 2) + 4 * (roughness + np.sum(x[degrees == 0] ** 2))

    smoothed = minimum(objective, P)
    expected = best_on_any_support(4, lambda support: (smoothed[support], np.linalg.norm(smoothed[support])))
    chain = [Smoothness(blocks=(0,), graph=graph, strength=4), HARD]
    np.testing.assert_allclose(update(chain, gradient, 4, kept=kept), expected, atol=1e-6)


@SEEDS
def test_the_bound_with_the_lasso_equals_the_convex_solution(seed):
    gradient = np.random.default_rng(seed).normal(size=P) ** 3
    level = np.sort(np.abs(gradient))[2]
    expected = lasso_minimum(lambda w: -gradient @ w, level, 0.45, [("ineq", lambda w: 1 - w @ w)])
    found = update([MaxWeight(blocks=(0,), strength=0.45), L1()], gradient, level)
    assert np.abs(found).max() == pytest.approx(0.45)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_the_bound_with_a_count_equals_exhaustive_search(nonnegative):
    gradient, bounds = (
        np.random.default_rng(3).normal(0.5, 1, P) ** 3,
        [(-0.65 * (not nonnegative), 0.65)] * 3,
    )

    def solve_on(support):
        ball = {"type": "ineq", "fun": lambda w: 1 - w @ w}
        weights = minimum(lambda w: -gradient[support] @ w, 3, bounds, ball)
        return weights, gradient[support] @ weights

    found = update([MaxWeight(blocks=(0,), strength=0.65), HARD], gradient, 3, nonnegative=nonnegative)
    np.testing.assert_allclose(found, best_on_any_support(3, solve_on), atol=1e-5)


def test_the_bound_takes_more_features_than_a_strong_lasso_leaves():
    found = update([MaxWeight(blocks=(0,), strength=0.6), L1()], np.array([9.0, -3, 2, 1, 0, 0, 0, 0, 0]), 5)
    np.testing.assert_allclose(found[:4], [0.6, -0.6, np.sqrt(0.28), 0])


def overlapping_problem(seed, angular):
    rng = np.random.default_rng(seed)
    earlier = unit_rows(rng.normal(size=(2, P)) * (rng.random((2, P)) < 0.6))
    penalty = Angular(blocks=(0,), strength=angular).after([earlier[:1]]).after([earlier[1:]])
    return penalty, earlier, rng.normal(size=P)


@SEEDS
@pytest.mark.parametrize("angular", [0.5, 0.95, 1])
def test_angular_with_the_lasso_equals_the_convex_solution(seed, angular):
    penalty, earlier, gradient = overlapping_problem(seed, angular)
    stiffness, constraints = (0, [("eq", earlier.dot)]) if angular == 1 else (angular / (1 - angular), [])
    expected = lasso_minimum(
        lambda w: (w @ w + stiffness * np.sum((earlier @ w) ** 2)) / 2 - gradient @ w, 0.3, None, constraints
    )
    np.testing.assert_allclose(update([penalty, L1()], gradient, 0.3), unit_rows(expected), atol=1e-5)


@pytest.mark.parametrize(("angular", "mean_share"), [(0.5, 1 - 1e-9), (0.999, 0.97)])
def test_angular_with_a_count_against_exhaustive_search(angular, mean_share):
    """The best orthogonal weights with a given count are NP-hard to find, so there the update comes close."""
    shares = []
    for seed in range(40):
        penalty, earlier, gradient = overlapping_problem(seed, angular)
        metric = np.eye(P) + angular / (1 - angular) * earlier.T @ earlier

        def solve_on(support, metric=metric, gradient=gradient):
            weights = np.linalg.solve(metric[np.ix_(support, support)], gradient[support])
            return weights, weights @ gradient[support]

        found, best = update([penalty, HARD], gradient, 4), best_on_any_support(4, solve_on)
        ours, most = (w @ gradient / np.sqrt(w @ metric @ w) for w in (found, best))
        shares.append(ours / most)
    assert np.mean(shares) >= mean_share


@SEEDS
def test_the_shared_update_is_the_l21_solution(seed):
    gradients = np.random.default_rng(seed).normal(size=(2, P))

    def objective(flat):
        weights = flat.reshape(2, P)
        return np.sum((weights - gradients) ** 2) / 2 + np.sqrt(np.sum(weights**2, axis=0) + 1e-12).sum()

    found = threshold_features(gradients[None], batch_of(1), L1())[0]
    np.testing.assert_allclose(found.ravel(), minimum(objective, 2 * P), atol=1e-4)


@pytest.mark.parametrize(("sparsity", "value"), [(Keep(), 12), (HARD, 12), (L1(), 0.3), (L1Bound(), 0.25)])
@pytest.mark.parametrize("n_blocks", [1, 2, 3])
def test_at_zero_strength_the_general_iteration_gives_the_compiled_fit(sparsity, value, n_blocks):
    blocks = planted_cohort(40, (200, 150, 60), support=10, strengths=(1.0,), seed=1).blocks[:n_blocks]
    training = np.random.default_rng(0).random((3, 40)) < 0.8
    method = Method(all_linked(n_blocks), sparsity, "score", n_starts=1)
    chain = DeflationState.begin(method, resample([Source(block) for block in blocks], training), seed=0)
    values, resamples = np.full((3, n_blocks), float(value)), chain.current
    idle = [
        groups_of(np.arange(200) % 4 == np.arange(4)[:, None], 4),
        Smoothness(blocks=(0,), graph=Genome(np.zeros(200, int), np.arange(200)), strength=0),
        MaxWeight(blocks=(0,), strength=1),
    ]
    plain = chain.fit(values[0])
    for structure in ([], idle[1:], idle[:1]):
        found = solve_general(
            resamples, method, structure, resamples.each, values, chain.first_start, 0, 500, 0
        )
        np.testing.assert_allclose(np.hstack(found.weights), np.hstack(plain.weights), atol=1e-4)
        if structure != idle[:1]:
            np.testing.assert_allclose(found.objective, plain.objective, rtol=1e-4)
