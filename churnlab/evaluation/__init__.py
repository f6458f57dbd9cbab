"""How a model is measured. Nothing here fits a classifier; it all works on labels and scores.

- `splits`: the development rows, the test rows and the folds of a dataset.
- `metrics`: AUC, log loss, the confusion matrix and the other figures.
- `intervals`: bootstrap intervals for those figures.
- `assessment`: all the figures of one model, in one stored record.
- `ranking`: the order of several models, their ties, and the Pareto front.
- `later_performance`: the verdict on a model from a later file's new outcomes.
- `figure_warnings`: the warnings that stand beside a model's figures, as data.
- `calibration`: Platt scaling.
- `curves`: the points of ROC, precision-recall, gains and calibration curves.

Start with `splits`, and then read `assessment`.
"""
