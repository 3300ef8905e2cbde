"""Choose how many features a sparse PLS component keeps, when the user gives no grid.

Held-out correlation hardly changes with the count, so it finds the pattern but not its size. The count is the
number of features whose correlation with the linked blocks' scores passes Benjamini–Hochberg. Those scores
were fitted to the same samples: this is a way to choose a count, not an error guarantee.
"""

import numpy as np
from scipy import special

from sparsomics import defaults
from sparsomics.fitting.grid import automatic_blocks
from sparsomics.fitting.study import Study
from sparsomics.solvers.alternating.fits import Fits
from sparsomics.solvers.alternating.state import DeflationState

FALSE_DISCOVERY_RATE = 0.05


def count_features(study: Study, whole: DeflationState, pilot: np.ndarray, fewest: np.ndarray) -> np.ndarray:
    """Counts for each block, from a fit of the one resample in `whole` with the counts `pilot`.

    Counting again from the new fit would spiral down on a weak signal, so it is done once.
    """
    fits, counts = whole.fit(pilot), pilot.copy()
    for b in automatic_blocks(study):
        adjusted = _bonferroni_p_values(study, whole, fits, b)
        passing = np.flatnonzero(adjusted <= FALSE_DISCOVERY_RATE * np.arange(1, len(adjusted) + 1))
        # Sparse fits can fail in the folds by missing the pattern. Its clear features show that it is sparse.
        is_clear = (adjusted <= FALSE_DISCOVERY_RATE).sum() >= defaults.COUNT_LADDER[0]
        count = max(passing.max(initial=-1) + 1, 0 if is_clear else fewest[b])
        counts[b] = min(count, defaults.COUNT_LADDER[-1])
    return counts


def _bonferroni_p_values(study: Study, whole: DeflationState, fits: Fits, b: int) -> np.ndarray:
    """Of the block's leading features, in order, and not cut off at 1."""
    resamples, block = whole.current, whole.current.blocks[b]
    training = resamples.training[0]
    partner = study.method.links[b] @ fits.scores[0]
    length = np.linalg.norm(partner[: study.n_samples][training])
    n_independent = min(
        len(np.unique(study.design.units[training])), training.sum() - study.design.n_adjusted
    )
    freedom = n_independent - 2 - whole.component
    if length == 0 or freedom < 1:
        return np.empty(0)
    products = block.transposed_times(partner * np.sign(resamples.row_weights) / length, resamples.each)[0]
    varies = block.squares[0] > 0
    shares = np.sort(np.square(products[varies], dtype=np.float64) / block.squares[0, varies])[::-1]
    # Counts beyond the ladder's top are cut to it, so a few times that many p-values decide.
    shares = np.minimum(shares[: 10 * defaults.COUNT_LADDER[-1]], 1)
    return special.betainc(freedom / 2, 0.5, 1 - shares) * varies.sum()
