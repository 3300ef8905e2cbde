"""What the Snakefile needs beyond the settings: fingerprints, folders, locks and job sizes.

Standard library only, because both the host that has only Snakemake and every job import it.
"""
