"""How a model is trained, tuned and tested. Start with `protocol`, which leads all the steps.

- `plan`: what a run is asked to do.
- `inputs`: the columns and segments of each fold. `folds`: the rows of each fold.
- `fitting`: one candidate on one fold. `cross_validation`: one candidate on all folds, here or
  on a Dask `cluster/`.
- `tuning/`: the search over candidates, its blend and its time budget.
- `pruner`: drops a network early when it falls far behind the best so far.
- `testing/`: calibration, test figures and drivers of the finalists.
- `refit`: the last fit, over all labelled rows.
- `finishing_costs` and `duration`: how long the work after a search, and a whole run, will take.
"""
