"""Choices made by cross-validation: sparsity, counts and the predictor."""
