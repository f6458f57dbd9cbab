"""Train AutoGluon on train.csv and score test.csv, both in the current folder.

python peer.py SYSTEM SECONDS TARGET POSITIVE

`benchmarks.automl` runs this in AutoGluon's own environment, so it imports nothing from here.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

# It returns the probability of each row.
Scorer = Callable[[pd.DataFrame], pd.Series]


def train_autogluon(rows: pd.DataFrame, labels: pd.Series, seconds: int) -> Scorer:
    """Train AutoGluon with its best preset, adapted to two cores."""
    from autogluon.tabular import TabularPredictor

    # On two cores, stacking and parallel folds would spend the time on starting processes.
    predictor = TabularPredictor("outcome", eval_metric="roc_auc", path="autogluon").fit(
        rows.assign(outcome=labels),
        presets="best_quality",
        time_limit=seconds,
        dynamic_stacking=False,
        num_stack_levels=0,
        excluded_model_types=["FASTAI"],
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    return lambda test: predictor.predict_proba(test)[1]


def train_stacked_autogluon(rows: pd.DataFrame, labels: pd.Series, seconds: int) -> Scorer:
    """Train AutoGluon with its best preset, with stacking and with all its models."""
    from autogluon.tabular import TabularPredictor

    # The last two settings keep AutoGluon from starting Ray, which queries the metadata addresses
    # of cloud providers even when its usage statistics are off.
    predictor = TabularPredictor("outcome", eval_metric="roc_auc", path="autogluon").fit(
        rows.assign(outcome=labels),
        presets="best_quality",
        time_limit=seconds,
        ds_args={"memory_safe_fits": False},
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    return lambda test: predictor.predict_proba(test)[1]


TRAINERS = {
    "AutoGluon": train_autogluon,
    "AutoGluon stacked": train_stacked_autogluon,
}


def main(system: str, seconds: str, target: str, positive: str) -> None:
    """Write scores.csv, and trained-at.txt with the time at which training ended."""
    # Telco has a space for a missing number, which would turn a column of amounts into text.
    rows = pd.read_csv("train.csv", na_values=[" "], dtype={target: str})
    test = pd.read_csv("test.csv", na_values=[" "])
    labels = (rows.pop(target) == positive).astype(int)
    scorer = TRAINERS[system](rows, labels, int(seconds))
    Path("trained-at.txt").write_text(str(time.time()))
    scorer(test).rename("probability").to_csv("scores.csv", index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
