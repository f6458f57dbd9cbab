"""Black-box optimization: search spaces, and the optimizers that explore them.

Start at `minimise.minimise`, which model tuning, column selection and subspace clustering all
call. `space` describes what is searched, `optimizers` is the catalogue of optimizers, and
`algorithms` holds their update rules.
"""
