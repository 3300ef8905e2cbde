# The example: liver genes and fatty acids of 40 mice (see resources/nutrimouse/README.md).
# For your own cohort, run `sparsomics init FILE...`, or copy this file and pass it with --configfile.
# README.md in this folder describes every key. Paths are relative to the working directory.

# The only required key. Samples are matched across files by their ids.
blocks:
  gene: {path: resources/nutrimouse/gene.tsv}
  lipid: {path: resources/nutrimouse/lipid.tsv}

# One row a sample. The report relates every component to each of its columns.
samples: resources/nutrimouse/samples.tsv

results: results

# Name a subject column if any samples are repeats, and covariates such as a batch to remove.
# design: {subject: mouse, covariates: [batch]}

# These are the defaults. A block may override each.
# preprocess: {center: true, scale: true, top_variance: 5000}

# With no `keep`, the number of features in each component is chosen for you. A list is searched
# by cross-validation. `spls: false` or `spca: false` turns a stage off.
# spls: {components: 3, keep: {gene: [10, 25, 50], lipid: [3, 5]}}
# spca: {components: 3, keep: [10, 25, 50]}

# Other settings to run beside the main ones and compare in the report.
# variants:
#   unscaled: {preprocess: {scale: false}}
