"""The `spca` section: which sparse PCA analyses to run, and how."""

from collections.abc import Mapping, Sequence
from typing import Any

from sparsomics import defaults
from sparsomics.settings.grids import for_blocks, stage_settings


def analyses(section: Mapping[str, Any], blocks: Sequence[str]) -> list[dict[str, Any]]:
    """One analysis for each block."""
    settings = {
        "deflation": defaults.PCA_DEFLATION,
        "shrink": False,
        **stage_settings("spca", section, blocks),
    }
    return [for_blocks(settings, "spca", [name]) for name in blocks]
