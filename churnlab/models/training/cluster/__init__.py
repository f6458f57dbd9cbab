"""Training on a Dask cluster, which is optional. docs/cluster.md says how to set one up.

`connection` reaches the scheduler and checks its workers. Start there. `remote_fits` then runs
a search's candidates on them.
"""
