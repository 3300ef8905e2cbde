# Summaries, tables and the report. The library itself comes from the workflow's own files.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - anndata=0.13
  - chardet=7.4
  - h5py=3.16
  - jinja2=3.1
  - matplotlib-base=3.11
  - mudata=0.3
  - numba=0.68
  - numpy=2.5
  - pandas=3.0
  - psutil=7.2
  - pyarrow=25
  - python-calamine=0.6
  - rdata=1.1
  - scanpy=1.12
  - scikit-learn=1.9
  - scipy=1.18
  - zarr=3.1
