"""From uploaded files to a stored dataset.

Start with `storing`, which the Data page calls. `spec` reads files for a command or a script, which
name the roles themselves. `left_within` stores the answer to when a table's customers left, and
`money_defaults` says what a new dataset assumes about money.
"""
