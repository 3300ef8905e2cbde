"""A fitted model that stands alone, and its JSON file. docs/replication.md describes the format."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from sparsomics import __version__
from sparsomics.design.samples import Levels
from sparsomics.errors import InputError
from sparsomics.files import atomic
from sparsomics.fitting.final import FinalFit
from sparsomics.fitting.study import Study
from sparsomics.model_selection.prediction import learn_signatures
from sparsomics.models import format_1
from sparsomics.models.personal import personal_categories, without_categories
from sparsomics.models.saved_predictor import predictor_record, read_predictor
from sparsomics.models.training import (
    Profiles,
    TrainingSamples,
    profile_columns,
    profile_values,
    training_file,
)
from sparsomics.outcomes.kinds import blank_outcome
from sparsomics.outcomes.predictor import Predictor
from sparsomics.solvers.operators.projector import Standardiser

FORMAT = "sparsomics model"
FORMAT_VERSION = 2
MODEL_FILE = "model.json"
TRANSFORM_KEYS = ("transform", "pseudocount", "target_sum")
_STORED_AS = {"deflation_matrix": "mixing"}
_NEVER_SAVED = ("training", "personal", "columns")


@dataclass(frozen=True)
class BlockModel:
    """Only the features that some component or the signature uses."""

    name: str
    features: list[str]
    n_features: int  # of the whole block
    preprocessing: Standardiser
    weights: np.ndarray  # (components, features)
    score_moments: np.ndarray  # (2, components): the training scores' means and standard deviations
    reading: dict[str, Any] = field(default_factory=dict)  # the per-sample transform: TRANSFORM_KEYS
    repeated: list[str] = field(default_factory=list)  # the features whose name the block had several times

    def values(
        self,
        matrix: Any,
        places: np.ndarray,
        covariates: np.ndarray | None,
        offsets: np.ndarray | None = None,
        rows: np.ndarray | None = None,
        studies: np.ndarray | None = None,
    ) -> np.ndarray:
        """(features, rows), preprocessed. `places` has each feature's column, or −1, which gives zeros."""
        found, rows = places >= 0, np.arange(matrix.shape[0]) if rows is None else rows
        values, preprocessing = np.zeros((len(places), len(rows))), _narrowed(self.preprocessing, found)
        offsets = None if offsets is None else offsets[rows]
        values[found] = preprocessing.apply(
            matrix[:, places[found]], np.arange(found.sum()), covariates, offsets, rows, studies
        ).T
        return values


@dataclass(frozen=True)
class Model:
    blocks: list[BlockModel]  # any outcome comes last
    links: np.ndarray  # (blocks, blocks): those by which the model is judged
    deflation_matrix: np.ndarray  # see projector.deflation_matrix
    covariates: Levels
    within: str | None = None  # in a paired design, the covariate within whose levels samples are compared
    subject: str | None = None
    study: str | None = None  # the covariate within whose levels every feature is standardised
    classes: list[str] | None = None
    event: str | None = None  # of a survival outcome, whose own name is its time's
    predictor: Predictor | None = None
    columns: Sequence[np.ndarray] = field(
        default=(), repr=False
    )  # each block's features in the training data
    training: TrainingSamples | format_1.TrainingScores | None = field(default=None, repr=False)
    personal: Mapping[str, list[str]] = field(default_factory=dict, repr=False)  # categories of one subject

    @classmethod
    def of(
        cls,
        study: Study,
        fit: FinalFit,
        names: Sequence[str],
        features: Sequence[Sequence[Any] | np.ndarray],
        samples: Sequence[Any] | None,
    ) -> Self:
        """`names` and `features` are those of the blocks without the outcome. Unnamed samples count up."""
        outcome, blocks = study.outcome, []
        training = _training_samples(study, fit, names, features, samples)
        needed, predictor = [np.asarray(weights.any(axis=0)) for weights in fit.weights], None
        if outcome is not None:
            names, features = [*names, outcome.name], [*features, outcome.labels]
            predictor = learn_signatures(
                study, fit.values, np.concatenate(needed), study.all_rows
            ).predictor()
            for mask, panel in zip(needed, predictor.panels, strict=False):
                mask[panel.features] = True
            needed[-1][:] = True
        columns = [np.flatnonzero(mask) for mask in needed]
        for b, (name, known, used) in enumerate(zip(names, features, columns, strict=True)):
            scores = fit.scores[:, b, study.sources[b].present]
            moments = np.array([scores.mean(axis=1), scores.std(axis=1)])
            preprocessing, weights = _narrowed(fit.standardisers[b], used), fit.weights[b][:, used]
            kept = [str(known[index]) for index in used.tolist()]
            repeated = repeated_among(kept, known)
            blocks.append(BlockModel(name, kept, len(known), preprocessing, weights, moments, {}, repeated))
        design = study.design
        model = cls(
            blocks,
            study.tested_links,
            fit.deflation_matrix,
            design.levels,
            design.paired_by,
            study=design.study_column,
        )
        model = replace(model, training=training, personal=personal_categories(design), columns=columns)
        if predictor is None:
            return model
        return replace(model, predictor=predictor.narrowed(columns[:-1]), **predictor.outcome.coding)

    @property
    def measured(self) -> list[BlockModel]:
        return self.blocks if self.predictor is None else self.blocks[:-1]

    @property
    def outcome(self) -> str | None:
        return None if self.predictor is None else self.blocks[-1].name

    @property
    def n_components(self) -> int:
        return len(self.deflation_matrix)

    def as_read(self, blocks: Mapping[str, Mapping[str, Any]], subject: str | None) -> Self:
        """With the transforms and the subject column of the config that the training cohort was read with."""
        measured = [
            replace(block, reading={key: blocks[block.name].get(key) for key in TRANSFORM_KEYS})
            for block in self.measured
        ]
        return replace(self, blocks=measured + self.blocks[len(measured) :], subject=subject)

    def deflate(self, direct: np.ndarray) -> np.ndarray:
        """Scores from direct ones, both (components, blocks, samples). NaN where they need a NaN."""
        absent = np.isnan(direct)
        scores = np.tensordot(self.deflation_matrix, np.where(absent, 0, direct))
        return np.where(np.tensordot(np.abs(self.deflation_matrix), absent) > 0, np.nan, scores)

    def anonymous(self) -> Self:
        """Without the categories that one subject has alone, whose effects are that subject's measurements.

        Samples of the other categories score as before. If none is left, the average one sets the centres.
        """
        if not self.personal:
            return self
        covariates, recoding = without_categories(self.covariates, self.personal)
        blocks = []
        for block in self.blocks:
            effects = recoding @ np.vstack([block.preprocessing.centre, block.preprocessing.slopes])
            preprocessing = replace(block.preprocessing, centre=effects[0], slopes=effects[1:])
            blocks.append(replace(block, preprocessing=preprocessing))
        predictor = self.predictor
        if predictor is not None:
            predictor = replace(predictor, baseline=recoding @ predictor.baseline)
        return replace(self, blocks=blocks, covariates=covariates, predictor=predictor, personal={})

    def save(self, path: str | Path) -> None:
        """Write the model, which is safe to send, and beside it the private file of its training samples."""
        record = {"format": FORMAT, "format_version": FORMAT_VERSION, "sparsomics": __version__}
        record |= {
            _STORED_AS.get(name, name): part
            for name, part in vars(self.anonymous()).items()
            if name not in _NEVER_SAVED
        }
        with atomic(Path(path)) as fresh:
            fresh.write_text(json.dumps(record, default=_plain, ensure_ascii=False) + "\n", encoding="utf-8")
        training_file(path).unlink(missing_ok=True)
        if isinstance(self.training, TrainingSamples):
            self.training.save(training_file(path))


def load_model(path: str | Path) -> Model:
    """Read a saved model. It holds names and numbers only, so a stranger's file is safe to open.

    Parameters
    ----------
    path : str or Path
        A `model.json` of a results folder, or what an estimator's `save` wrote.

    Returns
    -------
    Model
        For `project`. It knows its training samples if their private file lies beside it.

    Examples
    --------
    >>> from sparsomics import SparsePLS, load_model, simulate
    >>> X, Y = simulate.planted_cohort(60, (40, 20), support=10, strengths=1.5).blocks
    >>> SparsePLS(1, keep=5).fit(X, Y).save("model.json")
    >>> len(load_model("model.json").blocks[0].features)
    5
    """
    private = training_file(path)
    training = TrainingSamples.load(private) if private.is_file() else None
    try:
        record = json.loads(Path(path).read_bytes())
        if record["format"] != FORMAT:
            raise KeyError("format")
        if record["format_version"] == 1:
            scores, within = format_1.upgrade(record), record["within"]
            subjects = {} if within is None else {within: record["covariates"][within]}
            return replace(_model(record), training=scores, personal=subjects)
        if record["format_version"] <= FORMAT_VERSION:
            return replace(_model(record), training=training)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give a {MODEL_FILE} of a finished run.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a saved model, or is damaged. Give a run's {MODEL_FILE}.") from error
    raise InputError(
        f"{path} is a model of format {record['format_version']}. Upgrade sparsomics to read it."
    )


def repeated_among(features: Sequence[str], names: Sequence[Any] | np.ndarray) -> list[str]:
    """The `features` that a file had more than once. The readers number a name's repeats."""
    known = set(names)
    return [feature for feature in features if f"{feature} (2)" in known]


def _training_samples(
    study: Study, fit: FinalFit, names: Sequence[str], features: Sequence[Any], samples: Sequence[Any] | None
) -> TrainingSamples:
    counted, profiles = np.arange(study.n_samples), {}
    for b, (name, source) in enumerate(zip(names, study.sources, strict=False)):
        columns = profile_columns(fit.weights[b], fit.standardisers[b].factor > 0, study.n_samples)
        rows = counted if source.rows is None else source.rows
        profiles[name] = Profiles(
            np.array([str(features[b][column]) for column in columns.tolist()], str),
            profile_values(source.matrix, columns, rows, source.offsets),
        )
    ids = np.array([str(sample) for sample in (counted if samples is None else samples)])
    return TrainingSamples(ids, ids[:0] if study.design.subjects is None else study.design.subjects, profiles)


def _narrowed(standardiser: Standardiser, features: np.ndarray) -> Standardiser:
    parts = {name: part[..., features] for name, part in vars(standardiser).items() if part is not None}
    return replace(standardiser, **parts)


def _plain(value: Any) -> Any:
    if isinstance(value, Predictor):
        return predictor_record(value)
    return vars(value) if is_dataclass(value) else value.tolist()


def _model(record: dict[str, Any]) -> Model:
    given = {
        key.name: record[_STORED_AS.get(key.name, key.name)]
        for key in fields(Model)
        if key.name not in _NEVER_SAVED
    }
    deflation_matrix = np.array(record["mixing"], np.float64)
    given |= {"links": np.array(record["links"], np.float64), "deflation_matrix": deflation_matrix}
    given["blocks"] = [_block(block, len(deflation_matrix)) for block in record["blocks"]]
    if record["predictor"] is not None:
        *measured, last = given["blocks"]
        outcome = blank_outcome(last.name, record["classes"], record["event"])
        widths = [len(block.features) for block in measured]
        given["predictor"] = read_predictor(record["predictor"], outcome, widths)
    model, n_blocks = Model(**given), len(given["blocks"])
    if deflation_matrix.shape != (len(deflation_matrix), n_blocks) * 2 or model.links.shape != (
        n_blocks,
        n_blocks,
    ):
        raise ValueError("blocks")
    return model


def _block(record: dict[str, Any], n_components: int) -> BlockModel:
    parts, width = _arrays(record["preprocessing"]), len(record["features"])
    # JSON keeps no shape for a matrix without rows.
    parts["slopes"] = parts["slopes"].reshape(len(parts["slopes"]), width)
    if any(part.shape[-1:] != (width,) for part in parts.values() if part is not None):
        raise ValueError("preprocessing")
    weights = np.array(record["weights"], np.float64).reshape(n_components, width)
    moments = np.array(record["score_moments"], np.float64).reshape(2, n_components)
    record.update(preprocessing=Standardiser(**parts), weights=weights, score_moments=moments)
    return BlockModel(**record)


def _arrays(record: dict[str, Any]) -> dict[str, Any]:
    return {name: None if part is None else np.array(part, np.float64) for name, part in record.items()}
