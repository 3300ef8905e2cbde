"""The recovery battery: every rotation, and sparse PCA, on planted truth."""
