description: What each fit learns from its own training samples.
type: [object, "null"]
additionalProperties: false
properties:
  center:
    description: Subtract each feature's mean.
    type: boolean
  scale:
    description: Divide each feature by its standard deviation.
    type: boolean
  top_variance:
    description: Keep this many of the most variable features.
    expected: a whole number of 1 or more, or null for no filter
    type: [integer, "null"]
    minimum: 1
  max_missing:
    description: Drop features with a larger fraction of missing values.
    type: number
    minimum: 0
    maximum: 1
  impute:
    description: Fill a gap with its feature's mean or minimum. `auto` takes the minimum where gaps mean "below detection".
    enum: [auto, mean, minimum]
