"""Resampling on the batched engine: splits, tuning, significance, stability and starts."""
