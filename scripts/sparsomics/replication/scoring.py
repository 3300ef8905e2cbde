"""Apply a saved model to another cohort: scores, the features that were missing, and predictions."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.design.samples import encode_covariates
from sparsomics.errors import InputError
from sparsomics.io.problems import some
from sparsomics.models.saved import BlockModel, Model
from sparsomics.outcomes.classes import Classes
from sparsomics.outcomes.numeric import Numeric
from sparsomics.outcomes.protocol import Outcome
from sparsomics.replication.second_cohort import SecondCohort, as_labels, as_numbers
from sparsomics.wording import counted

# A batch that training never saw is centred on its own mean, which would leave nothing of a lone sample.
_SMALLEST_NEW_GROUP = 3
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Projection:
    """Arrays run over `samples`: all that have a block of the model, and its covariates."""

    model: Model
    cohort: SecondCohort
    samples: list[str]
    covariates: dict[str, np.ndarray]
    encoded: np.ndarray | None
    places: dict[int, np.ndarray]  # for each block present, the column of each of the model's features, or −1
    direct: np.ndarray  # (components, blocks, samples), NaN where a sample lacks the block
    in_training: np.ndarray
    observed: np.ndarray | None  # the outcome as written, if the cohort has it
    outcome: Outcome | None  # the same as the model codes it: NaN or −1 where it is unknown

    def values(self, b: int) -> np.ndarray:
        """The model's features of a block (features, samples), preprocessed; zero if missing."""
        trained, block = self.model.blocks[b], self.cohort.blocks[self.model.blocks[b].name]
        rows = pd.Index(block.samples).get_indexer(self.samples)
        return trained.values(block.values, self.places[b], self.encoded, block.row_offsets, rows)


def apply_model(model: Model, cohort: SecondCohort) -> Projection:
    present = {
        b: cohort.blocks[own.name] for b, own in enumerate(model.measured) if own.name in cohort.blocks
    }
    samples, covariates = _covariates(
        model, cohort, sorted({s for own in present.values() for s in own.samples})
    )
    encoded, new_groups = _encoded(model, covariates)
    direct = np.full((model.n_components, len(model.blocks), len(samples)), np.nan)
    places = {}
    for b, block in present.items():
        trained, places[b] = model.blocks[b], _places(model.blocks[b], block)
        rows = pd.Index(block.samples).get_indexer(samples)
        has = rows >= 0
        own = None if encoded is None else encoded[has]
        direct[:, b, has] = trained.weights @ trained.values(
            block.values, places[b], own, block.row_offsets, rows[has]
        )
    in_training = _in_training(model, samples, direct)
    observed, outcome = _outcome(model, cohort, samples)
    if outcome is not None:
        known, last = outcome.known, model.blocks[-1]
        scores = last.weights @ last.values(outcome.response(), np.arange(len(last.features)), encoded)
        direct[:, -1] = np.where(known, scores, np.nan)
    for group in new_groups:
        own = direct[:, :, group]
        counts = np.isfinite(own).sum(2, keepdims=True).clip(1)
        direct[:, :, group] = own - np.nansum(own, 2, keepdims=True) / counts
    in_training |= _in_training(model, samples, direct)
    return Projection(
        model, cohort, samples, covariates, encoded, places, direct, in_training, observed, outcome
    )


def _in_training(model: Model, samples: list[str], direct: np.ndarray) -> np.ndarray:
    return np.any([own.was_trained_on(samples, direct[0, b]) for b, own in enumerate(model.measured)], axis=0)


def _places(trained: BlockModel, block: PreparedBlock) -> np.ndarray:
    """A feature without any value counts as missing."""
    if len(set(trained.features)) < len(trained.features) or len(set(block.features)) < len(block.features):
        raise InputError(f"The block {block.name!r} repeats a feature name. Make the names unique.")
    places = pd.Index(block.features).get_indexer(trained.features)
    if isinstance(block.values, np.ndarray):
        found = np.flatnonzero(places >= 0)
        places[found[np.isnan(block.values[:, places[found]]).all(axis=0)]] = -1
    return places


def _covariates(
    model: Model, cohort: SecondCohort, samples: list[str]
) -> tuple[list[str], dict[str, np.ndarray]]:
    """The samples that have every covariate, and their values."""
    columns = {}
    for name, levels in model.covariates.items():
        if (column := cohort.column(name, samples)) is None:
            remedy = "" if levels is None else ", with one new name for all samples if they are one batch"
            raise InputError(f"The model adjusts for {name!r}. Give a sample sheet with that column{remedy}.")
        columns[name] = as_numbers(column) if levels is None else as_labels(column, levels)
    complete = ~pd.DataFrame(columns, samples).isna().any(axis=1).to_numpy()
    if not complete.any():
        raise InputError(f"No sample has all of the model's covariates: {some(list(columns))}. Fill them in.")
    if left_out := [sample for sample, has in zip(samples, complete, strict=True) if not has]:
        log.warning("Left out %s without a covariate: %s.", counted(len(left_out), "sample"), some(left_out))
    if model.within is not None:
        paired = complete & pd.Series(columns[model.within]).where(complete).duplicated(keep=False).to_numpy()
        if not paired.any():
            raise InputError(f"The model compares samples of one {model.within!r}. Give two or more of each.")
        if lone := np.array(samples, object)[complete & ~paired].tolist():
            log.warning("Left out, as the only sample of their %r: %s.", model.within, some(lone))
        complete = paired
    return np.array(samples, object)[complete].tolist(), {
        name: own[complete] for name, own in columns.items()
    }


def _encoded(model: Model, covariates: dict[str, np.ndarray]) -> tuple[np.ndarray | None, list[np.ndarray]]:
    """The covariates as in training, with a new group as the average of the known ones; and those groups."""
    columns, groups = [], []
    for name, levels in model.covariates.items():
        known, is_new = covariates[name], np.zeros(len(covariates[name]), bool)
        if levels and name == model.within:
            # Another cohort may number its subjects alike, so no training subject's own level is used.
            groups += [known == label for label in sorted(set(known))]
            known, is_new = np.full(len(known), levels[0]), ~is_new
        for label in sorted(set(known) - set(levels)) if levels else []:
            groups.append(covariates[name] == label)
            if groups[-1].sum() < _SMALLEST_NEW_GROUP:
                raise InputError(
                    f"{name!r} is {label!r} for {counted(groups[-1].sum(), 'sample')}. Training did not "
                    f"see that value, whose effect takes {_SMALLEST_NEW_GROUP} samples to estimate. "
                    "Merge or correct it."
                )
            log.info("%s %r is new, so its samples are centred on their own mean.", name, label)
            known, is_new = np.where(groups[-1], (levels or [])[0], known), is_new | groups[-1]
        if (own := encode_covariates({name: known}, {name: levels})) is not None:
            own[is_new] = 1 / (1 + own.shape[1])
            columns.append(own)
    return np.hstack(columns) if columns else None, groups


def _outcome(model: Model, cohort: SecondCohort, samples: list[str]) -> tuple[Any, Outcome | None]:
    if model.outcome is None or (column := cohort.column(model.outcome, samples)) is None:
        return None, None
    if model.classes is None:
        numbers = as_numbers(column)
        return numbers, Numeric(model.outcome, numbers)
    labels = as_labels(column, model.classes)
    if unknown := sorted({label for label in labels if label not in (None, *model.classes)}):
        log.warning(
            "%r has %s, but the model knows only %s. Those samples are predicted and not scored.",
            *(model.outcome, some(unknown), some(model.classes, 12)),
        )
    return labels, Classes(model.outcome, pd.Index(model.classes).get_indexer(labels), model.classes)
