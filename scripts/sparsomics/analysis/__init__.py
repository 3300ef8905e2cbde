"""The one pipeline from a study to its tables, which `validate` and the workflow's steps both run.

`fitting.build` makes the study from an `AnalysisSpec`. Then come `fit.tune_and_fit`, the tasks of
`validation.evidence`, `summary.summarise` for each analysis, and `summary.conclude` for all of them together.
"""
