description: Sparse PLS between blocks.
$ref: stage.schema.yaml
properties:
  deflation:
    description: What is removed before the next component.
    enum: [canonical, regression, cross_covariance]
  response:
    description: The block that is Y in its pairs.
    expected: a block name
    type: [string, "null"]
