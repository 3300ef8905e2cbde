"""A function a figure, from result tables to a matplotlib Figure."""
