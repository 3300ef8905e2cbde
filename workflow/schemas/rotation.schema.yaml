$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  Rotate each block's dense components to simple structure, and show them beside the sparse ones.
  A criterion's name, or a mapping. Off unless set.
type: [string, object, boolean, "null"]
if: {type: object}
else:
  enum: [varimax, quartimin, oblimin, geomin, lp, false, null]
additionalProperties: false
required: [criterion]
properties:
  criterion:
    description: What to minimise. docs/rotation.md says which to choose.
    enum: [varimax, quartimin, oblimin, geomin, lp]
  oblique:
    description: Whether the components may correlate. Unset, they may, except under varimax.
    type: [boolean, "null"]
  normalize:
    description: Kaiser normalisation, which gives every feature the same say, noise features included.
    type: boolean
  gamma:
    description: For oblimin. Below 0 the components correlate less; above 0 they correlate more, and may collapse.
    type: number
  delta:
    description: For geomin. The constant added to each squared loading.
    type: number
    exclusiveMinimum: 0
  power:
    description: For lp. The exponent of the absolute loadings.
    type: number
    exclusiveMinimum: 0
    maximum: 1
  n_starts:
    description: The number of starts, or auto to add starts until the search is saturated.
    type: [integer, string]
    minimum: 1
    pattern: ^auto$
  tol:
    description: The bound on the norm of the projected gradient.
    type: number
    exclusiveMinimum: 0
  max_iter:
    description: The most iterations that a start may take.
    type: integer
    minimum: 1
dependentSchemas:
  gamma:
    properties:
      criterion: {description: Only oblimin takes gamma., const: oblimin}
  delta:
    properties:
      criterion: {description: Only geomin takes delta., const: geomin}
  power:
    properties:
      criterion: {description: Only lp takes power., const: lp}
allOf:
  - if:
      required: [criterion]
      properties:
        criterion: {const: varimax}
    then:
      properties:
        oblique: {description: Varimax is orthogonal only., enum: [false, null]}
