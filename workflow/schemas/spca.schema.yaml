description: Sparse PCA of each block.
$ref: stage.schema.yaml
properties:
  deflation:
    description: What is removed before the next component.
    enum: [score, projection]
  rotation: {$ref: rotation.schema.yaml}
