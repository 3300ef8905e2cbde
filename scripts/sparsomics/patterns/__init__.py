"""One catalogue of a cohort's patterns, from the tables of its finished analyses."""
