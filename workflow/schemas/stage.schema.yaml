# The keys that sparse PLS and sparse PCA share. Their schemas add to `properties`.
expected: a mapping of settings, or false to turn the stage off
type: [object, boolean, "null"]
additionalProperties: false
properties:
  components:
    description: Components to fit. `auto` fits until they stop holding.
    expected: auto or a whole number from 1 to 100
    type: [integer, string]
    minimum: 1
    maximum: 100
    pattern: ^auto$
  keep: {$ref: grid.schema.yaml, description: Features to keep.}
  l1: {$ref: grid.schema.yaml, description: The lasso penalty.}
  l1_bound: {$ref: grid.schema.yaml, description: "The bound on the weights' L1 norm, as a fraction of √p."}
  shrink: {type: boolean, description: "With `keep`, shrink the kept weights."}
  n_starts:
    description: Starts of the reported fit.
    expected: auto or a whole number of 1 or more
    type: [integer, string]
    minimum: 1
    pattern: ^auto$
  tol: {type: number, exclusiveMinimum: 0, description: The change in the weights at which a fit stops.}
  max_iter: {type: integer, minimum: 1, description: Iterations after which a fit gives up.}
