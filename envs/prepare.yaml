# Reading and preparing the cohort. The library itself comes from the workflow's own files.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - anndata=0.13
  - chardet=7.4
  - h5py=3.16
  - numpy=2.5
  - pandas=3.0
  - psutil=7.2
  - pyarrow=25
  - python-calamine=0.6
  - rdata=1.1
  - scanpy=1.12
  - scipy=1.18
  - zarr=3.1
