import numpy as np
import pytest

from sparsomics.battery.recovery import recovery
from sparsomics.rotation.simplicity import simplicity


def test_simplicity_at_its_extremes():
    simple, flat = simplicity(np.eye(4)), simplicity(np.ones((4, 6)))
    assert (simple["gini"], simple["hofmann"], simple["hyperplane_0.05"]) == (0.75, 1, 12)
    assert (flat["gini"], flat["hofmann"], flat["hyperplane_0.15"]) == (0, 4, 0)


def test_gini_is_half_the_relative_mean_difference():
    sizes = np.random.default_rng(0).exponential(size=25)
    expected = np.abs(sizes - sizes[:, None]).mean() / (2 * sizes.mean())
    assert simplicity(-sizes[None])["gini"] == pytest.approx(expected)


def test_hyperplane_counts_pass_over_constant_features():
    measures = simplicity(np.array([[0.04, -0.07, 0.12, 0.5, 0]]))
    assert [measures[f"hyperplane_{cutoff}"] for cutoff in ("0.05", "0.10", "0.15")] == [1, 2, 3]
    assert measures["loadings"] == 4


def test_recovery_is_measured_after_matching_order_and_sign():
    truth = np.array([[0.8, 0.6, 0, 0], [0, 0.2, 0.8, 0.6]])
    estimate = np.array([[0, 0, -0.8, -0.6], [0.8, 0.6, 0, 0]])
    measures = recovery(truth, estimate, np.array([[1, 0.3], [0.3, 1]]), np.array([[1, -0.4], [-0.4, 1]]))
    assert measures["rmse"] == pytest.approx(np.sqrt(0.04 / 8))
    assert measures["congruence"] == pytest.approx(1 / np.sqrt(1.04))
    assert (measures["precision"], measures["recall"], measures["cross_loading_kept"]) == (1, 0.8, 0)
    assert measures["correlation_error"] == pytest.approx(0.1)
