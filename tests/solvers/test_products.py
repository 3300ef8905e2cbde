import numpy as np
import pytest
from scipy import sparse

from sparsomics import SparsePLS
from sparsomics.solvers.operators.block import Source
from sparsomics.solvers.operators.products import against_features, against_samples


@pytest.mark.parametrize("n_vectors", [1, 2, 3, 7, 16, 40])
@pytest.mark.parametrize("shape", [(203, 9), (37, 150)])
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
def test_every_route_gives_the_plain_product(n_vectors, shape, form):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=shape) * (rng.random(shape) < 0.3)
    block = Source(form(matrix)).single
    centred = matrix - block.shift
    scores, weights = (rng.standard_normal((n_vectors, length), np.float32) for length in shape)
    np.testing.assert_allclose(against_samples(scores, block.for_passes), scores @ centred, atol=1e-4)
    np.testing.assert_allclose(against_features(weights, block.for_passes), weights @ centred.T, atol=1e-4)


def test_a_read_only_sparse_matrix_fits_as_its_dense_form(either_precision):
    rng = np.random.default_rng(0)
    x, y = rng.poisson(0.4, (60, 20)).astype(float), rng.normal(size=(60, 5))
    stored = sparse.csc_array(x)
    for array in (stored.data, stored.indices, stored.indptr):
        array.flags.writeable = False
    first, second = (SparsePLS(2, keep=(5, 3), n_starts=1).fit(own, y) for own in (x, stored))
    np.testing.assert_allclose(first.x_weights_, second.x_weights_, atol=1e-8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_sparse_matrix_with_gaps_is_left_as_it_was_given(dtype):
    matrix = np.random.default_rng(0).poisson(1, (20, 8)).astype(dtype)
    matrix[2, 3] = np.nan
    stored = sparse.csc_array(matrix)
    for columns in (slice(0, 8), slice(2, 5)):
        block = Source(stored).store(dtype, columns)
        np.testing.assert_array_equal(block.values.toarray().T, np.nan_to_num(matrix[:, columns]))
        np.testing.assert_array_equal(stored.toarray(), matrix)
