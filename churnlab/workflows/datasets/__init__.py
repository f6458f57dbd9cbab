"""From uploaded files to a stored dataset.

Start with `storing`, which the Data page calls. `spec` reads files for a command or a script, where
arguments name the columns' roles. `left_within` stores the period that a table's churn flag covers,
and `money_defaults` says what a new dataset assumes about money. `take_over` carries the
analyst's choices over to another reading of the same files, or to a newer export. `projects` says
which datasets belong to one business, `exports` finds the newest export that it has, and
`campaign_days` the day of each campaign.
"""
