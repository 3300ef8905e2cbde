"""The tables of a saved model on another cohort."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from sparsomics.design.samples import Design, make_design
from sparsomics.errors import InputError
from sparsomics.fitting.repeats import with_repeats_joined
from sparsomics.io.problems import some
from sparsomics.model_selection.novelty import any_pair
from sparsomics.models.saved import Model
from sparsomics.outcomes.kinds import blank_outcome
from sparsomics.outcomes.performance import Bootstrap
from sparsomics.replication.doubts import MOST_MISSING_WEIGHT, doubts
from sparsomics.replication.scoring import Projection, apply_model
from sparsomics.replication.second_cohort import SecondCohort, trained_blocks
from sparsomics.replication.statistics import replicate_pair, replicate_variance
from sparsomics.results.analysis import Tables
from sparsomics.results.predictions import performance_table, prediction_table
from sparsomics.results.schema import conform
from sparsomics.solvers.method import linked_pairs
from sparsomics.solvers.operators.block import Source
from sparsomics.validation.influence import fisher
from sparsomics.validation.significance import holm
from sparsomics.wording import counted

_FEWEST_SAMPLES = 5
_COVERAGE_COLUMNS = ["block", "component", "n_selected", "n_missing", "missing_weight", "shift", "spread"]
_LINK_COLUMNS = ["component", "block", "other_block", "to_outcome", "n_samples", "correlation", "p_value"]
log = logging.getLogger(__name__)


def replicate_all(
    models: Mapping[str, Model], cohort: SecondCohort, alpha: float, force: bool = False
) -> dict[str, Tables]:
    """The tables of each model that has a block in the cohort. One with `doubts` predicts only by `force`."""
    for name, trained in trained_blocks(list(models.values()), list(cohort.blocks)).items():
        used = sorted({feature for block in trained for feature in block.features})
        if name in cohort.blocks and used:
            given = cohort.blocks[name].features
            if len(absent := sorted(set(used) - set(given))) == len(used):
                raise InputError(
                    f"The block {name!r} has none of the features in use, such as {some(used)}. "
                    f"Its own are {some(given)}. Use the same names, or check `samples_in` and `id_column`."
                )
            if absent:
                log.warning(
                    "%s lacks %d of the %d features in use: %s.", name, len(absent), len(used), some(absent)
                )
    found = {
        name: _tables(apply_model(model, cohort), alpha, force)
        for name, model in models.items()
        if any(block.name in cohort.blocks for block in model.measured)
    }
    _warn(list(found.values()))
    return found


def name_in_a_run(name: str) -> str:
    """Where these tables stand beside those of the training cohort."""
    return name if name == "replication" else f"replication_{name}"


def _warn(found: list[Tables]) -> None:
    scores, doubted = (pd.concat([tables[name] for tables in found]) for name in ("scores", "doubts"))
    if seen := sorted(set(scores["sample"][scores["in_training"]])):
        log.warning(
            "Scored but not tested, as training had them or their subjects: %s (%s). "
            "If other subjects merely have the same ids, rename them.",
            *(counted(len(seen), "sample"), some(seen)),
        )
    for row in doubted.drop_duplicates("block").itertuples():
        log.warning("Check %s: %s.", row.block, row.reason)
    if doubted["withheld"].any():
        log.warning("Such data get no predictions, except from `sparsomics project --force`.")


def _tables(projection: Projection, alpha: float, force: bool) -> Tables:
    model, scores = projection.model, projection.model.deflate(projection.direct)
    tables = _coverage(projection, scores)
    tables["scores"] = _scores(projection, scores, tables["coverage"])
    if len(model.blocks) == 1:
        components = _variance_tests(projection)
    else:
        links = _pair_tests(projection, scores)
        tables["links"], components = links[_LINK_COLUMNS], _by_component(links, model.n_components)
    components.insert(0, "component", np.arange(1, model.n_components + 1))
    components["p_adjusted"] = holm(components["p_value"].to_numpy(np.float64))
    components["replicates"] = components["p_adjusted"] <= alpha
    worst = tables["coverage"].groupby("component")["missing_weight"].max()
    components["verdict"] = [
        _verdict(projection, row, worst[row.component]) for row in components.itertuples()
    ]
    doubted = doubts(projection, scores)
    tables["doubts"] = doubted.assign(withheld=model.predictor is not None and not force)
    predictions = _predictions(projection) if force or doubted.empty else {}
    tables = {"replication": components, **tables, **predictions}
    return {name: conform(name_in_a_run(name), table) for name, table in tables.items()}


def _coverage(projection: Projection, scores: np.ndarray) -> Tables:
    rows, missing = [], []
    for b, places in projection.places.items():
        block = projection.model.blocks[b]
        missing += [(block.name, block.features[index]) for index in np.flatnonzero(places < 0)]
        means, spreads = block.score_moments
        standard = (pd.DataFrame(scores[:, b].T) - means) / np.where(spreads > 0, spreads, np.nan)
        for k, weights in enumerate(block.weights):
            absent = weights[places < 0]
            counts = np.count_nonzero(weights), np.count_nonzero(absent)
            rows.append(
                (block.name, k + 1, *counts, absent @ absent, standard[k].mean(), standard[k].std(ddof=0))
            )
    return {
        "coverage": pd.DataFrame(rows, columns=_COVERAGE_COLUMNS),
        "missing": pd.DataFrame(missing, columns=["block", "feature"]),
    }


def _scores(projection: Projection, scores: np.ndarray, coverage: pd.DataFrame) -> pd.DataFrame:
    """A component none of whose features is there has no score."""
    frames = []
    for b in projection.places:
        name, has = projection.model.blocks[b].name, ~np.isnan(projection.direct[0, b])
        for row in coverage[coverage["block"] == name].itertuples():
            columns = {
                "block": name,
                "sample": np.array(projection.samples, object)[has],
                "component": row.component,
                "score": np.nan if 0 < row.n_missing == row.n_selected else scores[row.component - 1, b, has],
                "in_training": projection.in_training[has],
            }
            frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def _unseen(projection: Projection, blocks: list[int]) -> np.ndarray:
    """The samples that have these blocks, less any that the model was trained on."""
    return ~np.isnan(projection.direct[0, blocks]).any(axis=0) & ~projection.in_training


def _design(projection: Projection, rows: np.ndarray) -> Design:
    cohort, samples = projection.cohort, np.array(projection.samples, object)[rows]
    subjects = None if cohort.subject is None else cohort.column(cohort.subject, samples.tolist())
    covariates = {name: column[rows] for name, column in projection.covariates.items()}
    sources = []
    for b in projection.places:
        block = cohort.blocks[projection.model.blocks[b].name]
        if ((places := pd.Index(block.samples).get_indexer(samples)) >= 0).sum() >= _FEWEST_SAMPLES:
            offsets = None if block.row_offsets is None else block.row_offsets[places]
            sources.append(Source(block.values, rows=places, offsets=offsets))
    design = make_design(len(samples), subjects, covariates)
    return with_repeats_joined(design, sources) if sources else design


def _variance_tests(projection: Projection) -> pd.DataFrame:
    rows, weights = _unseen(projection, [0]), projection.model.blocks[0].weights
    ratio, p_values = np.full((2, len(weights)), np.nan)
    if rows.sum() >= _FEWEST_SAMPLES:
        values = projection.values(0)[:, rows]
        ratio, p_values = replicate_variance(values, weights, _design(projection, rows))
    return pd.DataFrame({"n_samples": rows.sum(), "variance_ratio": ratio, "p_value": p_values})


def _pair_tests(projection: Projection, scores: np.ndarray) -> pd.DataFrame:
    model, found = projection.model, []
    for b, c in linked_pairs(model.links):
        if (rows := _unseen(projection, [b, c])).sum() < _FEWEST_SAMPLES:
            continue
        direct, deflated = (part[:, [b, c]][:, :, rows] for part in (projection.direct, scores))
        test = replicate_pair(direct, deflated, _design(projection, rows))
        to_outcome = c == len(model.measured)
        if to_outcome and projection.outcome is not None:
            test.p_value[projection.outcome.n_directions :] = np.nan
        pair = model.blocks[b].name, model.blocks[c].name, to_outcome, rows.sum()
        found += [
            (k + 1, *pair, test.correlation[k], test.p_value[k], model.links[b, c], test.n_independent)
            for k in range(model.n_components)
        ]
    return pd.DataFrame(found, columns=[*_LINK_COLUMNS, "link", "n_independent"])


def _by_component(links: pd.DataFrame, n_components: int) -> pd.DataFrame:
    """The interval of several pairs' mean is that of the smallest pair, which is cautious."""
    rows = []
    for k in range(1, n_components + 1):
        pairs = links[(links["component"] == k) & links["correlation"].notna()]
        correlation = np.average(pairs["correlation"], weights=pairs["link"]) if len(pairs) else np.nan
        margin = special.ndtri(0.975) / np.sqrt(min(pairs["n_independent"], default=np.nan) - 3)
        low, high = np.tanh(fisher(np.asarray(correlation)) + np.array([-margin, margin]))
        p_value = any_pair(pairs["p_value"].to_numpy(np.float64))
        rows.append((max(links["n_samples"], default=0), correlation, low, high, p_value))
    return pd.DataFrame(
        rows, columns=["n_samples", "correlation", "correlation_low", "correlation_high", "p_value"]
    )


def _verdict(projection: Projection, row: Any, missing_weight: float) -> str:
    if np.isnan(row.p_value):
        return f"not tested: {_obstacle(projection, row)}"
    words = "replicates" if row.replicates else "does not replicate"
    if missing_weight > MOST_MISSING_WEIGHT:
        words += f", with {missing_weight:.0%} of a block's weight missing"
    return words


def _obstacle(projection: Projection, row: Any) -> str:
    model, outcome = projection.model, projection.outcome
    if model.outcome is not None and outcome is None:
        return f"the cohort has no column {' or '.join(filter(None, [model.outcome, model.event]))}"
    if outcome is not None and row.component > outcome.n_directions:
        return f"{outcome.name} has no further dimension"
    present = list(projection.places)
    if outcome is None and len(model.blocks) > 1 and not model.links[np.ix_(present, present)].any():
        return "it takes two linked blocks"
    if row.n_samples < _FEWEST_SAMPLES and projection.in_training.any():
        return "the model was trained on these samples or subjects"
    if row.n_samples < _FEWEST_SAMPLES:
        needed = (
            "the outcome" if outcome else "two linked blocks" if model.links.shape[0] > 1 else "the block"
        )
        return f"fewer than {_FEWEST_SAMPLES} samples have {needed}"
    return "too few independent samples, or too few of its features"


def _predictions(projection: Projection) -> Tables:
    model, outcome = projection.model, projection.outcome
    if model.predictor is None:
        return {}
    opinions = np.array([projection.opinion(b, panel) for b, panel in enumerate(model.predictor.panels)])
    predictions = model.predictor.predict(opinions, projection.encoded)
    unknown = blank_outcome(model.blocks[-1].name, model.classes, model.event, len(projection.samples))
    table = prediction_table(outcome or unknown, projection.samples, predictions)
    table["observed"] = np.nan if projection.observed is None else projection.observed
    tables = {"predictions": table.assign(in_training=projection.in_training)}
    if outcome is not None and (rows := _unseen(projection, [-1])).sum() >= _FEWEST_SAMPLES:
        within = model.within or model.study
        levels = None if within is None else pd.factorize(projection.covariates[within][rows])[0]
        tables["performance"] = performance_table(
            Bootstrap(outcome.take(rows), _design(projection, rows).units),
            predictions.take(rows).anchored(outcome.take(rows), levels),
            [block.name for block in model.measured],
        )
    return tables
