"""A survival outcome, from the config to the report."""

import numpy as np
import pandas as pd
import pytest

from report.cohorts import analysed, figures, reported, words
from sparsomics import load_results


@pytest.mark.slow
def test_survival_reaches_the_patterns_the_figures_and_the_methods(tmp_path):
    rng, samples = np.random.default_rng(0), [f"s{row:03}" for row in range(130)]
    factor = rng.normal(size=130)
    blocks = {
        name: pd.DataFrame(
            rng.normal(size=(130, 20)) + 1.5 * np.outer(factor, np.arange(20) < 6), samples
        ).add_prefix(name)
        for name in "ab"
    }
    event, end = rng.exponential(np.exp(-1.2 * factor)), rng.exponential(2, 130)
    status = np.where(event < end, "1:DECEASED", "0:LIVING")
    sheet = pd.DataFrame(
        {"OS_MONTHS": np.minimum(event, end), "OS_STATUS": status, "age": rng.normal(60, 9, 130)}, samples
    )
    design = {"outcome": {"time": "OS_MONTHS", "event": "OS_STATUS"}, "covariates": ["age"]}
    folder = analysed(
        tmp_path, blocks, sheet, design=design, spca=False, spls={"components": 1, "panel_size": 4}
    )

    results = load_results(folder)
    (hazard,) = results.patterns["hazards"].itertuples()
    assert hazard.significant and 0.7 < abs(np.log(hazard.hazard_ratio)) < 1.6
    assert results.analyses["spls/a__b"]["hazards"]["significant"].tolist() == [True, True]
    assert "OS_MONTHS" not in set(results.patterns["associations"]["variable"])
    assert results.analyses["spls/outcome"]["signature"].groupby("block").size().max() == 4
    page = reported(folder)
    assert {"survival", "baselines", "panel_sizes", "hazards", "pattern_hazards"} <= figures(page)
    assert "martingale" in words(page, "methods") and "The omics add" in words(page, "summary")
