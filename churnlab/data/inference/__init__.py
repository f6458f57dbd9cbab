"""Work out what a table's columns mean: their roles, the outcome, leaks and copies.

Start with `infer_schema`, which takes these steps:

- `roles` suggests each column's role from its name and its values.
- `outcome_column` finds the outcome's column, and `outcome_values` the values that mark it. Both
  go by the words in `vocabulary`. Where those fail, `outcome_candidates` ranks the columns by
  their values, and `unnamed_id` finds a customer number likewise.
- `leaks` finds the columns that give the outcome away, with the help of `pure_groups`, and
  `joint_leaks` those that do so together. `date_features` puts dates to use.

`role_changes` applies the analyst's own choices. `copies` finds rows that are one customer,
`later_outcomes` reads the outcome in a later file, and `row_notes` words what was found about rows.
"""
