"""Give each resample the response that its own training rows define."""

from dataclasses import replace

import numpy as np

from sparsomics.outcomes.protocol import Outcome
from sparsomics.solvers.operators.resamples import Resamples


def with_learnt_response(resamples: Resamples, outcome: Outcome) -> Resamples:
    """The last block is one column, which all resamples share. A map of rank one turns it into theirs."""
    *measured, block = resamples.blocks
    training, left, right = resamples.training, block.operand.left, block.operand.right
    shared = block.times(np.ones((resamples.count, 1)), resamples.each)
    learnt = np.array([outcome.response(rows) for rows in training])
    learnt = (learnt - left.mT @ (right @ learnt))[:, :, 0]
    squares, learnt_squares = (np.vecdot(column * training, column)[:, None] for column in (shared, learnt))
    learnt *= np.sqrt(squares / np.where(learnt_squares > 0, learnt_squares, np.inf))
    reading = shared * training / np.where(squares > 0, squares, np.inf)
    return replace(resamples, blocks=(*measured, block.mapped((shared - learnt)[:, None], reading[:, None])))
