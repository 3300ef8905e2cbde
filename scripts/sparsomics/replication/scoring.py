"""Apply a saved model to another cohort: scores, the features that were missing, and predictions."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparsomics.cohort.prepared import PreparedBlock
from sparsomics.errors import InputError
from sparsomics.io.problems import some
from sparsomics.models.saved import BlockModel, Model
from sparsomics.outcomes.classes import Classes
from sparsomics.outcomes.numeric import Numeric
from sparsomics.outcomes.predictor import Panel
from sparsomics.outcomes.protocol import Outcome
from sparsomics.outcomes.survival import Survival
from sparsomics.replication.recognition import in_training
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
    studies: np.ndarray | None  # numbered among these samples, if the model was fitted within studies
    places: dict[int, np.ndarray]  # for each block present, the column of each of the model's features, or −1
    direct: np.ndarray  # (components, blocks, samples), NaN where a sample lacks the block
    in_training: np.ndarray
    new_groups: list[np.ndarray]  # categories that the model does not know, each centred on its own mean
    observed: np.ndarray | None  # the outcome as written, if the cohort has it
    outcome: Outcome | None  # the same as the model codes it: NaN or −1 where it is unknown

    @property
    def recentred(self) -> np.ndarray:
        return np.any([np.zeros(len(self.samples), bool), *self.new_groups], axis=0)

    def opinion(self, b: int, panel: Panel) -> np.ndarray:
        """(samples, outputs), NaN for a sample that lacks the block, or all of the model's features in it."""
        if b not in self.places or (self.places[b] < 0).all():
            return np.full((len(self.samples), len(panel.coefficients)), np.nan)
        values, has = self.values(b)[panel.features], ~np.isnan(self.direct[0, b])
        values[self.places[b][panel.features] < 0] = panel.centre[self.places[b][panel.features] < 0, None]
        for members in (group & has for group in self.new_groups if (group & has).any()):
            values[:, members] += (panel.centre - values[:, members].mean(axis=1))[:, None]
        return np.where(has[:, None], panel.opinion(values), np.nan)

    def values(self, b: int) -> np.ndarray:
        """The model's features of a block (features, samples), preprocessed; zero if missing."""
        trained, block = self.model.blocks[b], self.cohort.blocks[self.model.blocks[b].name]
        rows = pd.Index(block.samples).get_indexer(self.samples)
        return trained.values(
            block.values, self.places[b], self.encoded, block.row_offsets, rows, self.studies
        )


def apply_model(model: Model, cohort: SecondCohort) -> Projection:
    model = model.anonymous()  # so that it scores as its file does
    present = {
        b: cohort.blocks[block.name] for b, block in enumerate(model.measured) if block.name in cohort.blocks
    }
    in_any = sorted({sample for block in present.values() for sample in block.samples})
    samples, covariates = _covariates(model, cohort, in_any)
    encoded, new_groups = _encoded(model, covariates)
    studies = None if model.study is None else pd.factorize(covariates[model.study])[0]
    direct = np.full((model.n_components, len(model.blocks), len(samples)), np.nan)
    places = {}
    for b, block in present.items():
        trained, places[b] = model.blocks[b], _places(model.blocks[b], block)
        rows = pd.Index(block.samples).get_indexer(samples)
        values = trained.values(block.values, places[b], encoded, block.row_offsets, rows, studies)
        direct[:, b] = np.where(rows >= 0, trained.weights @ values, np.nan)
    observed, outcome = _outcome(model, cohort, samples)
    if outcome is not None:
        known, last = outcome.known, model.blocks[-1]
        columns, rows = np.arange(len(last.features)), np.where(known, np.arange(len(known)), -1)
        scores = last.weights @ last.values(outcome.response(), columns, encoded, None, rows, studies)
        direct[:, -1] = np.where(known, scores, np.nan)
    as_given = direct.copy()
    for group in new_groups:
        members = direct[:, :, group]
        counts = np.isfinite(members).sum(2, keepdims=True).clip(1)
        direct[:, :, group] = members - np.nansum(members, 2, keepdims=True) / counts
    seen = in_training(model, cohort, samples, [as_given, direct])
    return Projection(
        model,
        cohort,
        samples,
        covariates,
        encoded,
        studies,
        places,
        direct,
        seen,
        new_groups,
        observed,
        outcome,
    )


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
        column = cohort.column(name, samples)
        if column is None and name == model.study:
            columns[name] = np.full(len(samples), "a new study", object)
            continue
        if column is None:
            remedy = "" if levels is None else ", with one new name for all samples if they are one batch"
            raise InputError(f"The model adjusts for {name!r}. Give a sample sheet with that column{remedy}.")
        columns[name] = as_numbers(column) if levels is None else as_labels(column, levels)
    complete = ~pd.DataFrame(columns, samples).isna().any(axis=1).to_numpy()
    if not complete.any():
        raise InputError(f"No sample has all of the model's covariates: {some(list(columns))}. Fill them in.")
    if left_out := [sample for sample, has in zip(samples, complete, strict=True) if not has]:
        log.warning("Left out %s without a covariate: %s.", counted(len(left_out), "sample"), some(left_out))
    for name, levels in model.covariates.items():
        if levels is not None:
            # Even a known study is standardised on the rows at hand.
            known = [] if name == model.study else levels
            complete = _in_estimable_groups(name, pd.Series(columns[name], samples), known, complete, model)
    kept = np.array(samples, object)[complete].tolist()
    return kept, {name: column[complete] for name, column in columns.items()}


def _in_estimable_groups(
    name: str, labels: pd.Series, known: list[str], usable: np.ndarray, model: Model
) -> np.ndarray:
    fewest = 2 if name == model.within else _SMALLEST_NEW_GROUP
    sizes = labels.map(labels[usable].value_counts())
    too_few = usable & (~labels.isin(known) & (sizes < fewest)).to_numpy()
    if too_few.any():
        reason = (
            f"The model does not know {some(sorted(set(labels[too_few])))} of {name!r}, "
            f"and it takes {fewest} samples to estimate each one's effect."
        )
        if not (usable & ~too_few).any():
            raise InputError(f"{reason} Give more samples of each, or merge or correct the values.")
        log.warning("%s Left out: %s.", reason, some(labels.index[too_few].tolist()))
    return usable & ~too_few


def _encoded(model: Model, covariates: dict[str, np.ndarray]) -> tuple[np.ndarray | None, list[np.ndarray]]:
    """The covariates as in training, with a new group as the average of the known ones; and those groups."""
    columns, groups = [], []
    for name, levels in model.covariates.items():
        if levels is None:
            columns.append(covariates[name][:, None])
            continue
        indicators = (covariates[name][:, None] == np.array(levels, object)).astype(np.float64)
        indicators[~indicators.any(axis=1)] = 1 / max(len(levels), 1)
        columns.append(indicators[:, 1:])
        new = sorted(set(covariates[name]) - set(levels))
        groups += [covariates[name] == label for label in new]
        if new and name != model.within:
            log.info("These values of %r are new, so each is centred on its own mean: %s.", name, some(new))
    return np.hstack(columns) if columns else None, groups


def _outcome(model: Model, cohort: SecondCohort, samples: list[str]) -> tuple[Any, Outcome | None]:
    if model.outcome is None or (column := cohort.column(model.outcome, samples)) is None:
        return None, None
    if model.event is not None:
        if (events := cohort.column(model.event, samples)) is None:
            return None, None
        survival = Survival.read(model.outcome, as_numbers(column), model.event, events.tolist())
        return survival.times, survival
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
