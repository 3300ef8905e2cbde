import numpy as np
import pytest

from sparsomics.solvers.collapse import check_collapse


def test_each_kind_of_collapse_is_named():
    data = np.random.default_rng(0).normal(size=(50, 4))
    data[:, 3] = 7
    weights = np.array(
        [[1, 0, 0, 0], [0, 0, 0, 0], [0, 1, 0, 0], [-2, 0, 0, 0], [1, 1, 0.01, 0], [0, 0, 0, 1]]
    )
    report = check_collapse(weights, data @ weights.T)
    assert report.labels == ["none", "zero", "none", "duplicated", "collinear", "zero"]
    assert report.collapsed
    assert report.condition_number == np.inf


def test_sound_components_report_the_conditioning_of_their_scores():
    rng = np.random.default_rng(1)
    weights, scores = rng.normal(size=(3, 9)), rng.normal(size=(40, 3)) @ rng.normal(size=(3, 3)) + 5
    expected = np.linalg.cond((scores - scores.mean(axis=0)) / scores.std(axis=0))
    for report in check_collapse(weights, scores), check_collapse(weights, correlation=np.corrcoef(scores.T)):
        assert not report.collapsed
        assert report.condition_number == pytest.approx(expected)
