"""The alternating updates that fit one component after another, for a batch of resamples."""
