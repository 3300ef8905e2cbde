description: Columns of the sample sheet that shape the analysis.
type: [object, "null"]
additionalProperties: false
properties:
  subject:
    description: Samples with the same value stay together in folds, subsamples and permutations.
    expected: a column name, or false
    type: [string, boolean, "null"]
    not: {const: true}
  covariates:
    description: Columns whose effect is removed within each training set.
    expected: a column name or a list of them
    type: [array, string, "null"]
    items: {type: string}
  study:
    description: Features are standardised within each value, and fits are tested by leaving one out.
    expected: a column name
    type: [string, "null"]
  outcome:
    description: A class, a number or the time to an event, to relate the blocks to.
    expected: "a column name, or two as in {time: months, event: died}"
    type: [string, object, "null"]
    additionalProperties: false
    required: [time, event]
    properties:
      time: {type: string, description: "The time to the event, or to the end of follow-up."}
      event: {type: string, description: "Whether the event happened."}
