description: What the report shows. No fit depends on these.
type: object
additionalProperties: false
default: {}
properties:
  title:
    description: The report's heading.
    type: string
  colour_by:
    description: Sample-sheet columns that may colour the samples. The first colours the figure files.
    expected: a column of the sample sheet or a list of them
    type: [string, array]
    items: {type: string}
  hide_sample_ids:
    description: Whether codes replace the sample ids in the report and the figures' tables.
    type: boolean
    default: false
  max_analyses:
    description: Analyses that get figures. The others get their verdicts and tables.
    type: integer
    minimum: 0
    default: 12
  gene_sets:
    description: GMT files in which to look for each component's stable features.
    expected: a GMT file or a list of them
    type: [string, array]
    format: path
    items: {type: string, format: path}
    default: []
  min_set_size:
    description: A set is tested if it has this many features of a block's background.
    type: integer
    minimum: 1
    default: 3
