# Every config that the user docs of release 0.1.0 show. One without blocks gets the example's.
--- # config/README.md
blocks:
  gene: {path: gene.tsv}
  lipid: {path: lipid.csv, samples_in: rows, top_variance: null}
samples: samples.tsv
design: {subject: mouse, covariates: [batch]}
spls: {components: 3, keep: {gene: [10, 25, 50], lipid: [3, 5]}}
--- # config/README.md
variants:
  unscaled: {preprocess: {scale: false}}
  few genes: {blocks: {gene: {top_variance: 50}}}
  lasso: {spls: {l1: [0.1, 0.2, 0.4]}}
--- # docs/inputs.md
blocks:
  expression: {path: data_expression_median.txt}
  methylation: {path: data_methylation_hm27.txt, transform: m_values}
  protein: {path: data_rppa.txt}
samples: data_clinical_samples.txt
--- # docs/inputs.md
blocks:
  expression: {path: GSE42872_series_matrix.txt.gz, samples_in: columns}
--- # docs/inputs.md
blocks:
  phospho: {path: test_p100.gct, label_column: pr_gene_symbol}
--- # docs/inputs.md
blocks:
  rna: {path: featureCounts.txt, samples_in: columns, id_pattern: '([^/]+)\.bam$', transform: log_cpm}
--- # docs/inputs.md
blocks:
  protein:
    path: proteinGroups.txt
    sample_columns: '^LFQ intensity (.+)'
    missing_values: [0]
    drop_flagged: [Reverse, Potential contaminant, Only identified by site]
    transform: log
samples: experimental_design.txt
--- # docs/inputs.md
blocks:
  protein: {path: report_final.pg_matrix.tsv, samples_in: columns, pad_rows: true, transform: log}
--- # docs/inputs.md
blocks:
  metabolites:
    path: GastricCancer_NMR.xlsx
    sheet: Data
    features: GastricCancer_NMR.xlsx
    features_sheet: Peak
    transform: log
samples: {path: GastricCancer_NMR.xlsx, sheet: Data}
--- # docs/inputs.md
blocks:
  rna: {path: citeseq_300cells.h5mu, modality: rna, transform: log_cpm, target_sum: 10000}
  protein: {path: citeseq_300cells.h5mu, modality: prot, transform: clr}
samples: citeseq_300cells.h5mu
--- # docs/joint.md
blocks: {mrna: mrna.tsv, mirna: mirna.tsv, protein: protein.tsv}
samples: samples.tsv
design: {outcome: subtype}
--- # docs/replication.md
blocks: {mrna: mrna.tsv, mirna: mirna.tsv}
replication:
  blocks: {mrna: second/mrna.tsv, mirna: second/mirna.tsv}
  samples: second/samples.tsv
  subject: donor
--- # docs/report.md
report:
  gene_sets: [hallmark.gmt, reactome.gmt]
--- # docs/rotation.md
spca: {components: 5, rotation: quartimin}
--- # docs/sparse-pca.md
spca: {components: 3, keep: [10, 25, 50], constraint: orthogonal}
--- # docs/tutorial.md
design: {covariates: [genotype]}
