"""Cells that do not mean what they say: placeholders, typing errors, and other spellings.

No cell is ever changed. What is found, and what the analyst chooses, is recorded on the `Column`,
and `files.typed_columns` applies it to everything that reads that column. A run keeps its own
columns, so it goes on reading files as it did when it was trained.

- `implausible` and `spellings` are the rules for numbers and for categories.
- `defaults` applies them to a new table, and to a later file.
- `choices` records what the analyst says, `review` lists what is worth her attention, and
  `notes` words that.
"""
