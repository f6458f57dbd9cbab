"""The search for a model's best settings. Start with `tuner`; each other module has one job.

- `trials`: the record of what was tried. `result`: what the search hands back.
- `best_fits`: the best fit or blend so far. `blending`: the weights of a blend.
- `combination_search`: the combinations of columns that a blend's trees are given.
- `stopping`: ends the search by its trials or its gains. `time_budget`: ends it by the clock.
- `reporting`: tells the watcher how far the search is.

A candidate is pruned in `training/pruner.py`.
"""
