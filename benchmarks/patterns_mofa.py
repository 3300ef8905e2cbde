"""MOFA+ for patterns.py, run by a Python with mofapy2: patterns_mofa.py BLOCKS.npz FACTORS OUT.npz."""

import sys
import time

import numpy as np
from mofapy2.run.entry_point import entry_point

blocks = list(np.load(sys.argv[1]).values())
is_binary = [np.isin(block[~np.isnan(block)], [0, 1]).all() for block in blocks]
mofa, start = entry_point(), time.process_time()
mofa.set_data_options(scale_views=False)
mofa.set_data_matrix(
    [[block.copy()] for block in blocks], ["bernoulli" if binary else "gaussian" for binary in is_binary]
)
mofa.set_model_options(factors=int(sys.argv[2]), spikeslab_weights=True, ard_weights=True)
mofa.set_train_options(convergence_mode="fast", seed=0, quiet=True)
mofa.build()
mofa.run()
scores = mofa.model.nodes["Z"].getExpectation()
fitted = [
    scores @ weights.T + np.nanmean(block, axis=0)
    for weights, block in zip(mofa.model.nodes["W"].getExpectation(), blocks, strict=True)
]
shares = mofa.model.calculate_variance_explained()[0]
np.savez(sys.argv[3], *fitted, scores=scores, shares=shares, seconds=time.process_time() - start)
