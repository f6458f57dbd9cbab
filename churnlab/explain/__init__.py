"""Why a model scores a customer as it does, and whether a new file still suits the model.

Start with `reasons`, which splits a score into the contributions of the file's columns.
`top_reasons` chooses those that an agent is given, with the help of `noise` and `usual_values`.
`reason_choices` holds what the analyst says about them, `changeable` guesses it, and
`typed_choices` reads it from a command.

`drift` compares a new file's columns with those that the model learned from, and `broken_columns`
finds those that are emptied, recoded or in another unit. `group_moves` finds who has changed
quadrant between the two files.

Nothing here touches the workspace: `workflows.scoring` loads what these functions need.
"""
