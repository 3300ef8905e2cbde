"""Which samples of a second cohort the model was trained on, or come from a subject that it was."""

import logging
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from sparsomics.design.repeats import repeated_pairs
from sparsomics.io.problems import some
from sparsomics.models import format_1
from sparsomics.models.saved import Model
from sparsomics.models.training import TrainingSamples, profile_values
from sparsomics.replication.second_cohort import SecondCohort

# Two cohorts often number their samples or subjects alike. Their likeness tells whether namesakes are one.
_FEWEST_TO_CLEAR_SUBJECTS, _CHANCE_Z = 10, 2
_FEWEST_TO_MATCH_IDS, _SAME_SAMPLE_LIKENESS = 5, 0.9
_MOST_NAMESAKES = 200
log = logging.getLogger(__name__)


def in_training(
    model: Model, cohort: SecondCohort, samples: list[str], versions: list[np.ndarray]
) -> np.ndarray:
    """`versions` are the samples' direct scores (components, blocks, samples), under each centring."""
    seen = np.any([_has_training_moments(model, model.deflate(direct)) for direct in versions], axis=0)
    column = None if cohort.subject is None else cohort.column(cohort.subject, samples)
    subjects = None if column is None else column.map(_as_name).to_numpy()
    if isinstance(model.training, format_1.TrainingScores):
        for direct, b in product(versions, range(len(model.measured))):
            seen |= model.training.recognise(b, samples, direct[0, b])
    elif model.training is not None:
        profiles = list(_profiles(model.training, cohort, samples))
        seen |= _copies(profiles, len(samples)) | _namesakes(model.training, profiles, samples, subjects)
    return seen if subjects is None else pd.Series(subjects).isin(subjects[seen]).to_numpy()


def _has_training_moments(model: Model, scores: np.ndarray) -> np.ndarray:
    """The model alone knows the whole training cohort, by the exact means and spreads of its scores."""
    seen = np.zeros(scores.shape[2], bool)
    for b, block in enumerate(model.measured):
        if (has := ~np.isnan(scores[0, b])).any() and (spread := block.score_moments[1, 0]) > 0:
            moments = scores[0, b, has].mean(), scores[0, b, has].std()
            seen |= has & np.allclose(moments, block.score_moments[:, 0], rtol=0, atol=1e-6 * spread)
    return seen


def _profiles(
    training: TrainingSamples, cohort: SecondCohort, samples: list[str]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each block, the old and the new samples' values of the features that both have, in training SDs."""
    for name, (features, old) in training.profiles.items():
        if (block := cohort.blocks.get(name)) is None:
            continue
        columns = pd.Index(block.features).get_indexer(features)
        rows, table = pd.Index(block.samples).get_indexer(samples), pd.DataFrame(old)
        centres, spreads = table.mean().to_numpy(), table.std().to_numpy()
        if (usable := (columns >= 0) & (spreads > 0)).any():
            offsets = None if block.row_offsets is None else block.row_offsets[rows]
            new = profile_values(block.values, columns[usable], rows, offsets)
            yield (
                (old[:, usable] - centres[usable]) / spreads[usable],
                (new - centres[usable]) / spreads[usable],
            )


def _copies(profiles: list[tuple[np.ndarray, np.ndarray]], n_samples: int) -> np.ndarray:
    """Training samples under any name."""
    seen = np.zeros(n_samples, bool)
    for profile in profiles:
        old, new = (pd.DataFrame(values).dropna(how="all") for values in profile)
        if (
            len(np.unique(old)) > old.size / 2
        ):  # so finely graded that even a few features never tie by chance
            rows = {row.tobytes() for row in old.to_numpy()}
            seen[new.index] |= np.array([row.tobytes() in rows for row in new.to_numpy()], bool)
        # Copies stand out only as a minority, so the new samples are searched a part at a time.
        n_parts = 1 if len(new) > 3 * len(old) else 1 + 4 * len(new) // len(old)
        # Samples that were processed again may all have moved alike.
        for version, start in product((new, new - new.mean()), range(n_parts)):
            part = version.iloc[start::n_parts]
            pairs = repeated_pairs(np.vstack([old, part])) - len(old)
            seen[part.index[pairs[(pairs[:, 0] < 0) & (pairs[:, 1] >= 0), 1]]] = True
    return seen


def _namesakes(
    training: TrainingSamples,
    profiles: list[tuple[np.ndarray, np.ndarray]],
    samples: list[str],
    subjects: np.ndarray | None,
) -> np.ndarray:
    """A subject's id counts unless the data show strangers. A sample's id counts if they show one person."""
    same_id = _first_with(training.samples, np.array(samples))
    likeness = _likeness(profiles, same_id)
    is_one = len(likeness) >= _FEWEST_TO_MATCH_IDS and np.median(likeness) >= _SAME_SAMPLE_LIKENESS
    seen = (same_id >= 0) & is_one
    if subjects is not None or len(training.subjects):
        old = training.subjects if len(training.subjects) else training.samples
        same_subject = _first_with(old, np.array(samples) if subjects is None else subjects)
        likeness = _likeness(profiles, same_subject)
        z = (likeness - 0.5).sum() * np.sqrt(12 / max(len(likeness), 1))
        if len(likeness) < _FEWEST_TO_CLEAR_SUBJECTS or z >= _CHANCE_Z:
            return seen | (same_subject >= 0)
        names = some(sorted(set(old[same_subject[same_subject >= 0]].tolist())))
        log.info("The subjects %s are unlike their namesakes in training, and count as new.", names)
    return seen


def _first_with(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """For each new name, the first training row that has it, or −1."""
    names, rows = np.unique([_as_name(name) for name in old.tolist()], return_index=True)
    places = pd.Index(names).get_indexer([_as_name(name) for name in new.tolist()])
    return np.where(places >= 0, rows[places], -1)


def _as_name(name: object) -> str:
    """A column of whole numbers may have been read as floats."""
    return str(name).removesuffix(".0")


def _likeness(profiles: list[tuple[np.ndarray, np.ndarray]], namesake: np.ndarray) -> np.ndarray:
    """For each name, the share of training samples that its new sample resembles less than its namesake."""
    olds, news = (part[:_MOST_NAMESAKES] for part in np.unique(namesake, return_index=True))
    olds, news = olds[olds >= 0], news[olds >= 0]
    if not len(olds) or not profiles:
        return np.zeros(0)
    old = np.nan_to_num(np.hstack([values for values, _ in profiles]))
    new = pd.DataFrame(np.hstack([values[news] for _, values in profiles]))
    # Their own mean takes any batch shift out of the new samples.
    cosines = (new - new.mean()).fillna(0).to_numpy() @ old.T / np.linalg.norm(old, axis=1).clip(1e-30)
    matched = cosines[np.arange(len(olds)), olds, None]
    return ((cosines < matched).sum(axis=1) + ((cosines == matched).sum(axis=1) - 1) / 2) / (len(old) - 1)
