"""The ordinary learners: those that Auto blends, and the classical baselines.

To add a model, write its classifier in `classifiers/`, and put a `Learner` for it into one of the
two tuples at the end of this file. The pages, the command line and the tests find it there.

A range gives the parameter's name, its label, its lower and upper bound, and its default.
"""

from churnlab.models.entry import EPOCH, TREE, Learner
from churnlab.search.space import CategoricalRange, NumericRange

LOGISTIC = Learner(
    name="logistic",
    label="Logistic regression",
    summary="One weight for each column. Quick, and the baseline that any other model must beat.",
    estimator="churnlab.models.classifiers.logistic:LogisticClassifier",
    space=(NumericRange("penalty", "Penalty", 0.01, 3000, default=10, log=True),),
    relative_cost=0.1,
)
SPLINE = Learner(
    name="spline",
    label="Spline regression",
    summary="Logistic regression in which the effect of each number may bend.",
    estimator="churnlab.models.classifiers.logistic:LogisticClassifier",
    space=(
        NumericRange("penalty", "Penalty", 1, 3000, default=30, log=True),
        NumericRange("pieces", "Pieces", 3, 12, default=8, integer=True),
    ),
    relative_cost=0.3,
)
XGBOOST = Learner(
    name="xgboost",
    label="XGBoost",
    summary="Many small decision trees, each correcting the ones before.",
    estimator="churnlab.models.classifiers.xgboost_classifier:XGBoostClassifier",
    space=(
        NumericRange("depth", "Tree depth", 1, 8, default=4, integer=True),
        NumericRange("learning_rate", "Learning rate", 0.02, 0.2, default=0.08, log=True),
        NumericRange("row_share", "Share of rows", 0.5, 1, default=0.8),
        NumericRange("column_share", "Share of columns", 0.15, 1, default=0.5),
        NumericRange("leaf_weight", "Smallest leaf weight", 0.3, 40, default=2, log=True),
        NumericRange("penalty", "Penalty", 0.3, 100, default=5, log=True),
    ),
    step_name=TREE,
)
LIGHTGBM = Learner(
    name="lightgbm",
    label="LightGBM",
    summary=(
        "Boosted trees that grow where they gain most. Quick, and usually the best single model."
    ),
    estimator="churnlab.models.classifiers.lightgbm_classifier:LightGBMClassifier",
    space=(
        NumericRange("leaves", "Leaves", 3, 128, default=12, log=True, integer=True),
        NumericRange("learning_rate", "Learning rate", 0.025, 0.15, default=0.06, log=True),
        NumericRange("leaf_size", "Smallest leaf", 2, 200, default=30, log=True, integer=True),
        NumericRange("column_share", "Share of columns", 0.15, 1, default=0.4),
        NumericRange("split_share", "Share of those at each cut", 0.3, 1, default=1),
        NumericRange("penalty", "Penalty", 0.5, 200, default=10, log=True),
        CategoricalRange("cuts", "Cuts", ("best", "random"), default="best"),
    ),
    step_name=TREE,
    reads_categories=True,
)
CATBOOST = Learner(
    name="catboost",
    label="CatBoost",
    summary="Boosted trees that ask one question at each level. Slower, and strong on small files.",
    estimator="churnlab.models.classifiers.catboost_classifier:CatBoostClassifier",
    space=(
        NumericRange("depth", "Tree depth", 2, 8, default=5, integer=True),
        NumericRange("learning_rate", "Learning rate", 0.03, 0.2, default=0.1, log=True),
        NumericRange("column_share", "Share of columns", 0.15, 1, default=0.4),
        NumericRange("penalty", "Penalty", 0.5, 100, default=3, log=True),
    ),
    step_name=TREE,
    reads_categories=True,
    relative_cost=1.3,
)
EXTRA_TREES = Learner(
    name="extra-trees",
    label="Extra trees",
    summary="Averages deep trees with random cuts. Good where close neighbours behave alike.",
    estimator="churnlab.models.classifiers.extra_trees:ExtraTreesClassifier",
    space=(
        NumericRange("leaf_size", "Smallest leaf", 1, 50, default=3, log=True, integer=True),
        NumericRange("column_share", "Share of columns", 0.1, 1, default=0.35),
    ),
    reads_categories=True,
    relative_cost=3.0,
    is_bulky=True,
)
RANK_NETWORK = Learner(
    name="rank-network",
    label="Small network",
    summary="A quick network on each number's rank. Good where the risk changes smoothly.",
    estimator="churnlab.models.classifiers.rank_network:RankNetworkClassifier",
    space=(
        CategoricalRange("units", "Units in a layer", (32, 64, 128), default=64),
        NumericRange("dropout", "Dropout", 0, 0.5, default=0.15),
        NumericRange("learning_rate", "Learning rate", 0.001, 0.01, default=0.003, log=True),
    ),
    step_name=EPOCH,
    relative_cost=1.2,
    trains_in_numpy=True,
)
NAIVE_BAYES = Learner(
    name="naive-bayes",
    label="Naive Bayes",
    summary="Adds up what each column says by itself. Good where many columns each say a little.",
    estimator="churnlab.models.classifiers.naive_bayes:NaiveBayesClassifier",
    space=(
        NumericRange("smoothing", "Smoothing", 0.3, 4, default=1.5, log=True),
        NumericRange("prior", "Prior", 1, 300, default=10, log=True),
    ),
    relative_cost=0.15,
)
NETWORK = Learner(
    name="ann",
    label="Neural network",
    summary="A feed-forward network. Slower to tune, and it errs differently from trees.",
    estimator="churnlab.models.classifiers.network:NetworkClassifier",
    space=(
        NumericRange("layers", "Hidden layers", 1, 3, default=2, integer=True),
        CategoricalRange("units", "Units in the first layer", (16, 32, 64, 128), default=64),
        NumericRange("dropout", "Dropout", 0, 0.5, default=0.2),
        NumericRange("learning_rate", "Learning rate", 0.0005, 0.01, default=0.002, log=True),
        NumericRange("weight_decay", "Weight decay", 0.001, 3, default=0.1, log=True),
    ),
    step_name=EPOCH,
)

# These are offered first on the Train page, and get target encoding.
EVERYDAY_LEARNERS = (
    LOGISTIC,
    SPLINE,
    LIGHTGBM,
    XGBOOST,
    CATBOOST,
    EXTRA_TREES,
    RANK_NETWORK,
    NETWORK,
)

# These are offered for comparison.
CLASSICAL_LEARNERS = (
    Learner(
        name="knn",
        label="Nearest neighbours",
        summary="Looks at what the most similar customers did.",
        estimator="churnlab.models.classifiers.nearest_neighbours:NeighbourClassifier",
        space=(
            NumericRange("neighbours", "Neighbours", 5, 400, default=60, log=True, integer=True),
        ),
    ),
    Learner(
        name="tree",
        label="Decision tree",
        summary="One tree of yes-or-no questions.",
        estimator="churnlab.models.classifiers.decision_tree:TreeClassifier",
        space=(
            NumericRange("depth", "Tree depth", 1, 12, default=5, integer=True),
            NumericRange("leaf_size", "Smallest leaf", 3, 400, default=30, log=True, integer=True),
        ),
    ),
    Learner(
        name="svm",
        label="Support vector machine",
        summary="Draws a smooth border between the two outcomes, from 4,000 customers at most.",
        estimator="churnlab.models.classifiers.support_vector:SupportVectorClassifier",
        space=(
            NumericRange("cost", "Cost of an error", 0.03, 30, default=1, log=True),
            NumericRange("sharpness", "Sharpness", 0.02, 3, default=0.3, log=True),
        ),
    ),
    NAIVE_BAYES,
)
