import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sparsomics.results.associations import associate


def test_a_block_that_some_samples_lack_is_judged_on_its_own_samples():
    rng = np.random.default_rng(0)
    age = pd.Series(rng.normal(size=40), name="age")
    by_block = {"whole": age + rng.normal(size=40), "part": age[:25] + rng.normal(size=25)}
    scores = pd.concat(by_block, names=["block", "sample"]).reset_index(name="score").assign(component=1)
    for row in associate(scores, age.to_frame()).itertuples():
        score = by_block[row.block]
        assert row.n_samples == len(score)
        assert row.p_value == pytest.approx(stats.spearmanr(score, age[score.index]).pvalue)
