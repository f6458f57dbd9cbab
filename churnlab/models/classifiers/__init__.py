"""The classifiers: scikit-learn estimators on a numeric matrix, which can be stored without a pickle."""
