description: How the work is cut up and bounded. No result depends on these.
type: object
additionalProperties: false
default: {}
properties:
  shards:
    description: Jobs that share the resamples of one analysis.
    expected: auto or a whole number from 1 to 1000
    type: [integer, string]
    minimum: 1
    maximum: 1000
    pattern: ^auto$
    default: auto
  max_fits:
    description: A config that asks for more fits than this is refused.
    type: integer
    minimum: 1
    default: 50000000
