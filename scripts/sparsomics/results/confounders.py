"""Whether a component survives something technical: sequencing depth, or a batch that was not declared.

It survives if its strongest link keeps half of its held-out covariance once that is regressed out. A total
measures depth with error, so what is left of two scores that follow depth still correlates, but is small.
"""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from sparsomics.model_selection.novelty import side_pairs
from sparsomics.results.analysis import Analysis, Tables
from sparsomics.solvers.alignment import centred_unit_rows

# Names by which sample sheets record how samples were handled.
TECHNICAL = re.compile(
    r"batch|(?<![a-z])(plate|run|lane|flow.?cell|chip|slide|array|site|cent(er|re)|lab|date|"
    r"operator|instrument|platform|kit|rin|depth|n.?counts?|n.?umis?|lib(rary)?.?size)(?![a-z])",
    re.IGNORECASE,
)
_SURVIVING_SHARE = 0.5
# Passed from an analysis to the stage that has the sample sheet, and never written.
_LINKS, _COVARIATES = "strongest_links", "covariates"


def add_depth(analysis: Analysis, tables: Tables) -> None:
    study, tests = analysis.study, analysis.evidence.tests
    if tests is None:
        return
    pairs = np.array(side_pairs(study))
    strongest = pairs[tests.held_out.by_pair[:, pairs[:, 0], pairs[:, 1]].argmax(axis=1)]
    sides = np.take_along_axis(tests.held_out.sides, strongest[:, :, None], axis=1)[: tests.n_dimensions]
    tables[_LINKS] = pd.DataFrame(sides.reshape(-1, study.n_samples).T, pd.Index(analysis.samples))
    tables[_COVARIATES] = pd.DataFrame(study.design.covariates, pd.Index(analysis.samples), dtype=float)
    if study.log_depths is not None:
        survives = np.ones(study.n_components, bool)
        survives[: len(sides)] = (
            _shares_left(sides, study.log_depths, tables[_COVARIATES].to_numpy()) >= _SURVIVING_SHARE
        )
        tables["components"]["survives_depth"] = survives


def add_batch(tables: Tables, sheet: pd.DataFrame, declared: Collection[str]) -> None:
    """Name the undeclared column that is called like a batch and weakens each component most."""
    links, covariates = (tables.pop(name, pd.DataFrame()) for name in (_LINKS, _COVARIATES))
    names = [name for name in sheet if TECHNICAL.search(str(name)) and name not in declared]
    if not (names and links.size):
        return
    sides, shares = links.to_numpy().T.reshape(-1, 2, len(links)), {}
    for name, column in sheet[names].reindex(links.index).items():
        known, is_number = column.notna().to_numpy(), column.dtype.kind in "fiu"
        # A column of ids would explain everything.
        if 1 < column.nunique() <= (known.sum() if is_number else known.sum() / 2):
            terms = column[known].to_frame() if is_number else pd.get_dummies(column[known])
            shares[name] = _shares_left(
                sides[..., known], terms.to_numpy(np.float64), covariates.to_numpy()[known]
            )
    if shares:
        by_column, components = pd.DataFrame(shares), tables["components"]
        components["batch"] = by_column.idxmin(axis=1)
        components["survives_batch"] = ~(by_column.min(axis=1).reindex(components.index) < _SURVIVING_SHARE)


def _shares_left(links: np.ndarray, terms: np.ndarray, covariates: np.ndarray) -> np.ndarray:
    """Of each component. The covariates can hide the terms, so they are regressed out too."""
    before, after = (
        np.array([_partial_covariance(link, given) for link in links])
        for given in (covariates, np.hstack([covariates, terms]))
    )
    return np.divide(after, before, out=np.ones(len(links)), where=before > 0)


def _partial_covariance(link: np.ndarray, terms: np.ndarray) -> float:
    """Of two scores (2, samples) given `terms` (samples, terms), for each degree of freedom that is left."""
    if (rows := ~np.isnan(link).any(axis=0)).sum() < 3:
        return 0.0
    scores, terms = centred_unit_rows(link[:, rows]), centred_unit_rows(terms[rows].T).T
    slopes, _, rank, _ = np.linalg.lstsq(terms, scores.T, rcond=1e-9)
    return float(np.vecdot(*(scores - (terms @ slopes).T)) / max(rows.sum() - 1 - rank, 1))
