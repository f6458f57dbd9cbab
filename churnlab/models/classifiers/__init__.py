"""The classifiers: scikit-learn estimators on a numeric matrix, stored without a pickle.

Each classifier has a module of its own. They share `base` (the interface), `balancing` (class
weights and resampling), `boosting` (learning rate and early stopping for trees) and `epochs` (early
stopping for networks). The classifiers that belong to one paper are in `models.published`.

Start with `base`, and then read `logistic` as a short example.
"""
