import io

import numpy as np
import pandas as pd
import pytest

from sparsomics.plots import rotation as plots
from sparsomics.rotation.tables import rotation_tables

FEATURES = ["a", "b", r"$\bad$", "d"]
LOADINGS = np.array([[0, 0.5], [0.9, 0], [0.8, 0], [0, 0.7]])


def test_the_pattern_is_grouped_by_component_beside_the_sparse_weights():
    loadings = rotation_tables(LOADINGS, FEATURES, "varimax")["rotation_loadings"]
    sparse = pd.DataFrame({"feature": ["b", "d"], "component": [1, 2], "weight": [1.0, -1.0]})
    figure = plots.pattern_figure(loadings.assign(label=loadings["feature"].replace("b", "Gene B")), sparse)
    figure.savefig(io.BytesIO())
    rotated, beside = figure.axes[:2]
    assert [label.get_text() for label in rotated.get_yticklabels()] == ["Gene B", r"$\bad$", "d", "a"]
    np.testing.assert_allclose(rotated.images[0].get_array(), LOADINGS[[1, 2, 3, 0]], atol=1e-9)
    assert beside.images[0].get_array().tolist() == [[1, None], [None, None], [None, -1], [None, None]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("loadings", "setting"),
    [(LOADINGS[:, :1], "quartimin"), (LOADINGS + 0.2, {"criterion": "oblimin", "gamma": 2})],
    ids=["one component", "collapsed"],
)
def test_degenerate_rotations_are_drawn_too(loadings, setting):
    tables = rotation_tables(loadings, FEATURES, setting)
    trace = plots.trace_figure(tables["rotation_trace"])
    starts = plots.starts_figure(tables["rotation_starts"])
    for figure in trace, starts, plots.correlation_figure(tables["rotation_correlations"]):
        figure.savefig(io.BytesIO())
    np.testing.assert_array_equal(trace.axes[0].lines[0].get_ydata(), tables["rotation_trace"]["criterion"])
    assert starts.axes[1].lines[0].get_ydata()[-1] == len(tables["rotation_families"])
