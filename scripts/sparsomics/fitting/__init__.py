"""A study, and its final fit to all samples."""
