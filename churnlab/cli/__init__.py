"""The `churnlab` command line, built with Click.

A command reads its options, calls the same workflows as the dashboard, and prints the result as
text or, with `--json`, as one JSON object. Start with `main.py`, which lists the commands.

- `commands/` has a module for each command, or for a pair that belong together.
- `input_options.py` has the options that say how files are read and what their columns are for.
- `options.py` has the other options and value types that several commands share.
- `terminal.py` prints JSON, tables and progress, and handles Ctrl+C.
- `campaign_options.py` turns the options of `campaign` into settings, and `campaign_output.py`
  prints what it found.

A command's docstring is its `--help` text, so it is written for users.
"""
