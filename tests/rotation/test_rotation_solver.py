import numpy as np
import pytest

from sparsomics.rotation.criteria import Geomin, Lp, Oblimin, Varimax
from sparsomics.rotation.descent import descend, random_start, whitened_start

CRITERIA = [Varimax(), Oblimin(), Oblimin(-0.5), Geomin(0.01), Lp(1, 1e-3), Lp(0.5, 1e-3)]
PROBLEMS = [(criterion, False) for criterion in CRITERIA] + [(criterion, True) for criterion in CRITERIA[1:]]
LOADINGS = np.random.default_rng(0).normal(0, 0.5, (15, 3))


def value_at(transform, criterion):
    return criterion(np.linalg.solve(transform, LOADINGS.T) ** 2)[0]


@pytest.mark.parametrize(("criterion", "oblique"), PROBLEMS)
def test_gradient_norm_equals_that_of_projected_finite_differences(criterion, oblique):
    start = random_start(3, seed=0, index=0) + 0.3 * oblique
    start /= np.linalg.norm(start, axis=0)
    nudges = 1e-6 * np.eye(9).reshape(9, 3, 3)
    gradient = np.reshape(
        [value_at(start + h, criterion) - value_at(start - h, criterion) for h in nudges], (3, 3)
    )
    gradient /= 2e-6
    along = start.T @ gradient
    projected = gradient - start @ (np.diag(np.diag(along)) if oblique else (along + along.T) / 2)
    descent = descend(LOADINGS, start, criterion, oblique=oblique, tol=1e-9, max_iter=1)
    assert descent.gradient_norm[0] == pytest.approx(np.linalg.norm(projected), rel=1e-6)


@pytest.mark.parametrize(("criterion", "oblique"), PROBLEMS)
def test_descent_never_climbs_and_ends_on_the_constraint(criterion, oblique):
    descent = descend(LOADINGS, np.eye(3), criterion, oblique=oblique, tol=1e-9, max_iter=500)
    assert descent.stop == "converged"
    assert descent.gradient_norm[-1] < 1e-9
    assert np.diff(descent.criterion).max() < 1e-11
    correlation = descent.transform.T @ descent.transform
    np.testing.assert_allclose(np.diag(correlation) if oblique else np.linalg.eigvalsh(correlation), 1)
    assert descent.inflation[-1] ** 2 == pytest.approx(np.diag(np.linalg.inv(correlation)).mean())


def test_an_unfinished_descent_reports_the_transform_that_its_trace_ends_on():
    descent = descend(LOADINGS, np.eye(3), Oblimin(), oblique=True, tol=1e-9, max_iter=3)
    assert (descent.stop, len(descent.criterion)) == ("max_iter", 4)
    assert descent.criterion[-1] == pytest.approx(value_at(descent.transform, Oblimin()), rel=1e-12)


def test_the_whitened_start_is_exact_for_one_loading_a_feature():
    rng = np.random.default_rng(1)
    truth = np.eye(4)[np.arange(30) % 4] * rng.uniform(0.3, 1, (30, 1))
    loadings = truth @ rng.normal(size=(4, 4))
    pattern = np.linalg.solve(whitened_start(loadings, oblique=True), loadings.T)
    assert np.count_nonzero(np.abs(pattern) > 1e-6) == 30
