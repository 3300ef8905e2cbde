"""Compile the kernels ahead of use, so that concurrent jobs do not each compile them."""

import numpy as np
from scipy import sparse

from sparsomics.solvers.alternating.engine import solve
from sparsomics.solvers.method import Method, all_linked
from sparsomics.solvers.operators.block import Source
from sparsomics.solvers.operators.products import against_samples
from sparsomics.solvers.operators.resamples import resample
from sparsomics.solvers.operators.sparse_products import row_moments
from sparsomics.solvers.panels import Regressions
from sparsomics.solvers.penalties.keep import Keep


def compile_kernels() -> None:
    source = Source(np.random.default_rng(0).normal(size=(4, 200)))
    method = Method(all_linked(1), Keep(), "score")
    for dtype in (np.float32, np.float64):
        resamples = resample([source], np.ones((1, 4), bool), blocks=[source.store(dtype)])
        start = resamples.scores([np.ones((1, 200))])
        solve(resamples, method, resamples.each, np.ones((1, 1)), start, tolerance=1, max_sweeps=1)
        vectors, values = np.ones((2, 2), dtype), sparse.eye_array(2, dtype=dtype, format="csr")
        against_samples(vectors, values)
        row_moments(values, vectors, vectors)
    against_samples(*np.ones((2, 2, 100), np.float32))
    ones, mask = np.ones((1, 1, 2), np.float32), np.ones((1, 2), bool)
    next(Regressions(np.eye(2, dtype=np.float32), mask, ones, mask, np.ones(1)).path([1]))
