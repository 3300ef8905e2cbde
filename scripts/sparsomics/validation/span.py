"""Components of about equal variance can mix from one sample to the next, while their span stays."""

import numpy as np

from sparsomics.solvers.alignment import centred_unit_rows, unit_rows


def span_agreement(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each component, the multiple correlation of one fit's score with all the scores of the other.

    Scores are (components, blocks, samples). What the further scores would fit by chance is taken off.
    """
    n_components, _, n_samples = first.shape
    first, second = (
        unit_rows(centred_unit_rows(scores).reshape(n_components, -1)) for scores in (first, second)
    )
    correlations = []
    for targets, others in ((first, second), (second, first)):
        across = others @ targets.T
        inverse = np.linalg.pinv(others @ others.T, rcond=1e-8, hermitian=True)
        explained = (across * (inverse @ across)).sum(axis=0)
        inflation = (
            (n_samples - 2) / (n_samples - 1 - n_components) if n_samples > 2 * n_components else np.nan
        )
        correlations.append(np.sqrt(np.clip(1 - (1 - explained) * inflation, 0, 1)))
    return np.mean(correlations, axis=0)
