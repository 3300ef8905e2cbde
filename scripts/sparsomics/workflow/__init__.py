"""What the Snakefile needs beyond the settings: fingerprints, folders, locks and job sizes.

A host that has only Snakemake imports this. What jobs import from it needs the standard library alone.
"""
