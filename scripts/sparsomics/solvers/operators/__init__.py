"""A resampled block as a linear operator over values that are stored once."""
