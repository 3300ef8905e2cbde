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
  keep_groups: {$ref: grid.schema.yaml, description: "Groups to keep, in blocks with `feature_groups`."}
  smoothness: {$ref: grid.schema.yaml, description: "How alike neighbours' weights are, in blocks with a `graph`."}
  max_weight: {$ref: grid.schema.yaml, description: The bound on each of the unit weights.}
  angular: {$ref: grid.schema.yaml, description: "The cost of overlap between components, from 0 to 1 (orthogonal)."}
  shared_features: {type: boolean, description: Select one panel of features for all components.}
  nonnegative: {type: boolean, description: Allow no weight below zero.}
  n_starts:
    description: Starts of the reported fit.
    expected: auto or a whole number of 1 or more
    type: [integer, string]
    minimum: 1
    pattern: ^auto$
  tol: {type: number, exclusiveMinimum: 0, description: The change in the weights at which a fit stops.}
  max_iter: {type: integer, minimum: 1, description: Iterations after which a fit gives up.}
