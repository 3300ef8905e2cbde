"""A fitted model that stands alone, and its JSON file. docs/replication.md describes the format."""

import hashlib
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
from sparsomics.model_selection.prediction import Predictor, learn_predictor
from sparsomics.solvers.operators.projector import Standardiser

FORMAT = "sparsomics model"
FORMAT_VERSION = 1
MODEL_FILE = "model.json"
TRANSFORM_KEYS = ("transform", "pseudocount", "target_sum")
_STORED_KEYS = {"filter_reason": "fate"}
_SCORE_DIGITS = 6
# Samples with training ids whose scores follow the training scores this closely were only processed again.
_SAME_SAMPLES_CORRELATION = 0.9
_FEWEST_TO_CORRELATE = 5


@dataclass(frozen=True)
class BlockModel:
    """Only the features that some component uses."""

    name: str
    features: list[str]
    n_features: int  # of the whole block
    preprocessing: Standardiser
    weights: np.ndarray  # (components, features)
    score_moments: np.ndarray  # (2, components): the training scores' means and standard deviations
    training_scores: dict[str, float]  # of the first component, by a digest of the sample's id
    reading: dict[str, Any] = field(default_factory=dict)  # the per-sample transform: TRANSFORM_KEYS

    def values(
        self,
        matrix: Any,
        places: np.ndarray,
        covariates: np.ndarray | None,
        offsets: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> np.ndarray:
        """(features, rows), preprocessed. `places` has each feature's column, or −1, which gives zeros."""
        found, rows = places >= 0, np.arange(matrix.shape[0]) if rows is None else rows
        values, own = np.zeros((len(places), len(rows))), _narrowed(self.preprocessing, found)
        offsets = None if offsets is None else offsets[rows]
        values[found] = own.apply(
            matrix[:, places[found]], np.arange(found.sum()), covariates, offsets, rows
        ).T
        return values

    def was_trained_on(self, samples: Sequence[str], first_scores: np.ndarray) -> np.ndarray:
        """An id alone may recur in an unrelated cohort, so the sample's score must agree too."""
        before = np.array([self.training_scores.get(_digest(sample), np.nan) for sample in samples])
        namesakes = ~np.isnan(before + first_scores)
        pairs = np.array([before, first_scores])[:, namesakes]
        can_correlate = namesakes.sum() >= _FEWEST_TO_CORRELATE and np.ptp(pairs, axis=1).all()
        if can_correlate and np.corrcoef(pairs)[0, 1] >= _SAME_SAMPLES_CORRELATION:
            return namesakes
        return np.isclose(first_scores, before, rtol=10.0 ** (1 - _SCORE_DIGITS), atol=0)


@dataclass(frozen=True)
class Model:
    blocks: list[BlockModel]  # any outcome comes last
    links: np.ndarray  # (blocks, blocks): those by which the model is judged
    mixing: np.ndarray  # see projector.mixing
    covariates: Levels
    within: str | None = None  # in a paired design, the covariate within whose levels samples are compared
    subject: str | None = None
    classes: list[str] | None = None
    predictor: Predictor | None = None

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
        digests = [_digest(sample) for sample in (range(study.n_samples) if samples is None else samples)]
        if outcome is not None:
            names, features = [*names, outcome.name], [*features, outcome.labels]
        for b, (name, known) in enumerate(zip(names, features, strict=True)):
            used = np.flatnonzero(fit.weights[b].any(axis=0) | (b == study.n_measured))
            scores = fit.scores[:, b]
            first = [float(f"{score:.{_SCORE_DIGITS}g}") for score in scores[0].tolist()]
            by_digest = {} if b == study.n_measured else dict(sorted(zip(digests, first, strict=True)))
            moments = np.array([scores.mean(axis=1), scores.std(axis=1)])
            preprocessing, weights = _narrowed(fit.standardisers[b], used), fit.weights[b][:, used]
            kept = [str(known[index]) for index in used.tolist()]
            blocks.append(BlockModel(name, kept, len(known), preprocessing, weights, moments, by_digest))
        model = cls(blocks, study.tested_links, fit.mixing, study.design.levels, study.design.paired_by)
        if outcome is None:
            return model
        classes = outcome.labels if outcome.kind == "class" else None
        return replace(model, classes=classes, predictor=learn_predictor(study, fit.values, fit.scores))

    @property
    def measured(self) -> list[BlockModel]:
        return self.blocks if self.predictor is None else self.blocks[:-1]

    @property
    def outcome(self) -> str | None:
        return None if self.predictor is None else self.blocks[-1].name

    @property
    def n_components(self) -> int:
        return len(self.mixing)

    def as_read(self, blocks: Mapping[str, Mapping[str, Any]], subject: str | None) -> Self:
        """With the transforms and the subject column of the config that the training cohort was read with."""
        measured = [
            replace(own, reading={key: blocks[own.name].get(key) for key in TRANSFORM_KEYS})
            for own in self.measured
        ]
        return replace(self, blocks=measured + self.blocks[len(measured) :], subject=subject)

    def deflate(self, direct: np.ndarray) -> np.ndarray:
        """Scores from direct ones, both (components, blocks, samples). NaN where they need a NaN."""
        absent = np.isnan(direct)
        scores = np.tensordot(self.mixing, np.where(absent, 0, direct))
        return np.where(np.tensordot(np.abs(self.mixing), absent) > 0, np.nan, scores)

    def save(self, path: str | Path) -> None:
        record = {"format": FORMAT, "format_version": FORMAT_VERSION, "sparsomics": __version__, **vars(self)}
        with atomic(Path(path)) as fresh:
            fresh.write_text(json.dumps(record, default=_plain, ensure_ascii=False) + "\n", encoding="utf-8")


def load_model(path: str | Path) -> Model:
    """Read a model.json. It holds names and numbers only, so a stranger's file is safe to open."""
    try:
        record = json.loads(Path(path).read_bytes())
        if record["format"] != FORMAT:
            raise KeyError("format")
        if record["format_version"] <= FORMAT_VERSION:
            return _model(record)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give a {MODEL_FILE} of a finished run.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a saved model, or is damaged. Give a run's {MODEL_FILE}.") from error
    raise InputError(
        f"{path} is a model of format {record['format_version']}. Upgrade sparsomics to read it."
    )


def has_values(matrix: Any) -> np.ndarray:
    """Which samples have the block. A table that was joined from several gives the others a blank row."""
    if not isinstance(matrix, np.ndarray):
        return np.ones(matrix.shape[0], bool)
    return np.asarray(~np.isnan(matrix).all(axis=1))


def _digest(sample: Any) -> str:
    return hashlib.sha256(str(sample).encode()).hexdigest()[:12]


def _narrowed(standardiser: Standardiser, features: np.ndarray) -> Standardiser:
    parts = {name: own[..., features] for name, own in vars(standardiser).items() if own is not None}
    return replace(standardiser, **parts)


def _plain(value: Any) -> Any:
    if not is_dataclass(value):
        return value.tolist()
    return {_STORED_KEYS.get(name, name): part for name, part in vars(value).items()}


def _model(record: dict[str, Any]) -> Model:
    given = {own.name: record[own.name] for own in fields(Model)}
    mixing = np.array(record["mixing"], np.float64)
    given |= {"links": np.array(record["links"], np.float64), "mixing": mixing}
    given["blocks"] = [_block(own, len(mixing)) for own in record["blocks"]]
    given["predictor"] = record["predictor"] and Predictor(**_arrays(record["predictor"]))
    model, n_blocks = Model(**given), len(given["blocks"])
    if mixing.shape != (len(mixing), n_blocks) * 2 or model.links.shape != (n_blocks, n_blocks):
        raise ValueError("blocks")
    outputs = (n_blocks - 1, len(model.classes) if model.classes else 1)
    if model.predictor and {model.predictor.slopes.shape[1:], model.predictor.intercepts.shape} != {outputs}:
        raise ValueError("predictor")
    return model


def _block(record: dict[str, Any], n_components: int) -> BlockModel:
    parts, width = _arrays(record["preprocessing"]), len(record["features"])
    parts["filter_reason"] = parts.pop("fate")
    # JSON keeps no shape for a matrix without rows.
    parts["slopes"] = parts["slopes"].reshape(len(parts["slopes"]), width)
    if any(own.shape[-1:] != (width,) for own in parts.values() if own is not None):
        raise ValueError("preprocessing")
    weights = np.array(record["weights"], np.float64).reshape(n_components, width)
    moments = np.array(record["score_moments"], np.float64).reshape(2, n_components)
    record.update(preprocessing=Standardiser(**parts), weights=weights, score_moments=moments)
    return BlockModel(**record)


def _arrays(record: dict[str, Any]) -> dict[str, Any]:
    return {name: None if own is None else np.array(own, np.float64) for name, own in record.items()}
