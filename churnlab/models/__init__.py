"""The prediction models: what they are, and how they are trained.

- `catalogue`: every model that the analyst can pick. `entry` has its building blocks, and
  `learners` the ordinary models with their search ranges.
- `classifiers/`: the scikit-learn estimators.
- `published/`: the five systems from papers, with their own classifiers and baselines.
- `features/`: from a table's columns to a classifier's matrix, and column selection.
- `training/`: the protocol, with its folds, tuning, pruning, time budget and testing.
- `survival/`: the hazard model for the months after the outcome's window.
- `valuation/`: from a model's probabilities to each customer's amounts.
- `ensemble` and `report`: what training leaves behind, and the workspace stores.
- `parallel`: the threads on which the folds run side by side.

Start with `catalogue`, and then read `training/protocol.py`.
"""
