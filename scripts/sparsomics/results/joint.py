"""What a joint model adds to the tables of an analysis: its links, and any outcome's predictions."""

from itertools import combinations

import numpy as np
import pandas as pd

from sparsomics.model_selection.novelty import novelty_p_values
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.results.outcome import add_outcome_tables
from sparsomics.solvers.agreement import correlations
from sparsomics.validation.significance import holm


def add_joint_tables(analysis: Analysis, tables: Tables) -> None:
    """A feature is stable or associated only in a block that its component joins."""
    study, blocks = analysis.study, tables["blocks"]
    assert study.block_weights is not None
    tables["links"] = links = _links(analysis)
    joined = links[links["joined"]]
    between = joined[~joined["to_outcome"]]
    members = [*zip(joined["block"], joined["component"], strict=True)]
    members += zip(between["other_block"], between["component"], strict=True)
    blocks["block_weight"] = np.repeat(study.block_weights[: study.n_measured], study.n_components)
    blocks["joined"] = pd.MultiIndex.from_frame(blocks[["block", "component"]]).isin(members)
    for name, finding in ("weights", "stable"), ("features", "associated"):
        tables[name][finding] &= pd.MultiIndex.from_frame(tables[name][["block", "component"]]).isin(members)
    if study.outcome is not None:
        add_outcome_tables(analysis, tables)


def _links(analysis: Analysis) -> pd.DataFrame:
    study, scores, held_out = analysis.study, analysis.fit.scores, analysis.evidence.held_out
    names = [block.name for block in analysis.model.blocks]
    present, unknown = study.present, np.full((len(scores), len(names), len(names)), np.nan)
    training, unseen = correlations(scores, present), held_out.by_pair.copy() if held_out else unknown
    for b, c in study.design.dropped_links:
        training[:, b, c] = unseen[:, b, c] = np.nan
    p_values, tested = _pair_p_values(analysis), study.tested_pairs
    rows = []
    for k, by_pair in enumerate(p_values):
        tests = dict(zip(tested, zip(by_pair, holm(by_pair), strict=True), strict=True))
        for b, c in combinations(range(len(names)), 2):
            p_value, p_adjusted = tests.get((b, c), (np.nan, np.nan))
            rows.append(
                {
                    "component": k + 1,
                    "block": names[b],
                    "other_block": names[c],
                    "to_outcome": c == study.n_measured,
                    "link": study.method.links[b, c],
                    "n_samples": (present[b] & present[c]).sum(),
                    "dropped": (b, c) in study.design.dropped_links,
                    "training_correlation": training[k, b, c],
                    "heldout_correlation": unseen[k, b, c],
                    "p_value": p_value,
                    "p_adjusted": p_adjusted,
                    "joined": p_adjusted <= study.plan.alpha,
                }
            )
    return pd.DataFrame(rows)


def _pair_p_values(analysis: Analysis) -> np.ndarray:
    """(components, tested pairs). A lone pair's test is the component's."""
    study, tests = analysis.study, analysis.evidence.tests
    if tests is None:
        return np.full((study.n_components, len(study.tested_pairs)), np.nan)
    if len(study.tested_pairs) == 1:
        return tests.p_values[:, None]
    return novelty_p_values(study, tests.folds, analysis.fit.scores, tests.n_dimensions)
