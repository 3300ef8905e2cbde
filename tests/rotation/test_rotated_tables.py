import numpy as np
import pytest

from sparsomics import SparsePCA, SparsePLS, rotate, validate
from sparsomics.errors import InputError
from sparsomics.simulate import planted_cohort

COHORT = planted_cohort(60, 40, support=8, strengths=(2, 1.5, 1.2), factor_correlation=0.4, batches=2)
BLOCK = COHORT.blocks[0]
QUICK = {"stability_pairs": 2, "outer_folds": 2}


def wide(table, index, values):
    return table.pivot(index=index, columns="component", values=values).to_numpy()


def test_the_rotation_is_that_of_the_preprocessed_blocks_singular_vectors():
    batch = np.array(COHORT.covariates["batch"])
    with_constant = np.column_stack([BLOCK, np.ones((60, 30))])
    tables = validate(
        SparsePCA(keep=8), with_constant, covariates=COHORT.covariates, rotation="varimax", **QUICK
    )

    adjusted = BLOCK - np.array([BLOCK[batch == own].mean(axis=0) for own in batch])
    _, singular, axes = np.linalg.svd(adjusted / np.linalg.norm(adjusted, axis=0), full_matrices=False)
    expected = rotate(axes[:3].T * singular[:3], "varimax").pattern
    np.testing.assert_allclose(wide(tables["rotation_loadings"], "feature", "pattern"), expected, atol=1e-6)
    np.testing.assert_allclose(
        tables["rotation_components"]["variance_explained"], np.sum(expected**2, axis=0) / 40, atol=1e-6
    )


def test_each_rotated_component_names_the_sparse_one_nearest_to_it():
    tables = validate(SparsePCA(keep=8), BLOCK, rotation="quartimin", **QUICK)
    scores = (wide(tables[name], "sample", "score").T for name in ("rotation_scores", "scores"))
    correlations, components = np.corrcoef(*scores)[:3, 3:], tables["rotation_components"]
    np.testing.assert_array_equal(components["sparse_component"], np.abs(correlations).argmax(axis=1) + 1)
    np.testing.assert_allclose(components["sparse_correlation"].abs(), np.abs(correlations).max(axis=1))


def test_a_block_of_two_features_has_two_rotated_components():
    tables = validate(SparsePCA(keep=1), BLOCK[:, :2], rotation="geomin", **QUICK)
    assert tables["rotation_components"]["variance_explained"].sum() == pytest.approx(1)
    assert len(tables["rotation_components"]) == 2


def test_sparse_pls_takes_no_rotation():
    with pytest.raises(InputError, match="SparsePCA"):
        validate(SparsePLS(), BLOCK, BLOCK, rotation="varimax")
