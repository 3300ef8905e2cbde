"""Which samples belong together: subjects and covariates, and the splits and permutations that they allow."""
