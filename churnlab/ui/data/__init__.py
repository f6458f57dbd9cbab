"""The Data page: uploading files, and checking how they were understood.

Start with `dataset_upload`, which turns an upload into a stored dataset. `overview` has the top of
the page, and `what_was_read` the account of the files, with the forms of `read_options`.
`outcome_form`, `excluded_columns` and `columns` let the analyst check and change each column's
role, which `role_editing` stores.
"""
