$schema: https://json-schema.org/draft/2020-12/schema
description: One matrix of measurements. Only `path` is required; docs/inputs.md explains the rest.
type: object
additionalProperties: false
required: [path]
properties:
  path:
    description: >-
      A file or folder in one of the formats of docs/inputs.md.
      With `*`, several tables that each hold some of the samples.
    type: string
    minLength: 1
  samples_in:
    description: Where the samples are. Unset, it is inferred from the names that other files share.
    enum: [rows, columns, null]

  id_column:
    description: The column that names the rows (default, the first), or false to number the rows from 1.
    type: [string, boolean, "null"]
  long:
    description: The columns of a table with a row for each sample and feature. Unset, usual headings are recognised.
    type: [object, "null"]
    additionalProperties: false
    properties:
      sample: {description: The column of sample ids., type: string}
      feature: {description: The column of feature names., type: string}
      value: {description: The column of values., type: string}
      unlisted: {description: What a pair that has no row stands for., enum: [missing, zero]}
  sample_columns:
    description: A regular expression found in the name of each sample's column. Its first group, if any, is the id.
    type: [string, "null"]
  annotation_columns:
    description: Columns that describe the rows and are not measurements. An empty list says that no numeric column does.
    type: [array, "null"]
    items: {type: string}
  annotation_rows:
    description: The number of rows under the header that describe the columns and are not measurements.
    type: [integer, "null"]
    minimum: 0
  missing_values:
    description: Codes for a missing value, besides an empty cell, NA, NaN and the like. For example [0] or [n.d.].
    type: [array, "null"]
    items: {type: [string, number]}
  sheet:
    description: The name of the Excel sheet. Needed when several sheets hold data.
    type: [string, "null"]
  header_line:
    description: The line of the column names, counted from 1, or 0 if there is none. Unset, title lines are skipped.
    type: [integer, "null"]
    minimum: 0
  separator:
    description: The character between cells. Unset, it is detected.
    type: [string, "null"]
    minLength: 1
    maxLength: 1
  decimal:
    description: The decimal mark; the other mark then groups thousands. Unset, it is detected.
    enum: [".", ",", null]
  encoding:
    description: The text encoding, by its Python name. Unset, UTF-8, UTF-16 and Windows-1252 are detected.
    type: [string, "null"]
  pad_rows:
    description: Read the absent cells of rows that end early as missing values.
    type: [boolean, "null"]
  encode_text:
    description: Read columns of text as categories or genotypes, in place of annotation.
    type: [boolean, "null"]

  modality:
    description: The modality of an h5mu file, feature type of a 10x file, or object in an R file, if there are several.
    type: [string, "null"]
  layer:
    description: The layer of an h5ad or h5mu file to read in place of X, or `raw`; or the assay of a SummarizedExperiment.
    type: [string, "null"]
  sample_ids:
    description: For an mtx file, a table whose first column names the samples in the matrix's order.
    type: [string, "null"]
    format: path

  features:
    description: A table of feature annotation, with the feature ids first. For an mtx file it names the features, in order.
    type: [string, "null"]
    format: path
  features_sheet:
    description: The Excel sheet, or the R object, of `features`.
    type: [string, "null"]
  label_column:
    description: The annotation column that labels features in tables and figures. Unset, a column of gene symbols.
    type: [string, "null"]
  drop_flagged:
    description: Annotation columns in which a mark (such as MaxQuant's +) drops the feature.
    type: [array, "null"]
    items: {type: string}
  select_features:
    description: The features to keep, by a regular expression found in their names or by values of their annotation.
    type: [string, object, "null"]
    additionalProperties: {type: [string, number]}
  exclude_features:
    description: Names of features to leave out. An empty list says that doubtful ones are measurements.
    type: [array, "null"]
    items: {type: string}
  feature_groups:
    description: Groups of features, such as pathways. A GMT file, or an annotation column with each feature's group.
    type: [string, "null"]
    minLength: 1
  graph:
    description: Which features are neighbours. A table of edges, or the annotation columns [chromosome, position].
    expected: a file, or a list of two annotation columns such as [chromosome, position]
    type: [string, array, "null"]
    format: path
    items: {type: string}
    minItems: 2
    maxItems: 2

  id_pattern:
    description: A regular expression whose first group is the part of each sample id to keep.
    type: [string, "null"]
  match_ids:
    description: >-
      `loose` matches ids to the other files' whatever their case, spaces, punctuation, leading zeros or R's X prefix.
      `exact` keeps ids that nearly match apart. Unset, such ids stop the run.
    enum: [exact, loose, null]
  match_column:
    description: The column of the sample sheet that holds this block's sample ids, if it is not the id column.
    type: [string, "null"]
  exclude_samples:
    description: Ids of samples to leave out of this block. An empty list says that those named like blanks are not.
    type: [array, "null"]
    items: {type: string}

  transform:
    description: Applied to each sample on its own. Unset is `none`, except that raw counts stop the run.
    enum: [none, log, log_cpm, clr, m_values, tfidf, null]
  pseudocount:
    description: Added before the logarithm by `log` and `clr`. docs/inputs.md gives the defaults.
    type: [number, "null"]
    minimum: 0
  target_sum:
    description: The total that each sample is scaled to by `log_cpm` (default 1,000,000) and `tfidf` (default 10,000).
    type: [number, "null"]
    exclusiveMinimum: 0
