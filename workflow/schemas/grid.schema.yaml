# The shape of `keep`, `l1` and `l1_bound`. sparsomics.settings.grids checks each one's range.
expected: "a number, a list of numbers, {by_component: [...]}, a mapping of block names to those, all or auto"
type: [number, string, "null", array, object]
pattern: ^(all|auto)$
minItems: 1
minProperties: 1
items: &candidate
  expected: a number or all
  type: [number, string, "null"]
  pattern: ^all$
properties: &by_component
  by_component:
    expected: a list with one number for each component
    type: array
    minItems: 1
    items: *candidate
additionalProperties:
  expected: "a number, a list of numbers, {by_component: [...]} or all"
  type: [number, string, "null", array, object]
  pattern: ^all$
  minItems: 1
  items: *candidate
  required: [by_component]
  properties: *by_component
  additionalProperties: false
