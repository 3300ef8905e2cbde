$schema: https://json-schema.org/draft/2020-12/schema
description: The sample sheet, one row a sample. `samples:` may also be just the path.
type: object
additionalProperties: false
required: [path]
properties:
  path:
    description: A table, or a block's file that describes its samples too, such as an h5ad file.
    type: string
    minLength: 1
  id_column:
    description: The column of sample ids, or false to number the rows from 1. Unset, the column that matches the blocks.
    type: [string, boolean, "null"]
  samples_in:
    description: Where the samples are. Unset, in rows, unless only the header matches the blocks.
    enum: [rows, columns, null]
  keep_unlisted:
    description: Analyse the samples that the sheet lacks too. They are often blanks and pools, so the default drops them.
    type: [boolean, "null"]
  modality:
    description: The object in an R file, if there are several.
    type: [string, "null"]
  categorical:
    description: Columns whose numbers are the names of groups.
    type: [array, "null"]
    items: {type: string}
  numeric:
    description: Columns whose numbers are quantities, however few values they take.
    type: [array, "null"]
    items: {type: string}
  missing_values:
    description: Codes for a missing value, besides an empty cell, NA, NaN and the like. For example [0] or [n.d.].
    type: [array, "null"]
    items: {type: [string, number]}
  sheet:
    description: The name of the Excel sheet. Needed when several sheets hold data.
    type: [string, "null"]
  header_line:
    description: The line of the column names, counted from 1, or 0 if there is none. Unset, title lines are skipped.
    type: [integer, "null"]
    minimum: 0
  separator:
    description: The character between cells. Unset, it is detected.
    type: [string, "null"]
    minLength: 1
    maxLength: 1
  decimal:
    description: The decimal mark; the other mark then groups thousands. Unset, it is detected.
    enum: [".", ",", null]
  encoding:
    description: The text encoding, by its Python name. Unset, UTF-8, UTF-16 and Windows-1252 are detected.
    type: [string, "null"]
  id_pattern:
    description: A regular expression whose first group is the part of each sample id to keep.
    type: [string, "null"]
