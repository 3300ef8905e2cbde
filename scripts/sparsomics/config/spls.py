"""The `spls` section: which sparse PLS analyses to run, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from sparsomics import defaults
from sparsomics.config.grids import require_block
from sparsomics.config.spec import AnalysisSpec, specify
from sparsomics.errors import InputError
from sparsomics.links import block_weights, link_matrix
from sparsomics.names import path_safe

# Each analysis gets only those of these keys that concern it, so that the others cannot rerun it.
_CHOICES = (
    "outcome",
    "response",
    "pairs",
    "joint",
    "outcome_blocks",
    "outcome_each",
    "links",
    "weighting",
    "samples",
    "panel_size",
)


def analyses(section: Mapping[str, Any], blocks: Sequence[str]) -> list[AnalysisSpec]:
    """The pairs of the sorted `blocks`, with X first; then the joint model, and those against the outcome."""
    shared = specify("spls", blocks, {key: section[key] for key in section if key not in _CHOICES}, "spls")
    choices = {key: section.get(key) for key in _CHOICES}
    _check_names(choices, blocks)
    outcome, response, deflation = choices["outcome"], choices["response"], shared.deflation
    if deflation == "regression" and response is None and (outcome is None or len(blocks) > 1):
        raise InputError(
            'spls.deflation is "regression", which predicts one block from another. '
            f"Set spls.response to one of: {', '.join(blocks)}."
        )

    def analysis(model: str, names: Sequence[str]) -> AnalysisSpec:
        ordered = sorted(names, key=lambda name: (model != "outcome" and name == response, name))
        panel_size = (model == "outcome" and choices["panel_size"]) or shared.panel_size
        return shared.for_blocks(ordered, model=model, panel_size=panel_size)

    joint = _joint_blocks(choices["joint"], blocks)
    pairs = _pairs(choices["pairs"], blocks, response if deflation == "regression" else None, bool(joint))
    found = [analysis("pair", pair) for pair in pairs]
    if joint:
        # The cross-covariance of more than two blocks has no deflation of its own.
        joint_deflation = "regression" if deflation == "regression" and response in joint else "canonical"
        found.append(_linked(analysis("joint", joint), "joint", joint_deflation, choices))
    if outcome is not None:
        together = choices["outcome_blocks"] or blocks
        found.append(_linked(analysis("outcome", together), "outcome", "regression", choices))
        for name in together if choices["outcome_each"] and len(together) > 1 else []:
            found.append(
                _linked(
                    analysis("outcome", [name]),
                    f"outcome-{path_safe(name)}",
                    "regression",
                    {"samples": "complete"},
                )
            )
    elif given := [key for key in ("outcome_blocks", "outcome_each", "panel_size") if choices[key]]:
        raise InputError(f"spls.{given[0]} is set, but design.outcome is not. Name the outcome's column.")
    return found


def _check_names(choices: Mapping[str, Any], blocks: Sequence[str]) -> None:
    for key in ("response", "pairs", "joint", "outcome_blocks", "links", "weighting"):
        value = choices[key]
        if isinstance(value, list | dict):
            names = [name for entry in value for name in (entry[:2] if isinstance(entry, list) else [entry])]
        else:
            names = [value] if key == "response" and value is not None else []
        for name in names:
            require_block(str(name), blocks, f"spls.{key}")


def _joint_blocks(joint: Any, blocks: Sequence[str]) -> Sequence[str]:
    if isinstance(joint, list):
        return joint
    if joint and len(blocks) < 3:
        raise InputError("spls.joint needs three or more blocks. Remove it: two blocks are fitted as a pair.")
    return blocks if joint is not False and len(blocks) >= 3 else []


def _pairs(
    chosen: Any, blocks: Sequence[str], response: str | None, has_joint: bool
) -> list[tuple[str, ...]]:
    """With a `response`, only the pairs that have it."""
    if isinstance(chosen, list):
        pairs = sorted({tuple(sorted(pair)) for pair in chosen})
        if apart := [pair for pair in pairs if response not in (None, *pair)]:
            raise InputError(
                f"spls.pairs has {' and '.join(apart[0])}, but regression needs {response!r} in each."
            )
        return pairs
    pairs = [pair for pair in combinations(blocks, 2) if response in (None, *pair)]
    too_many = has_joint and response is None and len(pairs) > defaults.MOST_PAIRS
    return [] if chosen in (False, "none") or (too_many and chosen in (None, "auto")) else pairs


def _linked(analysis: AnalysisSpec, folder: str, deflation: str, choices: Mapping[str, Any]) -> AnalysisSpec:
    """With the links and weights of its own blocks."""
    names, has_outcome = analysis.blocks, analysis.model == "outcome"
    links, weighting = choices.get("links"), choices.get("weighting") or analysis.weighting
    if isinstance(links, list):
        links = [link for link in links if {str(name) for name in link[:2]} <= set(names)]
    elif not has_outcome:
        links = None  # one strength for all links only matters beside an outcome
    if isinstance(weighting, dict):
        weighting = {name: weight for name, weight in weighting.items() if name in names}
    try:
        link_matrix(names, links, has_outcome=has_outcome)
        block_weights(names, weighting, [1] * len(names))
    except InputError as error:
        raise InputError(f"spls.{error}") from error
    return replace(
        analysis,
        id=f"spls/{folder}",
        deflation=deflation,
        links=links,
        weighting=weighting,
        samples=choices["samples"] or "all",
    )
