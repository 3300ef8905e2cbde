"""The evidence for a fit: held-out strength, tests, stability and sensitivity."""
