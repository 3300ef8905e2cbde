"""The pipeline for data in memory: `validate`, `analyse`, and the results that they return."""
