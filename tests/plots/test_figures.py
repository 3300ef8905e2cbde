import io
from itertools import product
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

from sparsomics import SparsePLSCV, plots, validate
from sparsomics.plots import text
from sparsomics.plots.plate import to_svg
from sparsomics.plots.style import BLUE, FAILED
from sparsomics.simulate import planted_cohort

NAMES = """agreement circle circos features heatmap network null paths scores sensitivity starts strength
    tuning weights"""


def cohort():
    return planted_cohort(50, (40, 30), support=5, strengths=2)


@pytest.fixture(scope="module")
def tables():
    """From a notebook, with bare arrays. One component is planted, and two are fitted."""
    X, Y = cohort().blocks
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
    is_blue = [matplotlib.colors.to_hex(colour) == BLUE for colour in points.get_facecolors()]
    assert is_blue == list(groups[figure.samples] == 0)


def test_a_component_that_failed_is_grey(tables):
    points = plots.strength_figure(tables).axes[0].collections[1]
    assert [matplotlib.colors.to_hex(colour) for colour in points.get_facecolors()] == [BLUE, FAILED]
    np.testing.assert_array_equal(points.get_offsets()[:, 0], tables["components"]["heldout_correlation"])


def test_the_features_are_the_strongest_associated_ones(tables):
    shown = plots.features_figure(tables, most_features=6).table
    for block, rows in tables["features"].query("associated").groupby("block"):
        strongest = rows.loc[rows["correlation"].abs().nlargest(3).index, "feature"]
        assert list(shown["feature"][shown["block"] == block]) == list(strongest)


def test_the_circos_plot_links_every_pair_of_features_beyond_its_cutoff(tables):
    X, Y = cohort().blocks
    links = plots.circos_figure(tables, cutoff=0.5).table
    selected = tables["weights"].query("weight != 0 and component == 1").groupby("block")["feature"]
    correlations = np.corrcoef(X.T, Y.T)[: X.shape[1], X.shape[1] :]
    pairs = product(selected.get_group("x"), selected.get_group("y"))
    expected = {pair: correlations[pair] for pair in pairs if abs(correlations[pair]) >= 0.5}
    drawn = {(link.feature, link.other_feature): link.correlation for link in links.itertuples()}
    assert expected and drawn == pytest.approx(expected, abs=1e-3)


def test_the_quick_svg_has_the_text_that_matplotlib_writes(tables):
    figure = plots.weights_figure(tables)
    figure.savefig(saved := io.StringIO(), format="svg")

    def texts(svg):
        elements = ElementTree.fromstring(svg).iterfind(".//{*}text")
        return sorted((element.text, round(float(element.get("x")), 1)) for element in elements)

    assert texts(to_svg(figure)) == texts(saved.getvalue())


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


def test_only_a_blocks_total_is_kept_from_the_figure_of_covariates(tables):
    totals = tables["associations"].query("variable == 'total of x'")
    associations = pd.concat([totals, totals.assign(variable="total of drinks")])
    figure = plots.covariates_figure({**tables, "associations": associations})
    assert set(figure.table["variable"]) == {"total of drinks"}
