"""The models that a signature is compared with, learnt from the same training rows and inner folds."""

from dataclasses import replace

import numpy as np

from sparsomics import defaults
from sparsomics.design.samples import Design
from sparsomics.design.splits import Folds
from sparsomics.model_selection.panels import PanelPool
from sparsomics.model_selection.prediction import Signatures
from sparsomics.model_selection.weighing import blend
from sparsomics.outcomes.predictor import with_intercept
from sparsomics.outcomes.regression import by_output, regress, standardised

# On standardised terms. It keeps the effects of many rare categories finite.
_PRECISION = 1.0
_INTERCEPT_PRECISION = 1e-3


def elastic_net(signatures: Signatures) -> tuple[np.ndarray, int]:
    """What one elastic net on all the blocks adds to the baseline (samples, outputs), and its size."""
    pools, folds, rows = signatures.pools, signatures.folds, signatures.rows
    inner = Folds(np.vstack([folds.training, rows])[:, rows], folds.held_out[:, rows])
    panel, held_out = PanelPool.side_by_side(pools, inner).elastic_net(defaults.ELASTIC_NET_SIZES)
    edges, parts = np.cumsum([0, *(len(pool.columns) for pool in pools)]), []
    for pool, start, stop in zip(pools, edges, edges[1:], strict=False):
        part = panel.take((start <= panel.features) & (panel.features < stop))
        parts.append(replace(part, features=pool.columns[part.features - start]))
    opinion = np.nansum(signatures.opinions(parts), axis=0, keepdims=True)
    calibrated = blend(signatures.target.outcome, held_out[None]).linear(opinion)
    return signatures.target.added(calibrated), len(panel.features)


def clinical_models(signatures: Signatures, design: Design, opinions: np.ndarray) -> dict[str, np.ndarray]:
    """What the covariates add to the baseline, alone and beside the signature; nothing if there are none.

    The signature enters by its cross-validated values, as its fitted ones would crowd the covariates out.
    """
    if (covariates := clinical_columns(design)) is None:
        return {}
    target, rows, chosen = signatures.target, signatures.rows, signatures.chosen
    n_outputs = opinions.shape[2]
    clinical = by_output(with_intercept(len(rows), standardised(covariates, rows)), n_outputs)
    precisions = np.where(np.arange(len(clinical) + 1) < n_outputs, _INTERCEPT_PRECISION, _PRECISION)
    fit = regress(target.outcome, clinical[:, rows], precisions[:-1])
    alone = together = np.tensordot(fit.coefficients, clinical, 1)

    opinions = opinions.copy()
    opinions[:, rows] = chosen.held_out
    omics = chosen.blend.linear(opinions) - chosen.blend.intercepts
    terms = np.concatenate([clinical, omics[None] / (omics[rows].std() or 1)])
    fit = regress(target.outcome, terms[:, rows], precisions, np.append(fit.coefficients, 0))
    if fit.coefficients[-1] > 0:
        together = np.tensordot(fit.coefficients, terms, 1)
    return {"clinical": target.added(alone), "clinical_and_omics": target.added(together)}


def clinical_columns(design: Design) -> np.ndarray | None:
    """The covariates without the subjects or studies, whose levels a held-out sample never shares."""
    if design.covariates is None:
        return None
    widths = [1 if levels is None else len(levels) - 1 for levels in design.levels.values()]
    wanted = np.repeat(
        [name not in (design.paired_by, design.study_column) for name in design.levels], widths
    )
    return design.covariates[:, wanted] if wanted.any() else None
