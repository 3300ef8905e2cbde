description: How much resampling goes into tuning and verdicts.
type: [object, "null"]
additionalProperties: false
properties:
  folds: {type: integer, minimum: 2, description: Folds of the cross-validation that tunes.}
  repeats: {type: integer, minimum: 1, description: Repeats of that cross-validation.}
  outer_folds: {type: integer, minimum: 2, description: Folds of the nested estimate.}
  stability_pairs: {type: integer, minimum: 1, description: Complementary pairs of half-samples.}
  permutations:
    description: Permutations behind each p-value.
    expected: auto or a whole number of 1 or more
    type: [integer, string]
    minimum: 1
    pattern: ^auto$
  alpha:
    description: The level at which an adjusted p-value is significant.
    type: number
    exclusiveMinimum: 0
    exclusiveMaximum: 1
