description: What a variant changes. Everything else is as in the main settings.
expected: "a mapping of the settings to change, such as {preprocess: {scale: false}}"
type: object
additionalProperties: false
properties:
  blocks:
    description: Preprocessing of single blocks.
    type: object
    additionalProperties: {$ref: preprocess.schema.yaml}
  seed: {type: integer, minimum: 0, maximum: 4294967295}
  preprocess: {$ref: preprocess.schema.yaml}
  spls: {$ref: spls.schema.yaml}
  spca: {$ref: spca.schema.yaml}
  validation: {$ref: validation.schema.yaml}
