description: Sparse PLS between blocks.
$ref: stage.schema.yaml
properties:
  search:
    description: Whether a component is searched for in the plain or the flattened blocks.
    enum: [auto, plain, flattened]
  deflation:
    description: What is removed before the next component.
    enum: [canonical, regression, cross_covariance]
  response:
    description: The block that is Y in its pairs.
    expected: a block name
    type: [string, "null"]
  objective:
    description: What a component maximises. `correlation` is regularised sparse CCA.
    enum: [covariance, correlation]
  ridge:
    description: For `correlation`, how far each block's correlation matrix is shrunk towards the identity.
    expected: auto or a number from 0 to 1
    type: [number, string]
    minimum: 0
    maximum: 1
    pattern: ^auto$
  pairs:
    description: The pairs of blocks to fit.
    expected: "auto, all, none or a list of pairs, such as [[gene, lipid]]"
    type: [array, string, boolean]
    pattern: ^(auto|all|none)$
    items:
      expected: "a pair of different block names, such as [gene, lipid]"
      type: array
      minItems: 2
      maxItems: 2
      uniqueItems: true
      items: {type: string}
  joint:
    description: Whether to fit all blocks at once, or which.
    expected: true, false or a list of three or more different block names
    type: [array, boolean]
    minItems: 3
    uniqueItems: true
    items: {type: string}
  samples:
    description: Whether the joint and outcome models use every sample, or only those with every block.
    enum: [all, complete]
  outcome_blocks:
    description: The blocks that are fitted together against `design.outcome`.
    expected: a list of different block names
    type: [array, "null"]
    minItems: 1
    uniqueItems: true
    items: {type: string}
  outcome_each:
    description: Also fit each of those blocks against the outcome on its own.
    type: boolean
  panel_size:
    description: The most features of each block in the signature that predicts the outcome.
    expected: auto or a whole number of at least 1
    type: [integer, string]
    minimum: 1
    pattern: ^auto$
  links:
    description: The strength of the links between blocks beside an outcome, or the links of both joint models.
    expected: "a number of 0 or more, or a list of [a, b] and [a, b, strength]"
    type: [number, array, "null"]
    minimum: 0
    items:
      expected: "[a, b] or [a, b, strength]"
      type: array
      minItems: 2
      maxItems: 3
  weighting:
    description: How much each block counts in a joint model.
    expected: equal, size or a mapping of block names to numbers
    type: [string, object]
    pattern: ^(equal|size)$
    additionalProperties: {type: number, exclusiveMinimum: 0}
