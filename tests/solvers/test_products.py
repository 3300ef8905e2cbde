import numpy as np
import pytest
from scipy import sparse

from sparsomics.solvers.block import Source
from sparsomics.solvers.products import against_features, against_samples


@pytest.mark.parametrize("n_vectors", [1, 2, 3, 7, 40])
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
