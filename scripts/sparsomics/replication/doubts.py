"""Signs that a block of a second cohort is not what the model was trained on."""

import numpy as np
import pandas as pd
from scipy import special

from sparsomics.io.problems import some
from sparsomics.models.saved import BlockModel, repeated_among
from sparsomics.replication.scoring import Projection

# In training standard deviations. A cohort of one class alone stays within these.
_FARTHEST_SCORES, _FARTHEST_FEATURES, _LEAST_SPREAD = 3, 2, 0.4
_FEWEST_FOR_SPREAD, _CHANCE = 5, 1e-4
# With more than this share of the squared weights missing, a score is hardly the same.
MOST_MISSING_WEIGHT = 0.5


def doubts(projection: Projection, scores: np.ndarray) -> pd.DataFrame:
    """A row for each `block` that is in doubt, with the `reason`."""
    rows = []
    for b, places in projection.places.items():
        trained = projection.model.blocks[b]
        given = projection.cohort.blocks[trained.name].features
        if repeated := sorted(set(repeated_among(trained.features, given)) - set(trained.repeated)):
            rows.append((trained.name, f"it has {some(repeated)} more than once, and only the first is used"))
        missing = _missing_weight(trained.weights, places)
        if (predictor := projection.model.predictor) is not None:
            panel = predictor.panels[b]  # an assay may measure these features and no others
            missing = _missing_weight(panel.coefficients, places[panel.features])
        if missing > MOST_MISSING_WEIGHT and (places >= 0).any():
            rows.append((trained.name, "it lacks the features that carry most of its weight"))
        has = ~np.isnan(projection.direct[0, b])
        measured = (places >= 0) & (trained.preprocessing.factor > 0)
        if has.any() and measured.any():
            values = projection.values(b)[measured][:, has]
            if reason := _other_units(
                trained, scores[:, b, has], values, projection.recentred[has], measured
            ):
                rows.append((trained.name, f"{reason}, as after another transform, unit or normalisation"))
    return pd.DataFrame(rows, columns=["block", "reason"])


def _missing_weight(weights: np.ndarray, places: np.ndarray) -> float:
    return float(np.square(weights[:, places < 0]).sum() / (np.square(weights).sum() or 1))


def _other_units(
    trained: BlockModel, scores: np.ndarray, values: np.ndarray, recentred: np.ndarray, measured: np.ndarray
) -> str | None:
    """Features are asked too where training standardised them: weights of both signs can hide their shift."""
    means, spreads = trained.score_moments
    usable = (spreads > 0) & trained.weights[:, measured].any(axis=1) & ~np.isnan(scores).any(axis=1)
    scores = (scores[usable] - means[usable, None]) / spreads[usable, None]
    learnt, n_samples = trained.preprocessing, scores.shape[1]
    is_standardised = not np.allclose(learnt.centre, 0) and not np.allclose(learnt.factor, 1)
    varying = values if is_standardised else scores
    if n_samples >= _FEWEST_FOR_SPREAD and len(varying):
        spread = np.sqrt(varying.var(axis=1, ddof=1).mean())
        by_chance = np.sqrt(special.chdtri(n_samples - 1, 1 - _CHANCE) / (n_samples - 1))
        if spread < min(_LEAST_SPREAD, by_chance):
            return f"its values vary {spread:.2g} times as much as in training"
    distance = np.sqrt(np.square(scores).mean(axis=1)).max(initial=0)
    if distance > _FARTHEST_SCORES + 2 / np.sqrt(n_samples):
        return f"its scores lie {distance:.1f} standard deviations from the training mean"
    if is_standardised and (n_samples := np.count_nonzero(~recentred)):
        distance = np.median(np.abs(values[:, ~recentred].mean(axis=1)))
        if distance > _FARTHEST_FEATURES + 2 / np.sqrt(n_samples):
            return f"its features lie {distance:.1f} standard deviations from their training means"
    return None
