"""From a user's config to resolved settings: plain JSON, checked, with every default filled in.

A host that has only Snakemake must be able to import this, so it needs PyYAML and jsonschema alone.
"""

from sparsomics.config.resolve import load

__all__ = ["load"]
