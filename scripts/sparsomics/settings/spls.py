"""The `spls` section: which sparse PLS analyses to run, and how."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from sparsomics import defaults
from sparsomics.errors import InputError
from sparsomics.settings.grids import for_blocks, require_block, stage_settings


def analyses(section: Mapping[str, Any], blocks: Sequence[str]) -> list[dict[str, Any]]:
    """One analysis for each pair of the sorted `blocks`, with X first."""
    settings = {
        "deflation": defaults.PLS_DEFLATION,
        "shrink": True,
        **stage_settings("spls", section, blocks),
    }
    response = settings.pop("response", None)
    if response is not None:
        require_block(response, blocks, "spls.response")
    pairs = [sorted(pair, key=lambda name: name == response) for pair in combinations(blocks, 2)]
    if settings["deflation"] == "regression":
        if response is None:
            raise InputError(
                'spls.deflation is "regression", which predicts one block from another. '
                f"Set spls.response to one of: {', '.join(blocks)}."
            )
        pairs = [pair for pair in pairs if response in pair]
    return [for_blocks(settings, "spls", pair) for pair in pairs]
