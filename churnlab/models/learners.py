"""The learners that Auto blends, and the classical baselines."""

from churnlab.models.entry import EPOCH, Learner
from churnlab.search.space import CategoricalRange, NumericRange

LOGISTIC = Learner(
    "logistic",
    "Logistic regression",
    "One weight for each column. Quick, and the baseline that any other model must beat.",
    "classifiers.logistic:LogisticClassifier",
    (NumericRange("penalty", "Penalty", 0.01, 3000, 10, log=True),),
)
SPLINE = Learner(
    "spline",
    "Spline regression",
    "Logistic regression in which the effect of each number may bend.",
    "classifiers.logistic:LogisticClassifier",
    (
        NumericRange("penalty", "Penalty", 1, 3000, 30, log=True),
        NumericRange("pieces", "Pieces", 3, 12, 8, integer=True),
    ),
)
XGBOOST = Learner(
    "xgboost",
    "XGBoost",
    "Many small decision trees, each correcting the ones before.",
    "classifiers.xgboost_classifier:XGBoostClassifier",
    (
        NumericRange("depth", "Tree depth", 1, 8, 4, integer=True),
        NumericRange("learning_rate", "Learning rate", 0.02, 0.2, 0.08, log=True),
        NumericRange("row_share", "Share of rows", 0.5, 1, 0.8),
        NumericRange("column_share", "Share of columns", 0.15, 1, 0.5),
        NumericRange("leaf_weight", "Smallest leaf weight", 0.3, 40, 2, log=True),
        NumericRange("penalty", "Penalty", 0.3, 100, 5, log=True),
    ),
    step_name="Tree",
)
LIGHTGBM = Learner(
    "lightgbm",
    "LightGBM",
    "Boosted trees that grow where they gain most. Quick, and usually the best single model.",
    "classifiers.lightgbm_classifier:LightGBMClassifier",
    (
        NumericRange("leaves", "Leaves", 3, 64, 12, log=True, integer=True),
        NumericRange("learning_rate", "Learning rate", 0.025, 0.15, 0.06, log=True),
        NumericRange("leaf_size", "Smallest leaf", 2, 200, 30, log=True, integer=True),
        NumericRange("column_share", "Share of columns", 0.15, 1, 0.4),
        NumericRange("split_share", "Share of those at each cut", 0.3, 1, 1),
        NumericRange("penalty", "Penalty", 0.5, 200, 10, log=True),
        CategoricalRange("cuts", "Cuts", ("best", "random"), "best"),
    ),
    step_name="Tree",
)
CATBOOST = Learner(
    "catboost",
    "CatBoost",
    "Boosted trees that ask one question at each level. Slower, and strong on small files.",
    "classifiers.catboost_classifier:CatBoostClassifier",
    (
        NumericRange("depth", "Tree depth", 2, 8, 5, integer=True),
        NumericRange("learning_rate", "Learning rate", 0.03, 0.2, 0.08, log=True),
        NumericRange("column_share", "Share of columns", 0.15, 1, 0.4),
        NumericRange("penalty", "Penalty", 0.5, 100, 3, log=True),
    ),
    step_name="Tree",
)
BAYES = Learner(
    "naive-bayes",
    "Naive Bayes",
    "Adds up what each column says by itself. Good where many columns each say a little.",
    "classifiers.naive_bayes:NaiveBayesClassifier",
    (
        NumericRange("smoothing", "Smoothing", 0.3, 4, 1.5, log=True),
        NumericRange("prior", "Prior", 1, 300, 10, log=True),
    ),
)
NETWORK = Learner(
    "ann",
    "Neural network",
    "A feed-forward network. Slower to tune, and it errs differently from trees.",
    "classifiers.network:NetworkClassifier",
    (
        NumericRange("layers", "Hidden layers", 1, 3, 2, integer=True),
        CategoricalRange("units", "Units in the first layer", (16, 32, 64, 128), 64),
        NumericRange("dropout", "Dropout", 0, 0.5, 0.2),
        NumericRange("learning_rate", "Learning rate", 0.0005, 0.01, 0.002, log=True),
        NumericRange("weight_decay", "Weight decay", 0.001, 3, 0.1, log=True),
    ),
    step_name=EPOCH,
)
EVERYDAY_LEARNERS = (LOGISTIC, SPLINE, LIGHTGBM, XGBOOST, CATBOOST, NETWORK)
CLASSICAL = (
    Learner(
        "knn",
        "Nearest neighbours",
        "Looks at what the most similar customers did.",
        "classifiers.classical:NeighbourClassifier",
        (NumericRange("neighbours", "Neighbours", 5, 400, 60, log=True, integer=True),),
    ),
    Learner(
        "tree",
        "Decision tree",
        "One tree of yes-or-no questions.",
        "classifiers.classical:TreeClassifier",
        (
            NumericRange("depth", "Tree depth", 1, 12, 5, integer=True),
            NumericRange("leaf_size", "Smallest leaf", 3, 400, 30, log=True, integer=True),
        ),
    ),
    Learner(
        "svm",
        "Support vector machine",
        "Draws a smooth border between the two outcomes, from 4,000 customers at most.",
        "classifiers.classical:SupportVectorClassifier",
        (
            NumericRange("cost", "Cost of an error", 0.03, 30, 1, log=True),
            NumericRange("sharpness", "Sharpness", 0.02, 3, 0.3, log=True),
        ),
    ),
)
