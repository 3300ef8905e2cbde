from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml

from sparsomics.rotation.search import CRITERIA
from sparsomics.rotation.tables import rotation_tables
from sparsomics.simulate import planted_cohort

SCHEMA = yaml.safe_load((Path(__file__).parents[2] / "workflow/schemas/rotation.schema.yaml").read_text())
FEATURES, SAMPLES = [f"f{number:02}" for number in range(30)], [f"s{number:02}" for number in range(80)]
BLOCK = planted_cohort(80, 30, support=8, strengths=(2, 1.5, 1), factor_correlation=0.4).blocks[0]
BLOCK = (BLOCK - BLOCK.mean(axis=0)) / BLOCK.std(axis=0, ddof=1)
LEFT, SINGULAR, AXES = np.linalg.svd(BLOCK, full_matrices=False)
LOADINGS, SCORES = AXES[:3].T * SINGULAR[:3] / np.sqrt(79), LEFT[:, :3] * SINGULAR[:3]


def wide(table, index, values):
    return table.pivot(index=index, columns="component", values=values).to_numpy()


def test_structure_and_factor_correlations_are_those_of_the_rotated_scores():
    tables = rotation_tables(LOADINGS, FEATURES, "quartimin", scores=SCORES, samples=SAMPLES)
    scores = wide(tables["rotation_scores"], "sample", "score")
    observed = np.corrcoef(BLOCK.T, scores.T)
    np.testing.assert_allclose(wide(tables["rotation_loadings"], "feature", "structure"), observed[:30, 30:])
    np.testing.assert_allclose(
        wide(tables["rotation_correlations"], "other", "correlation"), observed[30:, 30:]
    )
    np.testing.assert_allclose(
        wide(tables["rotation_loadings"], "feature", "pattern"), np.linalg.lstsq(scores, BLOCK)[0].T
    )
    assert tables["rotation_simplicity"]["hofmann"].is_monotonic_decreasing
    assert tables["rotation_families"]["starts"].sum() == len(tables["rotation_starts"])


def test_an_unscaled_block_gives_the_same_answer_in_any_unit():
    small, large = (rotation_tables(LOADINGS * unit, FEATURES, "geomin", scaled=False) for unit in (1, 1000))
    np.testing.assert_allclose(
        large["rotation_loadings"]["pattern"] / 1000, small["rotation_loadings"]["pattern"], atol=1e-6
    )
    assert large["rotation_simplicity"]["hyperplane_0.10"].equals(
        small["rotation_simplicity"]["hyperplane_0.10"]
    )


def test_components_past_the_rank_are_left_out():
    tables = rotation_tables(LOADINGS * [1, 1, 1e-15], FEATURES, "varimax")
    assert tables["rotation_components"]["component"].tolist() == [1, 2]


def test_a_failed_rotation_says_so_in_its_summary():
    summary = rotation_tables(LOADINGS, FEATURES, {"criterion": "oblimin", "gamma": 1})["rotation_summary"]
    assert not summary["converged"].item()
    assert "collinear" in summary["problems"].item()


@pytest.mark.parametrize(
    ("setting", "valid"),
    [
        *((name, True) for name in CRITERIA),
        *(({"criterion": name, "n_starts": "auto"}, True) for name in CRITERIA),
        ({"criterion": "lp", "power": 0.5, "oblique": False}, True),
        ("promax", False),
        ({"criterion": "varimax", "oblique": True}, False),
        ({"criterion": "geomin", "gamma": 0.5}, False),
        ({"criterion": "geomin", "normalise": True}, False),
    ],
)
def test_the_schema_refuses_before_any_job_what_rotate_would_refuse(setting, valid):
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(setting) is valid
