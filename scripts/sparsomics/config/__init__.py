"""From a user's config to resolved settings: plain JSON, checked, with every default filled in.

A host that has only Snakemake must be able to import this, so it needs PyYAML and jsonschema alone.
"""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    # On first use, because fitting jobs read `spec` in an environment that has neither package.
    if name != "load":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.resolve").load
