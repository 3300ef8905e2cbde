"""Numerical methods on arrays: implicit blocks, penalties, kernels, rotation and alignment."""
