"""The `spca` section: which sparse PCA analyses to run, and how."""

from collections.abc import Mapping, Sequence
from typing import Any

from sparsomics import defaults
from sparsomics.config.grids import for_blocks, stage_settings
from sparsomics.errors import InputError

OPTIONS = {"constraint": None, "nonnegative": False, "ridge": 0.0, "robust": False, "solver": "auto"}


def analyses(section: Mapping[str, Any], blocks: Sequence[str]) -> list[dict[str, Any]]:
    """One analysis for each block."""
    settings: dict[str, Any] = {
        "deflation": defaults.PCA_DEFLATION,
        "shrink": defaults.PCA_SHRINK,
        **OPTIONS,
        **stage_settings("spca", section, blocks),
    }
    if settings["constraint"] == "none":
        settings["constraint"] = None
    if settings["ridge"] and settings["penalty"] != "l1":
        raise InputError("spca.ridge adds to the l1 penalty. Give spca.l1 a grid, or leave ridge out.")
    settings["ridge"] = float(settings["ridge"])
    return [for_blocks(settings, "spca", [name]) for name in blocks]
