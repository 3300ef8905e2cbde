description: Sparse PCA of each block.
$ref: stage.schema.yaml
properties:
  deflation:
    description: What is removed before the next component.
    enum: [score, projection]
  constraint:
    description: Refine all components together, to orthogonal weights or uncorrelated scores.
    enum: [none, orthogonal, uncorrelated, null]
  ridge: {type: number, minimum: 0, description: "With `l1`, the ridge term of the elastic net."}
  robust: {type: boolean, description: "Clip each feature at Huber's limits, learnt on training rows."}
  solver:
    description: How dense components are computed.
    enum: [auto, exact, lanczos, restarted, randomized]
  rotation: {$ref: rotation.schema.yaml}
