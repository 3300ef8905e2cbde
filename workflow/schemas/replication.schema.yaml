description: A second cohort, to which every fitted model is applied.
expected: "a mapping with `blocks`, such as {blocks: {gene: second/gene.tsv}}"
type: [object, "null"]
additionalProperties: false
required: [blocks]
properties:
  blocks:
    description: Its matrices, named as in the first cohort. Any may be absent.
    expected: "a mapping of block names to files, such as {gene: second/gene.tsv}"
    type: object
    minProperties: 1
    additionalProperties:
      $ref: block.schema.yaml
      shorthand: path
  samples:
    $ref: samples.schema.yaml
    type: [object, "null"]
    shorthand: path
  subject:
    description: The column of subjects, if it is not named as in `design`.
    expected: a column name
    type: [string, "null"]
