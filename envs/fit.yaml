# Tuning, fitting and validation. The library itself comes from the workflow's own files.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - numba=0.68
  - numpy=2.5
  - pandas=3.0
  - scikit-learn=1.9
  - scipy=1.18
