# config/README.md describes every key. Beyond JSON Schema, sparsomics.settings reads three keywords:
#   expected: how an error message describes the values that are allowed
#   shorthand: the key that a bare text stands for
#   format: path, for a file that must exist and whose content decides reruns
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [blocks]
properties:
  blocks:
    description: The matrices, by name. A block may also set any key of `preprocess`.
    expected: "a mapping of 1 to 100 names to files, such as {gene: {path: gene.tsv}}"
    type: object
    minProperties: 1
    maxProperties: 100
    additionalProperties:
      $ref: block.schema.yaml
      shorthand: path
  samples:
    $ref: samples.schema.yaml
    type: [object, "null"]
    shorthand: path
  design: {$ref: design.schema.yaml}
  exclude_samples:
    description: Ids of samples to leave out of every block.
    type: [array, "null"]
    items: {type: string}
  results:
    description: The folder that the workflow writes.
    expected: a folder name without { } < or >
    type: string
    pattern: ^[^{}<>\n]+$
    default: results
  seed:
    description: Decides every random draw.
    type: integer
    minimum: 0
    maximum: 4294967295
  preprocess: {$ref: preprocess.schema.yaml}
  spls: {$ref: spls.schema.yaml}
  spca: {$ref: spca.schema.yaml}
  validation: {$ref: validation.schema.yaml}
  variants:
    description: Other settings to run beside the main ones, by name.
    type: [object, "null"]
    additionalProperties: {$ref: variant.schema.yaml}
  impute_blocks:
    description: Blocks to predict from the others, for the samples that lack them.
    expected: a list of block names, such as [drugs]
    type: [array, "null"]
    items: {type: string}
    uniqueItems: true
  replication: {$ref: replication.schema.yaml}
  report: {$ref: report.schema.yaml}
  jobs: {$ref: jobs.schema.yaml}
