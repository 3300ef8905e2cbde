import io

import matplotlib
import numpy as np
import pandas as pd
import pytest

from sparsomics import SparsePLSCV, plots, validate
from sparsomics.plots import text
from sparsomics.plots.style import BLUE, FAILED
from sparsomics.simulate import planted_cohort

NAMES = "agreement circle heatmap network null paths scores sensitivity starts strength tuning weights"


@pytest.fixture(scope="module")
def tables():
    """From a notebook, with bare arrays. One component is planted, and two are fitted."""
    X, Y = planted_cohort(50, (40, 30), support=5, strengths=2).blocks
    model = SparsePLSCV(n_components=2, keep=([3, 5], [3, 5]), cv=3, n_repeats=1)
    return validate(model, X, Y, permutations=99, stability_pairs=10, outer_folds=3)


@pytest.mark.parametrize("name", NAMES.split())
def test_a_figure_works_in_a_notebook_and_leaves_its_style_alone(tables, name):
    before = dict(matplotlib.rcParams)
    figure = getattr(plots, f"{name}_figure")(tables)
    figure.savefig(saved := io.BytesIO(), format="pdf")
    assert saved.getvalue().startswith(b"%PDF") and len(figure.table)
    assert dict(matplotlib.rcParams) == before


def test_the_points_are_the_held_out_scores(tables):
    groups = pd.Series(np.arange(50) % 2, name="group")
    figure = plots.agreement_figure(plots.View(tables, components=[2]), groups)
    scores = tables["scores"].query("component == 2")
    expected = scores.pivot(index="sample", columns="block", values="heldout_score").loc[figure.samples]
    points = figure.axes[1].collections[0]
    np.testing.assert_array_equal(points.get_offsets(), expected)
    is_blue = [matplotlib.colors.to_hex(own) == BLUE for own in points.get_facecolors()]
    assert is_blue == list(groups[figure.samples] == 0)


def test_a_component_that_failed_is_grey(tables):
    points = plots.strength_figure(tables).axes[0].collections[1]
    assert [matplotlib.colors.to_hex(own) for own in points.get_facecolors()] == [BLUE, FAILED]
    np.testing.assert_array_equal(points.get_offsets()[:, 0], tables["components"]["heldout_correlation"])


def test_a_figure_that_does_not_apply_says_so(tables):
    with pytest.raises(plots.NothingToDraw, match="performance"):
        plots.performance_figure(tables)


@pytest.mark.parametrize(
    ("value", "at_floor", "expected"),
    [
        (0, False, "< 0.0001"),
        (0.0123, False, "0.012"),
        (0.0123, True, "≤ 0.013"),
        (6 / 1000, True, "≤ 0.006"),
    ],
)
def test_a_p_value_is_never_zero_and_a_bound_rounds_up(value, at_floor, expected):
    assert text.p_value(value, at_floor) == expected
